import type {
  ComplexName,
  DType,
  ScalarName,
  StridedMemoryView,
  ValueOf,
  WorkTarget,
} from '@cuda-ts/core';
import { checkAxis, checkBoolean, wrongValue } from '@cuda-ts/core/arguments';
import type { Expression } from './engine/expression.js';
import { optionNames } from './engine/job.js';
import { checkFinite } from './engine/numbers.js';
import { checkOffsets } from './engine/offsets.js';
import { askedElement, checkInput, indexElement, outputOf } from './engine/operands.js';
import { operatorOptions } from './engine/operator.js';
import { preparing } from './engine/prepare.js';
import { runOrReplay } from './engine/replay.js';
import { storedContiguous } from './engine/store.js';
import { reduceAxes } from './reduce/axes.js';
import {
  arithmetic,
  indexOfExtreme,
  type Reduction,
  reductionBy,
  startingFrom,
  truth,
  varianceOf,
} from './reduce/reducers.js';
import { reduceSegments } from './reduce/scanning.js';
import type {
  DTypeOfInto,
  FloatName,
  IndexName,
  IndexOptions,
  Input,
  IntoOptions,
  Item,
  NumericName,
  Operator,
  OperatorOptions,
  Or,
  Output,
  SegmentOptions,
} from './types.js';

/** Options of every reduction. */
export interface ReductionOptions<Into = StridedMemoryView>
  extends SegmentOptions, IntoOptions<Into> {
  /** The axes to reduce. By default all, which gives the shape `[]`. */
  readonly axis?: number | readonly number[] | undefined;
  /** Leaves those axes with an extent of 1, so that the result broadcasts with the input. */
  readonly keepDims?: boolean | undefined;
}

/** Options of {@link sum}, {@link product} and {@link mean}. */
export interface SumOptions<
  To extends DType = DType,
  Into = StridedMemoryView,
> extends ReductionOptions<Into> {
  /** The result's. The work is done in a type at least as wide as it, and as the elements. */
  readonly dtype?: To | undefined;
}

/** Options of {@link variance}. */
export interface VarianceOptions<
  To extends DType = DType,
  Into = StridedMemoryView,
> extends SumOptions<To, Into> {
  /** What the divisor is less than the count: 0 by default, and 1 for a sample. */
  readonly correction?: number | undefined;
}

/** Options of {@link min} and {@link max}. */
export interface ExtremeOptions<
  D extends DType = DType,
  Into = StridedMemoryView,
> extends ReductionOptions<Into> {
  /** A value that comes before the elements, and is the result if there are none. */
  readonly initial?: ValueOf<D, bigint | number> | undefined;
}

/** Options of {@link argmin} and {@link argmax}. */
export interface IndexOfExtremeOptions<I = IndexName, Into = StridedMemoryView>
  extends ReductionOptions<Into>, IndexOptions<I> {
  /** By default the index is into all the elements, in C order. */
  readonly axis?: number | undefined;
}

/** Options of {@link reduce}. */
export interface ReduceOptions<
  D extends DType = DType,
  To extends DType = DType,
  Into = StridedMemoryView,
  Imports extends object = object,
>
  extends ExtremeOptions<NoInfer<Or<To, DTypeOfInto<Into, D>>>, Into>, OperatorOptions<Imports> {
  /** The result's. An operator gets the elements converted to it, and its results are stored as it. */
  readonly dtype?: To | undefined;
}

/** The operators that have a name. */
export type OperatorName = 'sum' | 'product' | 'min' | 'max';

/** An associative operator. It need not be commutative, since the elements keep their order. */
export type Combiner<D extends DType, Imports = object> =
  OperatorName | Operator<[a: Item<D>, b: Item<D>], unknown, Imports>;

/** The dtype of a sum or a product. */
export type SumDType<D> = D extends 'bool' | `int${8 | 16 | 32}`
  ? 'int64'
  : D extends `uint${8 | 16 | 32}`
    ? 'uint64'
    : D extends 'float16' | 'bfloat16'
      ? 'float32'
      : Extract<D, DType>;

/** The dtype of a mean. */
export type MeanDType<D> = D extends FloatName | ComplexName ? SumDType<D> : 'float64';

/** The dtype that an operator gives. */
export type CombinedDType<D extends DType, Op> = Op extends 'sum' | 'product' ? SumDType<D> : D;

/** In ascending order. */
function checkAxes(axis: unknown, shape: readonly number[]): number[] {
  if (!Array.isArray(axis)) return [checkAxis('axis', axis, shape)];
  const axes = Array.from(axis, (each, i) => checkAxis(`axis[${i}]`, each, shape));
  if (new Set(axes).size < axes.length) throw wrongValue('axis', 'a list of different axes', axis);
  return axes.sort((a, b) => a - b);
}

