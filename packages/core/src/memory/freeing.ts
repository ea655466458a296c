import { cuMemFreeAsync } from '@cuda-ts/bindings/driver';
import { type Context, perContext } from '../context/context.js';
import type { Mark } from '../context/mark.js';
import { Queue } from '../context/queue.js';
import { releaseAfter } from '../context/release.js';

/** For memory whose own queues may be gone. Nothing here ever waits. */
const spareQueue = perContext((context) => new Queue(context));

/** Memory that several busy queues still use, by address. */
const pendingFrees = perContext(() => new Map<bigint, readonly Mark[]>());

/** Frees device memory after the work now on `users`, holding up none of them. Needs the context. */
export function freeAfter(context: Context, address: bigint, users: readonly Queue[]): void {
  const busy = users.length > 1 ? users.filter((queue) => !queue.isIdle()) : users;
  if (busy.length <= 1) {
    return cuMemFreeAsync(address, (busy[0] ?? users[0] ?? spareQueue(context)).handle);
  }
  const marks = busy.map((queue) => queue.mark());
  const pending = pendingFrees(context).set(address, marks);
  releaseAfter(context, marks, () => {
    // It may have been reclaimed, and its address used again.
    if (pending.get(address) !== marks) return;
    pending.delete(address);
    cuMemFreeAsync(address, spareQueue(context).handle);
  });
}

/**
 * For when memory has run out: makes `queue` wait for what is still in use, and frees that there.
 * Returns whether there was any.
 */
export function reclaimOn(queue: Queue): boolean {
  const pending = pendingFrees(queue.context);
  const any = pending.size > 0;
  for (const [address, marks] of pending) {
    for (const mark of marks) queue.waitFor(mark.event);
    cuMemFreeAsync(address, queue.handle);
    pending.delete(address);
  }
  return any;
}
