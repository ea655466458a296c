// A worker may end before the importers of what it has closed are done. It leaves word of how to
// free that memory, and an importer in its process does so.
import { isMainThread } from 'node:worker_threads';
import { type CUevent, cuEventDestroy, cuEventQuery } from '@cuda-ts/bindings/driver';
import { tryLock, updateProcessEntry } from '@cuda-ts/bindings/support';
import type { Context } from '../../context/context.js';
import { releaseWhenIdle } from '../../context/release.js';
import { hasEnded, thisThread } from '../../context/threads.js';
import type { MemoryKind } from '../../views/storage.js';
import type { Allocation } from '../allocation.js';
import { freeInStreamOrder } from '../freeing.js';
import { PoolBlock } from '../pool.js';
import { UnpooledBlock } from '../unpooled.js';
import { endLease, type Origin } from './lease.js';

interface Will {
  readonly thread: number;
  readonly address: string;
  readonly kind: MemoryKind;
  readonly pooled: boolean;
  /** They mark the end of the worker's own work on the memory. */
  readonly events: readonly string[];
}

const keyOf = ({ id }: Origin): string => `will ${id}`;
const eventsOf = ({ events }: Will): CUevent[] => events.map((each) => BigInt(each) as CUevent);

/** For an allocation that has just been closed. Returns how to withdraw it, if one was left. */
export function leaveWill(origin: Origin, allocation: Allocation): (() => void) | undefined {
  const { block, kind, address } = allocation;
  const pooled = block instanceof PoolBlock;
  if (isMainThread || !(pooled || block instanceof UnpooledBlock)) return undefined;
  const users = allocation.lastUsers();
  if (!users || allocation.context.fault) return undefined;
  if (users.some((queue) => queue.context.fault || queue.isCapturing())) return undefined;
  const marks = users.map((queue) => queue.mark());
  const events = marks.map(({ event }) => String(event));
  const will: Will = { thread: thisThread(), address: String(address), kind, pooled, events };
  updateProcessEntry(keyOf(origin), () => JSON.stringify(will));
  return () => {
    updateProcessEntry(keyOf(origin), () => '');
    for (const mark of marks) mark.release();
  };
}

function execute(context: Context, origin: Origin, will: Will): void {
  const address = BigInt(will.address);
  endLease(context, origin, () => {
    if (will.pooled) freeInStreamOrder(context, address, []);
    else new UnpooledBlock(context, address, will.kind).free([]);
  });
  for (const event of eventsOf(will)) cuEventDestroy(event);
}

/** For an importer that has let go. If there is a will, it sees that someone frees the memory. */
export function attendToWill(context: Context, origin: Origin): void {
  let taken: Will | undefined;
  const isDue = (will: Will): boolean =>
    hasEnded(will.thread) &&
    eventsOf(will).every((event) => cuEventQuery(event)) &&
    tryLock(origin.fd, 'exclusive');
  const isSettled = (): boolean => {
    let left = '';
    updateProcessEntry(keyOf(origin), (entry) => {
      const will = entry ? (JSON.parse(entry) as Will) : undefined;
      if (will && isDue(will)) taken = will;
      return (left = taken ? '' : entry);
    });
    return left === '';
  };
  releaseWhenIdle(context, isSettled, () => taken && execute(context, origin, taken));
}
