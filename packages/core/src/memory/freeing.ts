import { cuMemFreeAsync } from '@cuda-ts/bindings/driver';
import { type Context, perContext } from '../context/context.js';
import type { Mark } from '../context/mark.js';
import { Queue, queuesOf } from '../context/queue.js';
import { releaseAfter, releaseWhenIdle } from '../context/release.js';
import { bequeath, inherit } from '../context/threads.js';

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

/** A queue of a device that has faulted runs nothing more. */
function isBusy(queue: Queue): boolean {
  return !queue.context.fault && !queue.isIdle();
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
    cuMemFreeAsync(address, queue.handle);
    onQueued?.(queue);
  };
  const [only] = users;
  if (users.length === 1 && only?.context === context) return freeOn(only);
  const busy = users.filter(isBusy);
  if (busy.length === 0 || (busy.length === 1 && busy[0]?.context === context)) {
    const last = busy[0] ?? users.find((queue) => queue.context === context);
    return freeOn(last ?? spareQueue(context));
  }
  const marks = busy.map((queue) => queue.mark());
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
  const marks: Mark[] = [];
  for (const queue of queues) {
    if (isBusy(queue)) marks.push(queue.mark());
    else queue.sync();
  }
  if (marks.length === 0) return destroy();
  const spare = spareQueue(context);
  const settle = (): void => {
    for (const mark of marks) {
      spare.waitFor(mark.event);
      mark.release();
    }
    spare.sync();
    destroy();
  };
  releaseWhenIdle(context, () => marks.every((mark) => mark.isReached()), settle);
}

/** Calls `release`, in the context, once the work now on `users` is over: at once if there is none. */
export function afterWork(context: Context, users: readonly Queue[], release: () => void): void {
  const marks = users.filter(isBusy).map((queue) => queue.mark());
  if (marks.length === 0) context.cleanUp(release);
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
    () =>
      !waiting.has(free) || [...queues].every((queue) => !queue.isCapturing() && !isBusy(queue)),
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
  spareQueue(context).sync();
  for (const queue of queuesOf(context)) if (!queue.isCapturing() && queue.isIdle()) queue.sync();
}
