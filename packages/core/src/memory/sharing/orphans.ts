// A worker often makes an array, shares it, closes it and exits, while its importer still has it.
// That memory would leak. So the worker records the free that is pending, and an importer in the
// same process carries it out if the worker has exited by then.
import { isMainThread } from 'node:worker_threads';
import { type CUevent, cuEventDestroy, cuEventQuery } from '@cuda-ts/bindings/driver';
import { tryLock, updateProcessEntry } from '@cuda-ts/bindings/support';
import type { Allocation } from '../../allocation/allocation.js';
import type { MemoryKind } from '../../allocation/block.js';
import { freeAsync } from '../../allocation/free.js';
import { PoolBlock } from '../../allocation/pool.js';
import { UnpooledBlock } from '../../allocation/unpooled.js';
import { recordAll } from '../../context/after-work.js';
import type { Context } from '../../context/context.js';
import { releaseWhen } from '../../context/release.js';
import { hasExited, thisThread } from '../../context/workers.js';
import { endLease, type Origin } from './lease.js';

interface PendingFree {
  readonly thread: number;
  readonly address: string;
  readonly kind: MemoryKind;
  readonly pooled: boolean;
  /** They mark the end of the worker's own work on the memory. */
  readonly events: readonly string[];
}

const keyOf = ({ id }: Origin): string => `pending free ${id}`;
const eventsOf = ({ events }: PendingFree): CUevent[] =>
  events.map((each) => BigInt(each) as CUevent);

/**
 * For a shared allocation that has just been closed. Returns a function that deletes the record, or
 * undefined if no other thread could free this memory.
 */
export function recordPendingFree(
  origin: Origin,
  allocation: Allocation,
): (() => void) | undefined {
  const { block, kind, address, context } = allocation;
  const pooled = block instanceof PoolBlock;
  if (isMainThread || !(pooled || block instanceof UnpooledBlock)) return undefined;
  // Something other than its lease may still be using it.
  if (allocation.retainCount > 1 || context.fault) return undefined;
  const users = allocation.users();
  if (users.some((stream) => stream.context.fault || stream.isCapturing())) return undefined;
  const recorded = recordAll(users);
  const events = recorded.map(({ event }) => String(event));
  const free: PendingFree = {
    thread: thisThread(),
    address: String(address),
    kind,
    pooled,
    events,
  };
  updateProcessEntry(keyOf(origin), () => JSON.stringify(free));
  return () => {
    updateProcessEntry(keyOf(origin), () => '');
    for (const event of recorded) event.release();
  };
}

function carryOut(context: Context, origin: Origin, free: PendingFree): void {
  const address = BigInt(free.address);
  endLease(context, origin, () => {
    if (free.pooled) freeAsync(context, address, []);
    else new UnpooledBlock(context, address, free.kind).free([]);
  });
  for (const event of eventsOf(free)) cuEventDestroy(event);
}

/** For an importer that has closed its import. It watches a pending free until someone makes it. */
export function freeIfOrphaned(context: Context, origin: Origin): void {
  let taken: PendingFree | undefined;
  const isDue = (free: PendingFree): boolean =>
    hasExited(free.thread) &&
    eventsOf(free).every((event) => cuEventQuery(event)) &&
    tryLock(origin.fd, 'exclusive');
  const isSettled = (): boolean => {
    let left = '';
    updateProcessEntry(keyOf(origin), (entry) => {
      const free = entry ? (JSON.parse(entry) as PendingFree) : undefined;
      if (free && isDue(free)) taken = free;
      return (left = taken ? '' : entry);
    });
    return left === '';
  };
  releaseWhen(context, isSettled, () => taken && carryOut(context, origin, taken));
}
