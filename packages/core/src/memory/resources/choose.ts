// Which allocator an allocation goes to.
import type { Device, Stream } from '@cuda-ts/core';
import { type Allocator, borrowedBlock, type MemoryKind } from '../../allocation/block.js';
import { defaultAllocator } from '../../allocation/default-allocator.js';
import { locate } from '../../allocation/foreign.js';
import { checkBigAddress, checkBoolean, checkOptions } from '../../common/checks.js';
import { withCode, wrongDevice, wrongType, wrongValue } from '../../common/errors.js';
import { undoOnError } from '../../common/lifetime.js';
import type { DriverStream } from '../../context/driver-stream.js';
import { Gpu } from '../../context/gpu.js';
import { sweep } from '../../context/release.js';
import { MemoryResource } from './resource.js';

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

/** Options of {@link WorkTarget.empty}. */
export interface OutputOptions {
  /**
   * For an array that the stream's next work writes. It spares the event that marks an allocation,
   * which takes microseconds. Another stream's first use may then wait for later work too.
   */
  readonly output?: boolean | undefined;
}

export function checkAllocateOptions(call: string, options: AllocateOptions & OutputOptions): void {
  checkOptions(call, options, call === 'empty' ? ['resource', 'output'] : ['resource']);
  if (options.output !== undefined) checkBoolean('output', options.output);
}

/** What the widest of CUDA's own types needs. */
const alignment = 16n;
/** Enough for an arena, and few enough to keep a long backlog from slowing each allocation. */
const mostToTakeBack = 64;
const defaultName = 'device.memoryResource';
const addressName = "The address from the resource's allocate()";

/** A device's default resource may itself allocate, and must not be asked for that. */
let isInDefault = false;

function checkGiven(stream: DriverStream, address: bigint, byteLength: number): MemoryKind {
  const { gpu } = stream.context;
  stream.checkUsable();
  if (address % alignment !== 0n)
    throw wrongValue(addressName, `a multiple of ${alignment}`, address);
  const { kind, ordinal } = locate(addressName, address, byteLength);
  if (kind !== 'device' || ordinal === gpu.ordinal) return kind;
  throw wrongDevice(addressName, Gpu.get(ordinal), gpu);
}

function customAllocator(
  resource: CustomMemoryResource,
  on: Stream,
  isDefault: boolean,
): Allocator {
  const ask = (byteLength: number): unknown => {
    const before = isInDefault;
    isInDefault ||= isDefault;
    try {
      // It cannot force our deferred frees, so those that are due come before it is asked for more.
      sweep(mostToTakeBack);
      return resource.allocate(byteLength, on);
    } finally {
      isInDefault = before;
    }
  };
  return {
    kind: 'device',
    resource,
    allocate(stream, byteLength) {
      const address = checkBigAddress(addressName, ask(byteLength));
      const release = (): void => resource.deallocate(address, byteLength);
      const kind = undoOnError(release, () => checkGiven(stream, address, byteLength));
      return borrowedBlock(stream.context, { address, kind }, release);
    },
  };
}

function checkCustom(resource: unknown): CustomMemoryResource {
  const { allocate, deallocate } = Object(resource) as Record<string, unknown>;
  if (typeof allocate === 'function' && typeof deallocate === 'function') {
    return resource as CustomMemoryResource;
  }
  const expected = 'a MemoryResource, or an object with allocate() and deallocate()';
  throw wrongType('resource', expected, resource);
}

/** For memory of the user's that names no resource. A custom one needs a `stream`. */
export function deviceAllocator({ memoryResource }: Device, stream?: Stream): Allocator {
  if (memoryResource === undefined || isInDefault) return defaultAllocator;
  const builtIn = MemoryResource.allocatorOf(memoryResource, defaultName);
  if (builtIn || !stream) return builtIn ?? defaultAllocator;
  return customAllocator(checkCustom(memoryResource), stream, true);
}

export function allocatorFor(
  call: string,
  options: AllocateOptions | undefined,
  stream: Stream,
): Allocator {
  if (options !== undefined) checkAllocateOptions(call, options);
  const resource = options?.resource;
  if (resource === undefined) return deviceAllocator(stream.device, stream);
  return (
    MemoryResource.allocatorOf(resource) ?? customAllocator(checkCustom(resource), stream, false)
  );
}

/** Throws unless it can be a device's `memoryResource`. */
export function checkDeviceResource(device: Device, resource: unknown): void {
  const allocator = MemoryResource.allocatorOf(resource);
  if (!allocator) return void checkCustom(resource);
  if ((resource as MemoryResource).device !== device) {
    throw wrongValue(defaultName, `a resource of device ${device.ordinal}`, resource);
  }
  if (!allocator.readonly) return;
  const message = `${defaultName} must give memory that can be written`;
  throw withCode('ERR_READ_ONLY', new TypeError(message));
}