/** `choose` gets the input, and the number of elements that an index may run over. */
function reduced<Result>(
  name: string,
  target: WorkTarget,
  x: unknown,
  options: ReductionOptions<unknown>,
  known: readonly string[],
  choose: (input: Expression, length: number) => Reduction,
  op?: unknown,
): Result {
  return runOrReplay(target, { name, inputs: [x], setting: op, options, known }, (job) => {
    const input = checkInput('x', x);
    const offsets = checkOffsets(options, input);
    const keepsDims = checkBoolean('keepDims', options.keepDims ?? false);
    if (offsets && keepsDims)
      throw wrongValue('keepDims', 'left out if there are offsets', keepsDims);
    const axes = options.axis === undefined ? undefined : checkAxes(options.axis, input.shape);
    const shape: number[] = [];
    let length = 1;
    input.shape.forEach((extent, axis) => {
      if (axes && !axes.includes(axis)) return void shape.push(extent);
      length *= extent;
      if (keepsDims) shape.push(1);
    });
    const reduction = choose(input, length);
    const { result, needsElement } = reduction.reducer;

    if (offsets) {
      const output = outputOf(job, options.into, [(offsets.shape[0] as number) - 1], result);
      reduceSegments(job, reduction, storedContiguous(job, offsets), output);
      return output;
    }
    if (length === 0 && needsElement && reduction.initial === undefined) {
      const advice = known.includes('initial') ? 'Give { initial } for that case' : undefined;
      throw wrongValue('The shape of x', `one that gives ${name} an element`, input.shape, advice);
    }
    const output = outputOf(job, options.into, shape, result);
    reduceAxes(job, reduction, axes, output);
    return output;
  });
}

const namesWith = (...names: string[]): readonly string[] =>
  optionNames('axis', 'offsets', 'keepDims', 'into', ...names);
const plainOptions = namesWith();
const sumOptions = namesWith('dtype');
const varianceOptions = namesWith('dtype', 'correction');
const extremeOptions = namesWith('initial');
const indexOptions = namesWith('indexDType');
const reduceOptions = namesWith('dtype', 'initial', ...operatorOptions);

function indexReduction(
  isMax: boolean,
  input: Expression,
  length: number,
  options: IndexOfExtremeOptions<unknown, unknown>,
): Reduction {
  if (Array.isArray(options.axis)) throw wrongValue('axis', 'a single one', options.axis);
  return {
    input,
    reducer: indexOfExtreme(isMax, input.form.element, indexElement(length - 1, options)),
  };
}

/**
 * Adds elements, about as accurately as pairwise summation and with the same bits on every run.
 * Integers give a 64-bit sum, and halves a `float32`.
 * @example
 * ```ts
 * const total = sum(stream, m); // of the shape []
 * const ofRows = sum(stream, m, { axis: 1 });
 * ```
 * @see docs/algorithms.md
 */
export function sum<
  D extends NumericName,
  const To extends NumericName = never,
  Into extends StridedMemoryView = never,
>(
  target: WorkTarget,
  x: Input<D>,
  options: SumOptions<To, Into> = {},
): NoInfer<Output<Into, Or<To, SumDType<D>>>> {
  return reduced('sum', target, x, options, sumOptions, (input) => ({
    input,
    reducer: arithmetic('Sum', input.form.element, askedElement(options)),
  }));
}
/** Compiles for such a call, off the event loop. */
sum.prepare = preparing(sum);

/** Multiplies elements, in the dtypes of {@link sum}. */
export function product<
  D extends NumericName,
  const To extends NumericName = never,
  Into extends StridedMemoryView = never,
>(
  target: WorkTarget,
  x: Input<D>,
  options: SumOptions<To, Into> = {},
): NoInfer<Output<Into, Or<To, SumDType<D>>>> {
  return reduced('product', target, x, options, sumOptions, (input) => ({
    input,
    reducer: arithmetic('Product', input.form.element, askedElement(options)),
  }));
}
/** Compiles for such a call, off the event loop. */
product.prepare = preparing(product);

/** The arithmetic mean. That of integers is a `float64`, and that of no elements is NaN. */
export function mean<
  D extends NumericName,
  const To extends NumericName = never,
  Into extends StridedMemoryView = never,
>(
  target: WorkTarget,
  x: Input<D>,
  options: SumOptions<To, Into> = {},
): NoInfer<Output<Into, Or<To, MeanDType<D>>>> {
  return reduced('mean', target, x, options, sumOptions, (input) => ({
    input,
    reducer: arithmetic('Mean', input.form.element, askedElement(options)),
  }));
}
/** Compiles for such a call, off the event loop. */
mean.prepare = preparing(mean);

/** The mean square of the distances from the mean. It is found in one pass, in doubles. */
export function variance<
  D extends NumericName,
  const To extends FloatName = never,
  Into extends StridedMemoryView = never,
>(
  target: WorkTarget,
  x: Input<D>,
  options: VarianceOptions<To, Into> = {},
): NoInfer<
  Output<
    Into,
    Or<To, D extends 'complex64' | Exclude<FloatName, 'float64'> ? 'float32' : 'float64'>
  >
