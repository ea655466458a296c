import { isMainThread } from 'node:worker_threads';
import { cuMemFreeAsync } from '@cuda-ts/bindings/driver';
import { type Context, perContext } from '../context/context.js';
import type { Mark } from '../context/mark.js';
import { Queue, queuesOf } from '../context/queue.js';
import {
  areReached,
  beforeWorkerEnds,
  isOverOrLost,
  quietly,
  releaseAfter,
  releaseWhenIdle,
  warnUnlessLost,
} from '../context/release.js';
import { bequeath, inherit } from '../context/threads.js';
import { flushRecycled } from './recycling.js';

/** For memory whose own queues may be gone. Nothing here ever waits. */
export const spareQueue = perContext((context) => {
  const kind = `spare queue ${context.gpu.ordinal}`;
  const [inherited] = inherit(kind) ?? [];
  const queue = new Queue(context, inherited);
  if (inherited === undefined) bequeath(kind, queue.handle);
  return queue;
});

/** Pool memory that several busy queues still use, by address. */
const pendingFrees = perContext(
  () => new Map<bigint, { marks: readonly Mark[]; freeOn: (queue: Queue) => void }>(),
);

/** Frees of memory that no work uses, which only wait for the device to fall idle. */
const blockingFrees = perContext(() => new Set<() => void>());

/** No other thread can trim what a worker has freed on a stream that was never synchronized. */
const settling = perContext((context) => () => quietly(context, () => settleFrees(context)));

function isBusy(queue: Queue): boolean {
  return !queue.context.fault && !isOverOrLost(() => queue.isIdle());
}

/** Unlike `isBusy`, this can be asked of any queue at any time: a query would end a capture. */
function isAtRest(queue: Queue): boolean {
  return isOverOrLost(() => !queue.isCapturing() && queue.isIdle());
}

function markAll(queues: readonly Queue[]): Mark[] {
  const marks: Mark[] = [];
  try {
    for (const queue of queues) marks.push(queue.mark());
    return marks;
  } catch (error) {
    for (const mark of marks) mark.release();
    throw error;
  }
}

/** The queue that can be given a free now, or the points that the free has to wait for. */
function placeForFree(context: Context, users: readonly Queue[]): Queue | Mark[] {
  const busy = users.filter(isBusy);
  if (busy.length === 0 || (busy.length === 1 && busy[0]?.context === context)) {
    return busy[0] ?? users.find((queue) => queue.context === context) ?? spareQueue(context);
  }
  // Made now, while a failure to make it can still be got round.
  spareQueue(context);
  return markAll(busy);
}

/**
 * Frees pool memory after the work now on `users`, holding up none of them. `onQueued` is told of the
 * queue that has got the free, at once or later. Needs the context.
 */
export function freeInStreamOrder(
  context: Context,
  address: bigint,
  users: readonly Queue[],
  onQueued?: (queue: Queue) => void,
): void {
  const freeOn = (queue: Queue): void => {
    try {
      cuMemFreeAsync(address, queue.handle);
    } catch (error) {
      warnUnlessLost(context, error);
    }
    if (!isMainThread) beforeWorkerEnds(settling(context));
    onQueued?.(queue);
  };
  const [only] = users;
  if (users.length === 1 && only?.context === context) return freeOn(only);
  const place = quietly(context, () => placeForFree(context, users));
  if (place instanceof Queue) return freeOn(place);
  if (!place) return afterWork(context, users, () => freeOn(spareQueue(context)));
  const marks = place;
  const pending = pendingFrees(context).set(address, { marks, freeOn });
  releaseAfter(context, marks, () => {
    // It may have been reclaimed, and its address used again.
    if (pending.get(address)?.marks !== marks) return;
    pending.delete(address);
    freeOn(spareQueue(context));
  });
}

/**
 * Calls `destroy` once the frees on `queues` are over, and the driver has seen that in a synchronize.
 * Driver 580 would otherwise finish destroying the pool inside some later one, and corrupt its heap.
 */
export function afterFrees(context: Context, queues: readonly Queue[], destroy: () => void): void {
  let marks: Mark[] | undefined;
  const areSettled = (): boolean => {
    if (!marks) {
      const busy = queues.filter(isBusy);
      for (const queue of queues) if (!queue.retired && !busy.includes(queue)) queue.sync();
      marks = markAll(busy);
    }
    if (marks.length === 0) return true;
    if (!areReached(marks)) return false;
    const spare = spareQueue(context);
    for (const mark of marks) spare.waitFor(mark.event);
    spare.sync();
    return true;
  };
  releaseWhenIdle(context, areSettled, () => {
    marks?.forEach((mark) => mark.release());
    destroy();
  });
}

/** Puts `release` off while one of `users` is being captured, where a free would only be recorded. */
export function outsideCapture(
  context: Context,
  users: readonly Queue[],
  release: () => void,
): void {
  const mayCapture = users.some((queue) => queue.isExposed);
  const isClear = (): boolean => users.every((queue) => isOverOrLost(() => !queue.isCapturing()));
  if (!mayCapture || quietly(context, isClear)) quietly(context, release);
  else releaseWhenIdle(context, isClear, release);
}

/** Calls `release`, in the context, once the work now on `users` is over: at once if there is none. */
export function afterWork(context: Context, users: readonly Queue[], release: () => void): void {
  const marks = quietly(context, () => markAll(users.filter(isBusy)));
  // Without marks, the next best sign is that the queues have drained.
  if (!marks) releaseWhenIdle(context, () => users.every(isAtRest), release);
  else if (marks.length === 0) quietly(context, release);
  else releaseAfter(context, marks, release);
}

/**
 * For a free that waits for every running kernel, and meanwhile blocks each launch on any thread.
 * It is put off until our queues have drained, or until memory runs out.
 */
export function whenDeviceIsIdle(context: Context, free: () => void): void {
  const waiting = blockingFrees(context).add(free);
  const queues = queuesOf(context);
  releaseWhenIdle(
    context,
    () => !waiting.has(free) || [...queues].every(isAtRest),
    () => waiting.delete(free) && free(),
  );
}

/**
 * For when memory has run out: makes `queue` wait for what is still in use and frees that there,
 * and puts off no other free any longer. Returns whether there was any.
 */
export function reclaimOn(queue: Queue): boolean {
  const [pending, blocking] = [pendingFrees(queue.context), blockingFrees(queue.context)];
  const any = pending.size + blocking.size > 0;
  for (const [address, { marks, freeOn }] of pending) {
    for (const mark of marks) queue.waitFor(mark.event);
    pending.delete(address);
    freeOn(queue);
  }
  for (const free of blocking) {
    blocking.delete(free);
    free();
  }
  return any;
}

/**
 * Call before trimming. The driver gives memory back only once the stream that freed it has been
 * synchronized, for which a query does not count. This waits for no work of the user's.
 */
export function settleFrees(context: Context): void {
  flushRecycled(context);
  spareQueue(context).sync();
  for (const queue of queuesOf(context)) if (!queue.isCapturing() && queue.isIdle()) queue.sync();
}
