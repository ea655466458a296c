import { wrongValue } from '@cuda-ts/core/arguments';

/** An operator in CUDA C++, from {@link cpp}. */
export class CppOperator {
  /** As it was written. */
  readonly source: string;

  /** @hidden */
  constructor(source: string) {
    this.source = source;
    Object.freeze(this);
  }
}

/**
 * An operator in CUDA C++: a lambda, or anything else that can be called. C++ converts what it
 * returns to the result's type, which it can name as `Result`.
 * @example
 * ```ts
 * const z = map(stream, [x, y], cpp`[](float x, float y) { return __fdividef(x, y); }`);
 * ```
 */
export function cpp(text: TemplateStringsArray, ...values: never[]): CppOperator {
  const [source] = (text as Partial<TemplateStringsArray> | undefined)?.raw ?? [];
  if (typeof source !== 'string') throw wrongValue('cpp', 'used as a tag, as in cpp`…`', text);
  if (values.length > 0) {
    const advice = 'Pass a number as an input, so that changing it compiles nothing';
    throw wrongValue('The template of cpp', 'free of ${…}', values[0], advice);
  }
  if (/^\s*#\s*include\b/m.test(source))
    throw wrongValue('The template of cpp', 'an expression, with no #include', source);
  return new CppOperator(source);
}