> {
  return reduced('variance', target, x, options, varianceOptions, (input) => ({
    input,
    reducer: varianceOf(input.form.element, askedElement(options)),
    correction: checkFinite('correction', options.correction ?? 0),
  }));
}
/** Compiles for such a call, off the event loop. */
variance.prepare = preparing(variance);

/** The least element. As for `Math.min`, NaN wins and -0 is below 0. */
export function min<D extends ScalarName, Into extends StridedMemoryView<D> = never>(
  target: WorkTarget,
  x: Input<D>,
  options: ExtremeOptions<NoInfer<D>, Into> = {},
): NoInfer<Output<Into, D>> {
  return reduced('min', target, x, options, extremeOptions, (input) =>
    startingFrom(options.initial, reductionBy('min', input, undefined, {})),
  );
}
/** Compiles for such a call, off the event loop. */
min.prepare = preparing(min);

/** The greatest element. As for `Math.max`, NaN wins and -0 is below 0. */
export function max<D extends ScalarName, Into extends StridedMemoryView<D> = never>(
  target: WorkTarget,
  x: Input<D>,
  options: ExtremeOptions<NoInfer<D>, Into> = {},
): NoInfer<Output<Into, D>> {
  return reduced('max', target, x, options, extremeOptions, (input) =>
    startingFrom(options.initial, reductionBy('max', input, undefined, {})),
  );
}
/** Compiles for such a call, off the event loop. */
max.prepare = preparing(max);

/** The index of the first NaN, or else of the first least element. As in NumPy, -0 equals 0. */
export function argmin<
  const I extends IndexName = never,
  Into extends StridedMemoryView<IndexName> = never,
>(
  target: WorkTarget,
  x: Input<ScalarName>,
  options: IndexOfExtremeOptions<I, Into> = {},
): NoInfer<Output<Into, Or<I, IndexName>>> {
  return reduced('argmin', target, x, options, indexOptions, (input, length) =>
    indexReduction(false, input, length, options),
  );
}
/** Compiles for such a call, off the event loop. */
argmin.prepare = preparing(argmin);

/** The index of the first NaN, or else of the first greatest element. As in NumPy, -0 equals 0. */
export function argmax<
  const I extends IndexName = never,
  Into extends StridedMemoryView<IndexName> = never,
>(
  target: WorkTarget,
  x: Input<ScalarName>,
  options: IndexOfExtremeOptions<I, Into> = {},
): NoInfer<Output<Into, Or<I, IndexName>>> {
  return reduced('argmax', target, x, options, indexOptions, (input, length) =>
    indexReduction(true, input, length, options),
  );
}
/** Compiles for such a call, off the event loop. */
argmax.prepare = preparing(argmax);

/** Whether some element is truthy. As in JavaScript, NaN is not. */
export function any<Into extends StridedMemoryView<'bool'> = never>(
  target: WorkTarget,
  x: Input<NumericName>,
  options: ReductionOptions<Into> = {},
): NoInfer<Output<Into, 'bool'>> {
  return reduced('any', target, x, options, plainOptions, (input) => ({
    input,
    reducer: truth(false, input.form.element),
  }));
}
/** Compiles for such a call, off the event loop. */
any.prepare = preparing(any);

/** Whether every element is truthy. As in JavaScript, NaN is not. */
export function all<Into extends StridedMemoryView<'bool'> = never>(
  target: WorkTarget,
  x: Input<NumericName>,
  options: ReductionOptions<Into> = {},
): NoInfer<Output<Into, 'bool'>> {
  return reduced('all', target, x, options, plainOptions, (input) => ({
    input,
    reducer: truth(true, input.form.element),
  }));
}
/** Compiles for such a call, off the event loop. */
all.prepare = preparing(all);

/**
 * Combines elements with an associative operator, in their order.
 * @example
 * ```ts
 * const flags = reduce(stream, masks, (a, b) => a | b, { initial: 0 });
 * ```
 */
export function reduce<
  D extends DType,
  const To extends DType = never,
  Into extends StridedMemoryView = never,
  const Imports extends object = object,
  const Op = never,
>(
  target: WorkTarget,
  x: Input<D>,
  op: (Op & OperatorName) | NoInfer<Combiner<Or<To, DTypeOfInto<Into, D>>, Imports>>,
  options: ReduceOptions<NoInfer<CombinedDType<D, Or<Op, unknown>>>, To, Into, Imports> = {},
): NoInfer<Output<Into, Or<To, CombinedDType<D, Or<Op, unknown>>>>> {
  return reduced(
    'reduce',
    target,
    x,
    options,
    reduceOptions,
    (input) =>
      startingFrom(options.initial, reductionBy(op, input, askedElement(options), options)),
    op,
  );
}
/** Compiles for such a call, off the event loop. */
reduce.prepare = preparing(reduce);
