import type { ComplexName, DType, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import {
  checkOptions,
  checkTarget,
  outOfRange,
  wrongType,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { type Element, elementOf } from './engine/element.js';
import {
  call,
  converted,
  type Expression,
  mostNodes,
  Scalar,
  scalarInput,
} from './engine/expression.js';
import { Job, optionNames } from './engine/job.js';
import { askedElement, checkInput, expressions, outputOf } from './engine/operands.js';
import { callableOf, type Inferred, operatorOptions } from './engine/operator.js';
import { preparing } from './engine/prepare.js';
import { runOrReplay } from './engine/replay.js';
import { store } from './engine/store.js';
import type {
  FloatName,
  Input,
  IntoOptions,
  Item,
  Lazy,
  NumericName,
  Operator,
  OperatorOptions,
  Or,
  Output,
} from './types.js';

/** Arrays broadcast together. A number, a bigint or a boolean is the same for every element. */
export type MapInput = Input | number | bigint | boolean;

/** What the operator gets for each input. */
export type ItemsOf<Inputs extends readonly MapInput[]> = {
  -readonly [I in keyof Inputs]: Inputs[I] extends Input<infer D>
    ? Item<D>
    : Inputs[I] extends number
      ? number
      : Inputs[I] extends bigint
        ? bigint
        : boolean;
};

/** The dtype of the first input that is an array. */
export type FirstDType<Inputs> = Inputs extends readonly [infer First, ...infer Rest]
  ? First extends Input<infer D>
    ? D
    : FirstDType<Rest>
  : DType;

/** The dtype of `map`'s result, from the first array's and from what the operator returns. */
export type MappedDType<First extends DType, Result> = [Result] extends [boolean]
  ? 'bool'
  : [First, Result] extends [ComplexName, number]
    ? First extends 'complex64'
      ? 'float32'
      : 'float64'
    : First;

/** The same for `lazy`, which takes a wider dtype where `map` would ask for one. */
export type LazyDType<First extends DType, Result> = [Result] extends [bigint]
  ? 'int64' | 'uint64'
  : [First, Result] extends [FloatName | ComplexName, unknown] | [unknown, boolean | object]
    ? MappedDType<First, Result>
    : Extract<First, NumericName> | 'int32' | 'uint32' | 'float32' | 'float64';

/** Options of {@link lazy}. */
export interface LazyOptions<D extends DType = DType, Imports extends object = object> extends Omit<
  OperatorOptions<Imports>,
  'signal'
> {
  /** What each result is converted to, as a store in a typed array would. */
  readonly dtype?: D | undefined;
}

/** Options of {@link map}. */
export interface MapOptions<
  D extends DType = DType,
  Into = StridedMemoryView,
  Imports extends object = object,
>
  extends LazyOptions<D, Imports>, IntoOptions<Into> {}

/** The inputs, with each number as a `Scalar`. */
function checkInputs(inputs: unknown): unknown[] {
  if (!Array.isArray(inputs))
    throw wrongType('inputs', 'a list of arrays and numbers, as in [x]', inputs);
  if (inputs.length >= mostNodes)
    throw outOfRange('The number of inputs', `below ${mostNodes}`, inputs.length);
  return inputs.map((value: unknown, i) => {
    if (typeof value === 'number' || typeof value === 'boolean') return new Scalar(value);
    if (typeof value !== 'bigint') return value;
    if (value >= -(2n ** 63n) && value < 2n ** 64n) return new Scalar(value);
    throw outOfRange(`inputs[${i}]`, 'a bigint that fits 64 bits', value);
  });
}

function applied(
  inputs: readonly unknown[],
  operator: unknown,
  asked: Element | undefined,
  otherwise: Inferred['otherwise'],
  options: OperatorOptions,
): Expression {
  const operands = Array.from(inputs, (value, i) =>
    value instanceof Scalar
      ? scalarInput(value)
      : checkInput(`inputs[${i}]`, value, 'an array in CUDA memory, or a number'),
  );
  const parameters = operands.map(({ form }) => form.element);
  const first = operands.find(({ arrays }) => arrays.length > 0)?.form.element;
  if (!first)
    throw wrongValue(
      'inputs',
      'a list with at least one array',
      inputs.map((each) => (each as Scalar).value),
    );
  return call(
    callableOf('The operator', operator, parameters, asked ?? { first, otherwise }, options),
    operands,
  );
}

const mapOptions = optionNames('dtype', 'into', ...operatorOptions);

/**
 * Applies a function to each element of some arrays, which broadcast together.
 * @example
 * ```ts
 * const z = map(stream, [2, x, y], (a, x, y) => a * x + y);
 * ```
 * @throws `TypeError` without a `dtype`, if the first array is of integers and a result may not fit them.
 * @see docs/algorithms.md
 */
export function map<
  const Inputs extends readonly MapInput[],
  Result,
  const D extends DType = never,
  Into extends StridedMemoryView = never,
  const Imports extends object = object,
>(
  target: WorkTarget,
  inputs: Inputs,
  operator: Operator<ItemsOf<Inputs>, Result, NoInfer<Imports>>,
  options: MapOptions<D, Into, Imports> = {},
): NoInfer<Output<Into, Or<D, MappedDType<FirstDType<Inputs>, Result>>>> {
  // Before the inputs, which a call without its stream has in that place.
  if (!(target instanceof Job)) checkTarget('map', target);
  const checked = checkInputs(inputs);
  return runOrReplay(
    target,
    { name: 'map', inputs: checked, setting: operator, options, known: mapOptions },
    (job) => {
      const input = applied(checked, operator, askedElement(options), 'refuse', options);
      return store(job, input, outputOf(job, options.into, input.shape, input.form.element));
    },
  );
}
/** Compiles for such a call, off the event loop. */
map.prepare = preparing(map);

const lazyOptions = ['dtype', ...operatorOptions];

/**
 * As {@link map}, but it stores nothing: the function that gets it computes each value as it reads.
 * It refers to its arrays, and sees what they hold at that time.
 * @example
 * ```ts
 * const dot = sum(stream, lazy([x, y], (x, y) => x * y));
 * ```
 */
export function lazy<
  const Inputs extends readonly MapInput[],
  Result,
  const D extends DType = never,
  const Imports extends object = object,
>(
  inputs: Inputs,
  operator: Operator<ItemsOf<Inputs>, Result, NoInfer<Imports>>,
  options: LazyOptions<D, Imports> = {},
): NoInfer<Lazy<Or<D, LazyDType<FirstDType<Inputs>, Result>>>> {
  checkOptions('lazy', options, lazyOptions);
  const input = applied(checkInputs(inputs), operator, askedElement(options), 'widen', options);
  const values = Object.freeze({
    isLazy: true,
    shape: Object.freeze([...input.shape]),
    dtype: input.form.element.dtype,
  });
  expressions.set(values, input);
  return values as never;
}

const convertOptions = optionNames('into');

/** Converts each value as a store in a typed array would. So an integer wraps, and NaN becomes 0. */
export function convert<const D extends NumericName, Into extends StridedMemoryView<D> = never>(
  target: WorkTarget,
  x: Input<NumericName>,
  dtype: D,
  options: IntoOptions<Into> = {},
): NoInfer<Output<Into, D>> {
  return runOrReplay(
    target,
    { name: 'convert', inputs: [x], setting: dtype, options, known: convertOptions },
    (job) => {
      const input = converted('x', checkInput('x', x), elementOf(dtype));
      return store(job, input, outputOf(job, options.into, input.shape, input.form.element));
    },
  );
}
/** Compiles for such a call, off the event loop. */
convert.prepare = preparing(convert);
