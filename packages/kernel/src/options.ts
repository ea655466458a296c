import { checkBoolean, checkOneOf, checkOptions, wrongType } from '@cuda-ts/core/arguments';

/** How a function is translated. */
export interface TranslateOptions<Imports extends object = object> {
  /** Its name in errors, profiles and the C++. By default the function's own. */
  readonly name?: string | undefined;
  /** Constants, functions and dtypes, which it has as `gpu.imports`. They are read once. */
  readonly imports?: Imports | undefined;
  /**
   * `'float32'` rounds each operation on non-integers to a float.
   * @see docs/kernel-language.md#single-precision
   */
  readonly precision?: 'float64' | 'float32' | undefined;
  /** With `false`, an index out of range reads or writes other memory, as in C++. */
  readonly boundsChecks?: boolean | undefined;
}

export interface Settings {
  readonly name: string;
  readonly imports: object;
  readonly precision: 'float64' | 'float32';
  readonly boundsChecks: boolean;
}

/** `others` are the options that the caller reads itself. */
export function readSettings(
  owner: string,
  body: unknown,
  options: TranslateOptions,
  others: readonly string[],
): Settings {
  if (typeof body !== 'function')
    throw wrongType(`The second argument of ${owner}`, 'a function', body);
  checkOptions(owner, options, ['name', 'imports', 'precision', 'boundsChecks', ...others]);
  const own: unknown = body.name;
  const {
    name = (typeof own === 'string' && own) || 'kernel',
    imports = {},
    precision = 'float64',
    boundsChecks = true,
  } = options;
  if (typeof name !== 'string') throw wrongType('name', 'a string', name);
  if (typeof imports !== 'object' || imports === null)
    throw wrongType('imports', 'an object', imports);
  checkOneOf('precision', precision, ['float64', 'float32']);
  checkBoolean('boundsChecks', boundsChecks);
  return { name, imports, precision, boundsChecks };
}
