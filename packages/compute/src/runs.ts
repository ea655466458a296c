// Functions of the runs of equal neighbours.
import type {
  AbortOptions,
  DeviceArray,
  DType,
  ScalarName,
  Stream,
  WorkTarget,
} from '@cuda-ts/core';
import { wrongValue } from '@cuda-ts/core/arguments';
import { checkKind, elementOf } from './engine/element.js';
import { arrayInput, call, type View } from './engine/expression.js';
import { type Job, optionNames } from './engine/job.js';
import { askedElement, checkInput, indexElement } from './engine/operands.js';
import { operatorOptions } from './engine/operator.js';
import { preparing } from './engine/prepare.js';
import { checkShapeOfKeys } from './engine/shapes.js';
import { store, stored, storedContiguous } from './engine/store.js';
import type { Counted } from './filter.js';
import { reductionBy } from './reduce/reducers.js';
import { reduceSegments } from './reduce/scanning.js';
import type { CombinedDType } from './reductions.js';
import type { CombineOptions } from './scan.js';
import { compact, keptWhere, positionsOf } from './select/compact.js';
import { exact, exactSync, type Padded, padded, type Selection } from './select/selection.js';
import type { KeysAndValues } from './sort.js';
import { sortRows } from './sort/rows.js';
import type { Input, NumericName, Or } from './types.js';

/** Whether each key begins a run, and one more flag that is set, for the end. */
function headsOf(job: Job, keys: View): View {
  const { size } = keys;
  const heads = job.temporary([size + 1], 'bool');
  // The first and the last.
  job.fill(heads.slice({ step: Math.max(size, 1) }), true);
  const neighbours = [keys.slice({ start: 1 }), keys.slice({ stop: -1 })].map(arrayInput);
  const differences = call({ name: 'differ', returns: elementOf('bool') }, neighbours);
  store(job, differences, heads.slice({ start: 1, stop: size }));
  return heads;
}

/** The first key of each run. */
function firstKeys(
  job: Job,
  keys: View,
  heads: View,
  isPadded: boolean,
): { firsts: View; count: View } {
  const { size, dtype } = keys;
  const [firsts, count] = [job.result([size], dtype), job.result([], indexElement(size).dtype)];
  const candidates = keptWhere('heads', arrayInput(keys), arrayInput(heads.slice({ stop: size })));
  compact(job, candidates, isPadded ? 0 : 'unset', firsts, count);
  return { firsts, count };
}

const uniqueOptions = optionNames();

function distinct(x: unknown, options: AbortOptions): Selection {
  const queue = (job: Job, isPadded: boolean): Padded => {
    const input = checkInput('x', x);
    const { dtype } = checkKind('x', input.form.element, 'real');
    const keys = storedContiguous(job, input).flatten();
    const sorted = job.temporary(keys.shape, dtype);
    sortRows(job, { keys, isDescending: false, sortedKeys: sorted });
    const { firsts, count } = firstKeys(job, sorted, headsOf(job, sorted), isPadded);
    return { values: firsts, count };
  };
  return { name: 'unique', inputs: [x], options, known: uniqueOptions, queue };
}

/** The different values, in ascending order. As in NumPy, all NaNs are one value, and so are -0 and 0. */
export function unique<D extends ScalarName>(
  stream: Stream,
  x: Input<D>,
  options: AbortOptions = {},
): Promise<DeviceArray<D>> {
  return exact(stream, distinct(x, options));
}

/** The blocking version of {@link unique}. */
export function uniqueSync<D extends ScalarName>(
  stream: Stream,
  x: Input<D>,
  options: AbortOptions = {},
): DeviceArray<D> {
  return exactSync(stream, distinct(x, options));
}

/** Does not wait for the length, and so works in a graph. Zeros follow the values. */
unique.padded = <D extends ScalarName>(
  target: WorkTarget,
  x: Input<D>,
  options: AbortOptions = {},
): Counted<D> => padded(target, distinct(x, options));
/** Compiles for such a call in any of its forms, off the event loop. */
unique.prepare = preparing(unique.padded);

const byKeyOptions = optionNames('op', 'dtype', ...operatorOptions);

function byKey(
  keys: unknown,
  values: unknown,
  options: Omit<CombineOptions<DType, unknown, DType, object>, 'op'> & { op?: unknown },
): Selection {
  const queue = (job: Job, isPadded: boolean): Padded => {
    const [keyInput, valueInput] = [checkInput('keys', keys), checkInput('values', values)];
    checkKind('keys', keyInput.form.element, 'numeric');
    const { shape } = keyInput;
    if (shape.length !== 1) throw wrongValue('The shape of keys', 'one axis', shape);
    checkShapeOfKeys(valueInput.shape, shape);
    const reduction = reductionBy(options.op ?? 'sum', valueInput, askedElement(options), options);

    const keyArray = stored(job, keyInput);
    const heads = headsOf(job, keyArray);
    // Past the last run, the segments are empty.
    const index = indexElement(heads.size);
    const offsets = job.temporary(heads.shape, index.dtype);
    compact(
      job,
      positionsOf(arrayInput(heads), index),
      keyArray.size,
      offsets,
      job.temporary([], index.dtype),
    );
    const results = job.result(shape, reduction.reducer.result.dtype);
    reduceSegments(job, reduction, offsets, results, true);
    const { firsts, count } = firstKeys(job, keyArray, heads, isPadded);
    return { keys: firsts, values: results, count };
  };
  return { name: 'reduceByKey', inputs: [keys, values], options, known: byKeyOptions, queue };
}

/**
 * Reduces the values of each run of equal keys, as Thrust does. For one result for each key, sort first.
 * @example
 * ```ts
 * const sorted = sortByKey(stream, shops, sales);
 * const { keys, values } = await reduceByKey(stream, sorted.keys, sorted.values);
 * ```
 */
export function reduceByKey<
  K extends NumericName,
  D extends DType,
  const Op = 'sum',
  const To extends DType = never,
  const Imports extends object = object,
>(
  stream: Stream,
  keys: Input<K>,
  values: Input<D>,
  options: CombineOptions<D, Op, To, Imports> = {},
): Promise<KeysAndValues<K, NoInfer<Or<To, CombinedDType<D, Op>>>>> {
  return exact(stream, byKey(keys, values, options));
}

/** The blocking version of {@link reduceByKey}. */
export function reduceByKeySync<
  K extends NumericName,
  D extends DType,
  const Op = 'sum',
  const To extends DType = never,
  const Imports extends object = object,
>(
  stream: Stream,
  keys: Input<K>,
  values: Input<D>,
  options: CombineOptions<D, Op, To, Imports> = {},
): KeysAndValues<K, NoInfer<Or<To, CombinedDType<D, Op>>>> {
  return exactSync(stream, byKey(keys, values, options));
}

/** Does not wait for the length, and so works in a graph. Zeros follow the keys, and identities the values. */
reduceByKey.padded = <
  K extends NumericName,
  D extends DType,
  const Op = 'sum',
  const To extends DType = never,
  const Imports extends object = object,
>(
  target: WorkTarget,
  keys: Input<K>,
  values: Input<D>,
  options: CombineOptions<D, Op, To, Imports> = {},
): KeysAndValues<K, NoInfer<Or<To, CombinedDType<D, Op>>>> & Pick<Counted<K>, 'count'> =>
  padded(target, byKey(keys, values, options));
/** Compiles for such a call in any of its forms, off the event loop. */
reduceByKey.prepare = preparing(reduceByKey.padded);
