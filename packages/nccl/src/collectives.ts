// The checks of each collective, and the arrays that it makes.
import { isDeepStrictEqual } from 'node:util';
import type { DeviceArray, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import {
  checkInteger,
  checkOptions,
  checkTarget,
  checkView,
  checkWritableView,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { type Reduction, reductionOf } from './dtypes.js';
import { describeData, type Operation } from './operation.js';
import { queue } from './queue.js';
import type { Rank } from './rank.js';
import type { IntoOptions, ReduceOptions, RootOptions } from './types.js';

type View = StridedMemoryView;

const [reduceKeys, rootKeys, intoKeys] = [['op', 'into'], ['root', 'into'], ['into']];

/** Stands for options that were left out, which need no check. */
export const none = {};

function checkCall(
  rank: Rank,
  name: string,
  target: WorkTarget,
  options: object = none,
  keys: readonly string[] = intoKeys,
): void {
  rank.checkOpen();
  if (options !== none) checkOptions(name, options, keys);
  if (checkTarget(name, target).device === rank.device) return;
  const [wanted, given] = [rank.device.ordinal, target.device.ordinal];
  const message = `The communicator is on device ${wanted}, but the stream of ${name} is on device ${given}`;
  throw Object.assign(new TypeError(message), { code: 'ERR_WRONG_DEVICE' });
}

/** Ranks pair their elements by their places in memory, so any other order would mix them up. */
function checkContiguous(what: string, view: View): View {
  if (view.isContiguous()) return view;
  const error = wrongValue(what, 'contiguous', view, 'stream.copy(view) makes an array that is');
  throw Object.assign(error, { code: 'ERR_NOT_CONTIGUOUS' });
}

const readable = (what: string, value: unknown): View =>
  checkContiguous(what, checkView(what, value));

const writable = (what: string, value: unknown): View =>
  checkContiguous(what, checkWritableView(what, value));

const checkRank = (what: string, value: unknown, { size }: Rank): number =>
  checkInteger(what, value, 0, size - 1);

function checkInto(value: unknown, count: number, { dtype }: View): View {
  const into = writable('into', value);
  const isSameType = into.dtype === dtype || isDeepStrictEqual(into.dtype, dtype);
  if (into.size === count && isSameType) return into;
  throw wrongValue('into', `an array of ${describeData(count, dtype)}`, into);
}

/** NCCL works in place only if the smaller array is one certain part of the other. */
function checkApart(x: View, into: View, part: number | undefined): void {
  if (!x.overlaps(into)) return;
  const [small, large] = x.size <= into.size ? [x, into] : [into, x];
  const offset = Number((small.address as bigint) - (large.address as bigint));
  if (part !== undefined && offset === part * small.byteLength) return;
  const inPlace = x.size === into.size ? 'x itself' : "such that the smaller is this rank's part";
  throw wrongValue('into', `apart from x${part === undefined ? '' : `, or ${inPlace}`}`, into);
}

/** A scalar counts as one element. */
function withFirst(shape: readonly number[], extent: number): number[] {
  const changed = [...shape];
  changed[0] = extent;
  return changed;
}

/** The shape of all the ranks' arrays, joined along the first axis. */
function joinedShape({ shape }: View, { size }: Rank): number[] {
  return withFirst(shape, (shape[0] ?? 1) * size);
}

function partShape(x: View, { size }: Rank): number[] {
  const first = x.shape[0] ?? 1;
  if (first % size === 0) return withFirst(x.shape, first / size);
  throw wrongValue('x', `an array whose first axis divides among ${size} ranks`, x);
}

function operationOf(
  name: Operation['name'],
  source: View | undefined,
  result: View | undefined,
  count: number,
  peer: number,
  reduction?: Reduction,
): Operation {
  const { dtype, itemSize } = (source ?? result) as View;
  return {
    name,
    source,
    result,
    dtype,
    count,
    byteLength: count * itemSize,
    peer,
    reduction,
    from: 0n,
    to: 0n,
  };
}

/** For the collectives whose result has the shape of `x`, and by default is `x`, which is readable. */
function sameSized(x: View, into: unknown): View {
  if (into === undefined) return x.readonly ? checkWritableView('x', x) : x;
  const result = checkInto(into, x.size, x);
  checkApart(x, result, 0);
  return result;
}

/** Queues an operation into `into`, or into a new array of that shape. */
function queueInto(
  rank: Rank,
  target: WorkTarget,
  x: View,
  into: unknown,
  shape: readonly number[],
  part: number | undefined,
  operationFor: (result: View) => Operation,
): View {
  const count = shape.reduce((a, b) => a * b, 1);
  const given = into === undefined ? undefined : checkInto(into, count, x);
  if (given) checkApart(x, given, part);
  const result = given ?? target.empty(shape, x.dtype, { output: true });
  try {
    queue(rank, target, operationFor(result));
  } catch (error) {
    if (!given) (result as DeviceArray).close();
    throw error;
  }
  return result;
}

export function allReduce(rank: Rank, target: WorkTarget, x: View, options: ReduceOptions): View {
  checkCall(rank, 'allReduce', target, options, reduceKeys);
  const reduction = reductionOf(readable('x', x).dtype, options.op);
  const result = sameSized(x, options.into);
  queue(rank, target, operationOf('allReduce', x, result, x.size, -1, reduction));
  return result;
}

export function broadcast(rank: Rank, target: WorkTarget, x: View, options: RootOptions): View {
  checkCall(rank, 'broadcast', target, options, rootKeys);
  const root = checkRank('root', options.root ?? 0, rank);
  const result = sameSized(readable('x', x), options.into);
  const source = root === rank.rank ? x : result;
  queue(rank, target, operationOf('broadcast', source, result, x.size, root));
  return result;
}

export function reduce(
  rank: Rank,
  target: WorkTarget,
  x: View,
  options: ReduceOptions & RootOptions,
): View | undefined {
  checkCall(rank, 'reduce', target, options, ['op', ...rootKeys]);
  const root = checkRank('root', options.root ?? 0, rank);
  const reduction = reductionOf(readable('x', x).dtype, options.op);
  const result = root === rank.rank ? sameSized(x, options.into) : undefined;
  queue(rank, target, operationOf('reduce', x, result, x.size, root, reduction));
  return result;
}

export function allGather(rank: Rank, target: WorkTarget, x: View, options: IntoOptions): View {
  checkCall(rank, 'allGather', target, options, intoKeys);
  const shape = joinedShape(readable('x', x), rank);
  return queueInto(rank, target, x, options.into, shape, rank.rank, (result) =>
    operationOf('allGather', x, result, x.size, -1),
  );
}

export function reduceScatter(
  rank: Rank,
  target: WorkTarget,
  x: View,
  options: ReduceOptions,
): View {
  checkCall(rank, 'reduceScatter', target, options, reduceKeys);
  const reduction = reductionOf(readable('x', x).dtype, options.op);
  return queueInto(rank, target, x, options.into, partShape(x, rank), rank.rank, (result) =>
    operationOf('reduceScatter', x, result, result.size, -1, reduction),
  );
}

export function allToAll(rank: Rank, target: WorkTarget, x: View, options: IntoOptions): View {
  checkCall(rank, 'allToAll', target, options, intoKeys);
  partShape(readable('x', x), rank);
  return queueInto(rank, target, x, options.into, x.shape, undefined, (result) =>
    operationOf('allToAll', x, result, x.size / rank.size, -1),
  );
}

export function gather(
  rank: Rank,
  target: WorkTarget,
  x: View,
  options: RootOptions,
): View | undefined {
  checkCall(rank, 'gather', target, options, rootKeys);
  const root = checkRank('root', options.root ?? 0, rank);
  const shape = joinedShape(readable('x', x), rank);
  const operationFor = (result?: View): Operation => operationOf('gather', x, result, x.size, root);
  if (root === rank.rank)
    return queueInto(rank, target, x, options.into, shape, root, operationFor);
  queue(rank, target, operationFor());
  return undefined;
}

export function scatter(
  rank: Rank,
  target: WorkTarget,
  x: View | undefined,
  options: RootOptions,
): View {
  checkCall(rank, 'scatter', target, options, rootKeys);
  const root = checkRank('root', options.root ?? 0, rank);
  const operationFor = (result: View): Operation =>
    operationOf('scatter', root === rank.rank ? x : undefined, result, result.size, root);
  if (x !== undefined || root === rank.rank) {
    const whole = readable('x', x);
    const shape = partShape(whole, rank);
    return queueInto(rank, target, whole, options.into, shape, rank.rank, operationFor);
  }
  const result = writable('into, on a rank that has no x,', options.into);
  queue(rank, target, operationFor(result));
  return result;
}

export function send(rank: Rank, target: WorkTarget, x: View, peer: number): void {
  checkCall(rank, 'send', target);
  const { size } = readable('x', x);
  queue(rank, target, operationOf('send', x, undefined, size, checkRank('peer', peer, rank)));
}

export function recv(rank: Rank, target: WorkTarget, x: View, peer: number): void {
  checkCall(rank, 'recv', target);
  const { size } = writable('x', x);
  queue(rank, target, operationOf('recv', undefined, x, size, checkRank('peer', peer, rank)));
}

/** An all-reduce of one byte that nobody reads. */
export function barrier(rank: Rank, target: WorkTarget): void {
  checkCall(rank, 'barrier', target);
  queue(rank, target, {
    name: 'barrier',
    source: undefined,
    result: undefined,
    dtype: 'uint8',
    count: 1,
    byteLength: 1,
    peer: -1,
    reduction: reductionOf('uint8', 'max'),
    from: 0n,
    to: 0n,
  });
}
