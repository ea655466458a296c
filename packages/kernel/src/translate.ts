// The compiler's passes, from a function to CUDA C++.
import type { ScalarName } from '@cuda-ts/core';
import { wrongValue } from '@cuda-ts/core/arguments';
import { refuseDivergence } from './analyze/divergence.js';
import { inferFacts } from './analyze/flow.js';
import { foldIndexOffsets } from './analyze/offsets.js';
import { foldTables } from './analyze/tables.js';
import { withoutUnused } from './analyze/unused.js';
import { dropUnseenZeroSigns } from './analyze/zero-signs.js';
import { bigTypeOf, numberTypeOf } from './emit/code.js';
import { emitFunction, emitKernel } from './emit/routine.js';
import { refuse } from './errors.js';
import type { FunctionGpu, StoredValue } from './gpu.js';
import {
  type Assignment,
  bigRangeOf,
  type Expression,
  type ExpressionOf,
  rangeOf,
  type Routine,
  type Storage,
} from './ir.js';
import { checkLayout, scalarLayout } from './layout.js';
import { lowerFunction, lowerKernel } from './lower/routine.js';
import { readSettings, type Settings, type TranslateOptions } from './options.js';
import { type ElementType, type Parameter, readSignature } from './signature.js';
import { parseFunction, type Source } from './syntax/parse.js';

function withSource<T>(body: unknown, owner: string, work: (source: Source) => T): T {
  const source = parseFunction(body, owner);
  try {
    return work(source);
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes('call stack'))) throw error;
    return refuse(
      source.placeAt(source.root.start),
      'The function nests too deeply. Split its longest expression or chain of cases.',
    );
  }
}

function analyze<R extends Routine>(routine: R, { precision }: Settings): R {
  const inferred = inferFacts(routine, precision);
  refuseDivergence(inferred.body);
  foldIndexOffsets(inferred.body);
  foldTables(inferred.body);
  const body = withoutUnused(inferred.body);
  dropUnseenZeroSigns(body);
  return { ...inferred, body };
}

export function translateKernel(
  signature: readonly Parameter[],
  body: unknown,
  settings: Settings,
): { name: string; source: string } {
  return withSource(body, settings.name, (source) =>
    emitKernel(analyze(lowerKernel(source, signature, settings.imports), settings), settings),
  );
}

/**
 * A function as CUDA C++, for a program of your own.
 * @see docs/kernel-language.md#translate-a-function
 */
export interface DeviceFunction {
  /** Call it as `name(…arguments, checks)`, with the kernel's `cuda_ts::checks`. */
  readonly name: string;
  /** Its definition, with the includes that it needs. It goes at the top level of a source. */
  readonly source: string;
  /** The dtype of its result. */
  readonly returns: ElementType;
  /** The least and the greatest result, if all are 32-bit integers and no `returns` was given. */
  readonly range: readonly [number, number] | undefined;
  /** As C++ spells them. */
  readonly parameterTypes: readonly string[];
  /** As C++ spells it. */
  readonly returnType: string;
}

const dtypes = {
  int: 'int32',
  unsigned: 'uint32',
  float: 'float32',
  double: 'float64',
  'long long': 'float64',
} as const;

function narrowestDType(value: Expression): ScalarName {
  if (value.type !== 'bigint')
    return value.type === 'boolean' ? 'bool' : dtypes[numberTypeOf(rangeOf(value))];
  const type = bigTypeOf(bigRangeOf(value));
  if (type?.includes('long')) return type === 'long long' ? 'int64' : 'uint64';
  return refuse(
    value.place,
    "The result may not fit 64 bits. To wrap it, give { returns: 'int64' }.",
  );
}

/** A function's last statement stores its result. */
function resultStore({ body }: Routine): ExpressionOf<'store'> | undefined {
  const value = (body.at(-1) as Assignment | undefined)?.value;
  return value?.kind === 'store' ? value : undefined;
}

function integerRange(routine: Routine): DeviceFunction['range'] {
  const value = resultStore(routine)?.operands[0];
  if (value?.type !== 'number') return undefined;
  const range = rangeOf(value);
  return ['int', 'unsigned'].includes(numberTypeOf(range)) ? [range.lo, range.hi] : undefined;
}

/** Gives the result the narrowest dtype that holds it. */
function withNarrowResult<R extends Routine & { readonly result: Storage }>(routine: R): R {
  const store = resultStore(routine);
  if (!store) return routine;
  const dtype = narrowestDType(store.operands[0] as Expression);
  const result = { ...routine.result, element: scalarLayout(dtype) };
  const value = { ...store, access: { storage: result, steps: [], dtype } };
  return {
    ...routine,
    result,
    body: routine.body.with(-1, { kind: 'assign', variable: undefined, value }),
  };
}

/**
 * Translates a function of values, such as an operator for a library's own kernel. It follows the
 * rules of {@link kernel}, and needs neither a GPU nor a toolkit. Its `gpu` comes last.
 * @example
 * ```ts
 * const { source, returns } = translate(['uint8', 'uint8'], (a, b) => a * b, { name: 'times' });
 * console.log(returns); // int32
 * ```
 * @throws {@link KernelSyntaxError}
 * @see docs/kernel-language.md#translate-a-function
 */
export function translate<
  const Signature extends readonly ElementType[],
  const Imports extends object = object,
>(
  signature: Signature,
  body: (
    ...args: [
      ...{ -readonly [I in keyof Signature]: StoredValue<Signature[I], true> },
      gpu: FunctionGpu<NoInfer<Imports>>,
    ]
  ) => unknown,
  options: TranslateOptions<Imports> & {
    /** The result is converted as a store would. By default, the narrowest dtype that holds it. */
    readonly returns?: ElementType | undefined;
  } = {},
): DeviceFunction {
  const parameters = readSignature(signature);
  const array = parameters.findIndex(({ rank }) => rank > 0);
  if (array >= 0)
    throw wrongValue(
      `signature[${array}]`,
      'a dtype, since only a kernel takes arrays',
      signature[array],
    );
  const settings = readSettings('translate', body, options, ['returns']);
  const returns =
    options.returns === undefined ? undefined : checkLayout('returns', options.returns);
  return withSource(body, settings.name, (source) => {
    const analyzed = analyze(
      lowerFunction(source, parameters, settings.imports, returns),
      settings,
    );
    const routine = returns ? analyzed : withNarrowResult(analyzed);
    return Object.freeze({
      ...emitFunction(routine, settings),
      returns: routine.result.element.dtype as ElementType,
      range: returns ? undefined : integerRange(analyzed),
    });
  });
}
