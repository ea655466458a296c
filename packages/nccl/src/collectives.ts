// The checks of each collective, and the arrays that it makes.
import { isDeepStrictEqual } from 'node:util';
import type { DeviceArray, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import {
  checkInteger,
  checkOptions,
  checkTarget,
  checkView,
  checkWritableView,
  notContiguous,
  wrongDevice,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { type Reduction, reductionOf } from './dtypes.js';
import { describeData } from './operation.js';
import { queue, type Queued } from './queue.js';
import type { Rank } from './rank.js';
import type { IntoOptions, ReduceOptions, RootOptions } from './types.js';

type View = StridedMemoryView;

const [reduceKeys, rootKeys, intoKeys] = [['op', 'into'], ['root', 'into'], ['into']];

const output = { output: true };

/** Stands for options that were left out, which need no check. */
export const none = {};

function checkCall(
  rank: Rank,
  name: string,
  target: WorkTarget,
  options: object = none,
  keys: readonly string[] = [],
): void {
  rank.checkOpen();
  if (options !== none) checkOptions(name, options, keys);
  if (checkTarget(name, target).device === rank.device) return;
  throw wrongDevice('The communicator', rank.device, target.device, `stream of ${name}`);
}

/** Ranks pair their elements by their places in memory, so any other order would mix them up. */
function checkContiguous(what: string, view: View): View {
  if (view.isContiguous()) return view;
  throw notContiguous(what, view, 'stream.copy(view) makes an array that is');
}

const readable = (what: string, value: unknown): View =>
  checkContiguous(what, checkView(what, value));

const writable = (what: string, value: unknown): View =>
  checkContiguous(what, checkWritableView(what, value));

const checkRank = (what: string, value: unknown, { size }: Rank): number =>
  checkInteger(what, value, 0, size - 1);

/** NCCL works in place only if the smaller array is one certain part of the other. */
function checkApart(x: View, into: View, part: number | undefined): void {
  if (!x.overlaps(into)) return;
  const [small, large] = x.size <= into.size ? [x, into] : [into, x];
  const offset = Number((small.address as bigint) - (large.address as bigint));
  if (part !== undefined && offset === part * small.byteLength) return;
  const inPlace = x.size === into.size ? 'x itself' : "such that the smaller is this rank's part";
  throw wrongValue('into', `apart from x${part === undefined ? '' : `, or ${inPlace}`}`, into);
}

function checkInto(value: unknown, count: number, x: View, part: number | undefined): View {
  const into = writable('into', value);
  const { dtype } = x;
  if (into.size !== count || (into.dtype !== dtype && !isDeepStrictEqual(into.dtype, dtype))) {
    throw wrongValue('into', `an array of ${describeData(count, dtype)}`, into);
  }
  checkApart(x, into, part);
  return into;
}

/** A scalar counts as one element. */
function withFirst(shape: readonly number[], extent: number): number[] {
  const changed = [...shape];
  changed[0] = extent;
  return changed;
}

/** The shape of all the ranks' arrays, joined along the first axis. */
const joinedShape = ({ shape }: View, { size }: Rank): number[] =>
  withFirst(shape, (shape[0] ?? 1) * size);

const partShape = ({ shape }: View, { size }: Rank): number[] =>
  withFirst(shape, (shape[0] ?? 1) / size);

/** The size of each rank's part of `x`. */
function partSize(x: View, { size }: Rank): number {
  if ((x.shape[0] ?? 1) % size === 0) return x.size / size;
  throw wrongValue('x', `an array whose first axis divides among ${size} ranks`, x);
}

function operationOf(
  rank: Rank,
  target: WorkTarget,
  name: Queued['name'],
  source: View | undefined,
  result: View | undefined,
  count: number,
  peer: number,
  reduction?: Reduction,
): Queued {
  const data = source ?? result;
  return {
    rank,
    target,
    name,
    source,
    result,
    dtype: data?.dtype ?? 'uint8',
    count,
    byteLength: count * (data?.itemSize ?? 1),
    peer,
    reduction,
    from: 0n,
    to: 0n,
    stream: undefined,
    isUsable: false,
  };
}

/** For the collectives whose result has the shape of `x`, and by default is `x`, which is readable. */
function sameSized(x: View, into: unknown): View {
  if (into === undefined) return x.readonly ? checkWritableView('x', x) : x;
  return checkInto(into, x.size, x, 0);
}

/**
 * Queues an operation into `into`, or into a new array, of `count` elements. `part` is the place of
 * the smaller of the two arrays in the larger, if they may overlap.
 */
function queueInto(
  target: WorkTarget,
  x: View,
  into: unknown,
  count: number,
  shapeOf: () => readonly number[],
  part: number | undefined,
  operationFor: (result: View) => Queued,
): View {
  const result =
    into === undefined ? target.empty(shapeOf(), x.dtype, output) : checkInto(into, count, x, part);
  try {
    queue(operationFor(result));
  } catch (error) {
    if (result !== into) (result as DeviceArray).close();
    throw error;
  }
  return result;
}

export function allReduce(rank: Rank, target: WorkTarget, x: View, options: ReduceOptions): View {
  checkCall(rank, 'allReduce', target, options, reduceKeys);
  const reduction = reductionOf(readable('x', x).dtype, options.op);
  const result = sameSized(x, options.into);
  queue(operationOf(rank, target, 'allReduce', x, result, x.size, -1, reduction));
  return result;
}

export function broadcast(rank: Rank, target: WorkTarget, x: View, options: RootOptions): View {
  checkCall(rank, 'broadcast', target, options, rootKeys);
  const root = checkRank('root', options.root ?? 0, rank);
  const result = sameSized(readable('x', x), options.into);
  const source = root === rank.rank ? x : result;
  queue(operationOf(rank, target, 'broadcast', source, result, x.size, root));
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
  queue(operationOf(rank, target, 'reduce', x, result, x.size, root, reduction));
  return result;
}

export function allGather(rank: Rank, target: WorkTarget, x: View, options: IntoOptions): View {
  checkCall(rank, 'allGather', target, options, intoKeys);
  const count = readable('x', x).size * rank.size;
  const shapeOf = (): number[] => joinedShape(x, rank);
  return queueInto(target, x, options.into, count, shapeOf, rank.rank, (result) =>
    operationOf(rank, target, 'allGather', x, result, x.size, -1),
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
  const count = partSize(x, rank);
  const shapeOf = (): number[] => partShape(x, rank);
  return queueInto(target, x, options.into, count, shapeOf, rank.rank, (result) =>
    operationOf(rank, target, 'reduceScatter', x, result, count, -1, reduction),
  );
}

export function allToAll(rank: Rank, target: WorkTarget, x: View, options: IntoOptions): View {
  checkCall(rank, 'allToAll', target, options, intoKeys);
  const count = partSize(readable('x', x), rank);
  const shapeOf = (): readonly number[] => x.shape;
  return queueInto(target, x, options.into, x.size, shapeOf, undefined, (result) =>
    operationOf(rank, target, 'allToAll', x, result, count, -1),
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
  const { size } = readable('x', x);
  const operationFor = (result?: View): Queued =>
    operationOf(rank, target, 'gather', x, result, size, root);
  if (root === rank.rank) {
    const shapeOf = (): number[] => joinedShape(x, rank);
    return queueInto(target, x, options.into, size * rank.size, shapeOf, root, operationFor);
  }
  queue(operationFor());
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
  const operationFor = (result: View): Queued =>
    operationOf(
      rank,
      target,
      'scatter',
      root === rank.rank ? x : undefined,
      result,
      result.size,
      root,
    );
  if (x !== undefined || root === rank.rank) {
    const whole = readable('x', x);
    const count = partSize(whole, rank);
    const shapeOf = (): number[] => partShape(whole, rank);
    return queueInto(target, whole, options.into, count, shapeOf, rank.rank, operationFor);
  }
  const result = writable('into, on a rank that has no x,', options.into);
  queue(operationFor(result));
  return result;
}

export function send(rank: Rank, target: WorkTarget, x: View, peer: number): void {
  checkCall(rank, 'send', target);
  const { size } = readable('x', x);
  queue(operationOf(rank, target, 'send', x, undefined, size, checkRank('peer', peer, rank)));
}

export function recv(rank: Rank, target: WorkTarget, x: View, peer: number): void {
  checkCall(rank, 'recv', target);
  const { size } = writable('x', x);
  queue(operationOf(rank, target, 'recv', undefined, x, size, checkRank('peer', peer, rank)));
}

/** An all-reduce of one byte that nobody reads. */
export function barrier(rank: Rank, target: WorkTarget): void {
  checkCall(rank, 'barrier', target);
  const reduction = reductionOf('uint8', 'max');
  queue(operationOf(rank, target, 'barrier', undefined, undefined, 1, -1, reduction));
}
