import type { DeviceArray, DType, ScalarName, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { checkAxis, checkBoolean } from '@cuda-ts/core/arguments';
import { checkKind } from './engine/element.js';
import { call, type Expression, type View } from './engine/expression.js';
import { type Job, optionNames, run } from './engine/job.js';
import { checkOffsets } from './engine/offsets.js';
import { checkInput, indexElement, outputOf } from './engine/operands.js';
import { callableOf, operatorOptions, refuseOperatorOptions } from './engine/operator.js';
import { preparing } from './engine/prepare.js';
import { runOrReplay } from './engine/replay.js';
import { checkShapeOfKeys } from './engine/shapes.js';
import { stored, storedContiguous } from './engine/store.js';
import { sortAlong } from './sort/sorting.js';
import type {
  IndexName,
  IndexOptions,
  Input,
  IntoOptions,
  Item,
  Operator,
  OperatorOptions,
  Or,
  Output,
  SegmentOptions,
} from './types.js';

/** Options of every sort. */
export interface OrderOptions extends SegmentOptions {
  /** The last by default. */
  readonly axis?: number | undefined;
  /** Puts NaN first, and then the greatest. Equal keys still keep their order. */
  readonly descending?: boolean | undefined;
}

/** Options of {@link sort}. */
export interface SortOptions<
  D extends DType = DType,
  Into = StridedMemoryView,
  Imports extends object = object,
>
  extends OrderOptions, OperatorOptions<Imports>, IntoOptions<Into> {
  /** Gives the number to sort each element by. Structs and complex numbers need it. */
  readonly by?: Operator<[value: Item<D>], unknown, NoInfer<Imports>> | undefined;
}

/** Options of {@link argsort}. */
export interface ArgsortOptions<
  D extends DType = DType,
  I = IndexName,
  Into = StridedMemoryView,
  Imports extends object = object,
>
  extends SortOptions<D, Into, Imports>, IndexOptions<I> {}

/** Two arrays of one shape. */
export interface KeysAndValues<K extends DType, V extends DType> {
  /** The keys. */
  readonly keys: DeviceArray<K>;
  /** The value of each key. */
  readonly values: DeviceArray<V>;
}

interface Order {
  readonly along: number | Expression;
  readonly isDescending: boolean;
}

function checkOrder(options: OrderOptions, input: Expression): Order {
  const along = checkOffsets(options, input) ?? checkAxis('axis', options.axis ?? -1, input.shape);
  return { along, isDescending: checkBoolean('descending', options.descending ?? false) };
}

/** The result of `by` keeps its exact type, so that rounding makes no ties. */
function keysOf(
  input: Expression,
  options: OperatorOptions & { readonly by?: unknown },
): Expression {
  const { element } = input.form;
  if (options.by === undefined) {
    refuseOperatorOptions(options, 'without by');
    checkKind('x', element, 'real', 'Give { by }, a function that returns the number to sort by');
    return input;
  }
  return call(callableOf('by', options.by, [element], 'exact', options), [input]);
}

function sorted(
  job: Job,
  keys: Expression,
  { along, isDescending }: Order,
  arrays: { sortedKeys?: View; payloads?: View; sortedPayloads?: View },
): void {
  const resolved = typeof along === 'number' ? along : storedContiguous(job, along);
  sortAlong(job, { keys: stored(job, keys), along: resolved, isDescending, ...arrays });
}

const orderNames = ['axis', 'offsets', 'descending'];
const sortOptions = optionNames(...orderNames, 'by', 'into', ...operatorOptions);

/**
 * A stable sort, in the order of `TypedArray.prototype.sort`: -0 comes before 0, and NaN last.
 * @example
 * ```ts
 * const ascending = sort(stream, x);
 * const bySize = sort(stream, x, { by: (v) => Math.abs(v), descending: true });
 * ```
 * @see docs/algorithms.md
 */
export function sort<
  D extends DType,
  Into extends StridedMemoryView<D> = never,
  const Imports extends object = object,
>(
  target: WorkTarget,
  x: Input<D>,
  options: SortOptions<NoInfer<D>, Into, Imports> = {},
): NoInfer<Output<Into, D>> {
  return runOrReplay(target, { name: 'sort', inputs: [x], options, known: sortOptions }, (job) => {
    const input = checkInput('x', x);
    const [order, keys] = [checkOrder(options, input), keysOf(input, options)];
    const output = outputOf(job, options.into, input.shape, input.form.element);
    if (keys === input) sorted(job, keys, order, { sortedKeys: output });
    else sorted(job, keys, order, { payloads: stored(job, input), sortedPayloads: output });
    return output;
  });
}
/** Compiles for such a call, off the event loop. */
sort.prepare = preparing(sort);

const argsortOptions = [...sortOptions, 'indexDType'];

/** The indices along the axis that {@link sort} takes its elements from. With `offsets`, they are into all of `x`. */
export function argsort<
  D extends DType,
  const I extends IndexName = never,
  Into extends StridedMemoryView<IndexName> = never,
  const Imports extends object = object,
>(
  target: WorkTarget,
  x: Input<D>,
  options: ArgsortOptions<NoInfer<D>, I, Into, Imports> = {},
): NoInfer<Output<Into, Or<I, IndexName>>> {
  return runOrReplay(
    target,
    { name: 'argsort', inputs: [x], options, known: argsortOptions },
    (job) => {
      const input = checkInput('x', x);
      const [order, keys] = [checkOrder(options, input), keysOf(input, options)];
      const length = input.shape[typeof order.along === 'number' ? order.along : 0] as number;
      const output = outputOf(job, options.into, input.shape, indexElement(length - 1, options));
      sorted(job, keys, order, { sortedPayloads: output });
      return output;
    },
  );
}
/** Compiles for such a call, off the event loop. */
argsort.prepare = preparing(argsort);

const byKeyOptions = optionNames(...orderNames);

/** Sorts the keys as {@link sort} does, and moves each value with its key. */
export function sortByKey<K extends ScalarName, V extends DType>(
  target: WorkTarget,
  keys: Input<K>,
  values: Input<V>,
  options: OrderOptions = {},
): KeysAndValues<K, V> {
  return run('sortByKey', target, options, byKeyOptions, (job) => {
    const [keyInput, valueInput] = [checkInput('keys', keys), checkInput('values', values)];
    const { shape } = keyInput;
    const { dtype } = checkKind('keys', keyInput.form.element, 'real');
    checkShapeOfKeys(valueInput.shape, shape);
    const order = checkOrder(options, keyInput);
    const [sortedKeys, sortedPayloads] = [
      job.result(shape, dtype),
      job.result(shape, valueInput.form.element.dtype),
    ];
    sorted(job, keyInput, order, { sortedKeys, payloads: stored(job, valueInput), sortedPayloads });
    return { keys: sortedKeys, values: sortedPayloads };
  });
}
/** Compiles for such a call, off the event loop. */
sortByKey.prepare = preparing(sortByKey);
