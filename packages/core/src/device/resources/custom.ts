import { checkOptions } from '../../common/checks.js';
import { wrongType, wrongValue } from '../../common/errors.js';
import { sweep } from '../../context/release.js';
import { type Allocator, wrongDevice } from '../../memory/block.js';
import { Gpu } from '../../context/gpu.js';
import { chosenAllocator } from '../../memory/default-allocator.js';
import { borrowedBlock, checkAddress, locate } from '../../memory/foreign.js';
import type { Stream } from '../stream.js';
import { queueOf, type StreamOrdering } from '../streams/ordering.js';
import { builtInAllocatorOf, type MemoryResource } from './resource.js';

/** A source of memory that you write. It is never asked for 0 bytes. */
export interface CustomMemoryResource {
  /**
   * Returns the address of device, pinned or managed memory, a multiple of 16. It must be ready
   * for the work that is queued next on `stream`.
   */
  allocate(byteLength: number, stream: Stream): bigint;
  /** Takes it back. All the work that was queued with it, on any stream, is over by then. */
  deallocate(address: bigint, byteLength: number): void;
}

/** Where {@link Stream.allocate} and its like take their memory from. */
export interface AllocateOptions {
  /** By default, {@link Device.memoryResource}. */
  readonly resource?: MemoryResource | CustomMemoryResource | undefined;
}

/** What the widest of CUDA's own types needs. */
const alignment = 16n;
/** Enough for an arena, and few enough to keep a long backlog from slowing each allocation. */
const mostToTakeBack = 64;
const what = "The address from the resource's allocate()";

function customAllocator(resource: CustomMemoryResource, stream: Stream): Allocator {
  return {
    kind: 'device',
    resource,
    allocate(queue, byteLength) {
      const { context } = queue;
      // It cannot ask for what it has lent, so it first gets back what it can.
      sweep(mostToTakeBack);
      const address = checkAddress(what, resource.allocate(byteLength, stream));
      const release = (): void => resource.deallocate(address, byteLength);
      try {
        queue.checkUsable();
        if (address % alignment !== 0n)
          throw wrongValue(what, `a multiple of ${alignment}`, address);
        const { kind, ordinal } = locate(what, address, byteLength);
        if (kind === 'device' && ordinal !== context.gpu.ordinal) {
          throw wrongDevice(what, Gpu.get(ordinal), context.gpu);
        }
        return borrowedBlock(context, { address, kind, release });
      } catch (error) {
        release();
        throw error;
      }
    },
  };
}

function isCustom(value: unknown): value is CustomMemoryResource {
  const { allocate, deallocate } = Object(value) as Record<string, unknown>;
  return typeof allocate === 'function' && typeof deallocate === 'function';
}

export function allocatorFor(
  call: string,
  options: AllocateOptions | undefined,
  stream: StreamOrdering,
): Allocator {
  if (options !== undefined) checkOptions(call, options, ['resource']);
  const resource = options?.resource;
  if (resource === undefined) return chosenAllocator(queueOf(stream));
  const builtIn = builtInAllocatorOf(resource);
  if (builtIn) return builtIn;
  if (isCustom(resource)) return customAllocator(resource, stream as Stream);
  const expected = 'a MemoryResource, or an object with allocate() and deallocate()';
  throw wrongType('resource', expected, resource);
}
