import { CudaError } from '@cuda-ts/bindings';
import { cuMemGetInfo, CUresult } from '@cuda-ts/bindings/driver';
import { hasCode, withAdvice } from '../common/errors.js';
import { perContext } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import { sweep } from '../context/release.js';
import type { MemoryKind } from '../views/storage.js';
import { closeDropped } from './collection.js';
import { reclaimOn, settleFrees } from './freeing.js';
import { flushRecycled } from './recycling.js';

export const outOfMemory = 'CUDA_ERROR_OUT_OF_MEMORY';

/** A pool, as far as a shortage concerns it. */
export interface Reserve {
  readonly reserved: number;
  readonly used: number;
  readonly maxSize: number | undefined;
  trim(byteLengthToKeep: number): void;
}

/** The pools of a device that may be holding memory which nothing uses. */
export const reservesOf = perContext(() => new Set<Reserve>());

/** One request for memory. */
export interface Request {
  readonly queue: Queue;
  readonly byteLength: number;
  readonly kind: MemoryKind;
  readonly pool?: Reserve | undefined;
}

const windowAdvice =
  ' One that had a window, from bytes() or toTypedArray(), lasts until the window is collected ' +
  'and the event loop has turned. get(), set() and copies hold nothing.';

function describe({ queue, byteLength, kind, pool }: Request): string {
  const { free, total } = cuMemGetInfo();
  const pools = pool ? [pool] : [...reservesOf(queue.context)];
  const sum = (key: 'reserved' | 'used'): number => pools.reduce((all, one) => all + one[key], 0);
  const limit = pool?.maxSize === undefined ? '' : ` Its maxSize is ${pool.maxSize}.`;
  return (
    `${byteLength} bytes${kind === 'device' ? '' : ` of ${kind} memory`} were asked for, ` +
    `and ${free} of the device's ${total} are free. ` +
    `${pool ? 'The pool holds' : 'Its pools hold'} ${sum('reserved')} bytes, ` +
    `of which ${sum('used')} are in use.${limit} Release arrays with close() or \`using\`.` +
    (kind === 'device' ? '' : windowAdvice)
  );
}

/** Refuses what could never fit. A pool would take all there is before it gave up. */
export function checkCouldFit(request: Request, call: string, most: number): void {
  if (request.byteLength <= most) return;
  const failure = { library: 'driver', call, code: outOfMemory, status: CUresult[outOfMemory] };
  throw withAdvice(new CudaError(failure), describe(request));
}

function trimOtherPools({ queue, pool }: Request): boolean {
  const others = [...reservesOf(queue.context)].filter((other) => other !== pool);
  if (others.length === 0) return false;
  settleFrees(queue.context);
  const shrunk = others.filter((other) => {
    const before = other.reserved;
    other.trim(0);
    return other.reserved < before;
  });
  return shrunk.length > 0;
}

function releaseClosed(request: Request): boolean {
  const hadRecycled = flushRecycled(request.queue.context);
  const before = cuMemGetInfo().free - (request.pool?.used ?? 0);
  sweep();
  // Each of these is to run, whatever the others have found.
  const found = [hadRecycled, reclaimOn(request.queue), trimOtherPools(request)];
  return found.includes(true) || cuMemGetInfo().free - (request.pool?.used ?? 0) > before;
}

function reclaim(request: Request): boolean {
  // Reclaiming waits for streams and queries them, either of which would end a capture.
  if (request.queue.isCapturing()) return false;
  // The second has to collect garbage, which takes longest.
  return releaseClosed(request) || closeDropped();
}

/**
 * For an allocation that has failed. If memory was short, this reclaims what it can and tries
 * again for as long as that finds more. The queue's context must be current.
 */
export function retryWithRoom<T>(request: Request, failure: unknown, attempt: () => T): T {
  let error = failure;
  while (hasCode(error, outOfMemory) && reclaim(request)) {
    try {
      return attempt();
    } catch (next) {
      error = next;
    }
  }
  if (!hasCode(error, outOfMemory)) throw error;
  // It keeps what it took on the way to failing.
  request.pool?.trim(0);
  throw withAdvice(error, describe(request));
}

export function withRoom<T>(request: Request, attempt: () => T): T {
  try {
    return attempt();
  } catch (error) {
    return retryWithRoom(request, error, attempt);
  }
}
