// Memory that someone else allocated.
import {
  CUmemorytype,
  CUpointer_attribute as Attribute,
  cuPointerGetAttributes,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import { checkBigAddress } from '../common/checks.js';
import { outOfRange, withCode } from '../common/errors.js';
import { runSync } from '../common/steps.js';
import { BorrowedStream } from '../context/borrowed-stream.js';
import { primaryContext } from '../context/context.js';
import { streamWithHandle } from '../context/driver-stream.js';
import { Gpu, initialize } from '../context/gpu.js';
import { PooledEvent } from '../context/pooled-event.js';
import { Allocation } from './allocation.js';
import { borrowedBlock, type MemoryKind } from './block.js';
import type { Place } from './places.js';

function badAddress(what: string, address: bigint, complaint: string): TypeError {
  const message = `${what} must be ${complaint}, but got 0x${address.toString(16)}`;
  return withCode('ERR_INVALID_ARG_VALUE', new TypeError(message));
}

/** What the driver knows of a run of bytes. It throws unless they are all CUDA memory. */
export function locate(
  what: string,
  address: bigint,
  byteLength: number,
): { kind: MemoryKind; ordinal: number } {
  const [type, managed, ordinal, start, size] = cuPointerGetAttributes(
    [
      Attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
      Attribute.CU_POINTER_ATTRIBUTE_IS_MANAGED,
      Attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      Attribute.CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      Attribute.CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    ],
    address,
  );
  if (!type) throw badAddress(what, address, 'of device, pinned or managed memory');
  // The start is 0 for host memory that no device has been let into yet.
  const allocated = start === 0n ? size : size - Number(address - start);
  if (byteLength > allocated) {
    throw outOfRange(
      `The byte length at ${what}`,
      `at most the ${allocated} allocated`,
      byteLength,
    );
  }
  // Of virtual memory, that was the size of the reservation.
  const last = address + BigInt(byteLength - 1);
  if (!cuPointerGetAttributes([Attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE], last)[0]) {
    throw outOfRange(`The byte length at ${what}`, 'no more than is mapped', byteLength);
  }
  const isHost = type === CUmemorytype.CU_MEMORYTYPE_HOST;
  return {
    kind: managed ? 'managed' : isHost ? 'pinned' : 'device',
    ordinal: Math.max(ordinal, 0),
  };
}

/** CUDA memory that another library owns. */
export interface ForeignMemory {
  readonly address: bigint;
  readonly byteLength: number;
  /** These two are asked of the driver if the protocol does not tell. */
  readonly kind?: MemoryKind | undefined;
  readonly ordinal?: number | undefined;
  /** A raw stream, whose work so far comes before any use of ours. */
  readonly stream?: bigint | undefined;
  /** That stream also waits for each use of ours, and must exist for as long as the memory is used. */
  readonly streamWaitsForUses?: boolean;
  readonly place?: Place | undefined;
  readonly readonly?: boolean;
  /** Kept from the garbage collector while the memory is in use. */
  readonly owner?: object | undefined;
  /** Called once: when it is closed, our work on it is over, and nothing retains it. */
  readonly release?: (() => void) | undefined;
}

/** If this throws, the memory was not taken, and `release` is not called. */
export function adopt(memory: ForeignMemory): Allocation {
  const { address, byteLength, stream, release, owner, readonly = false } = memory;
  checkBigAddress('address', address);
  runSync(initialize());
  const found = byteLength > 0 ? locate('address', address, byteLength) : undefined;
  const kind = memory.kind ?? found?.kind ?? 'device';
  const ordinal = memory.ordinal ?? found?.ordinal ?? 0;
  // JavaScript would crash on device memory that passed for the host's.
  if (found?.kind === 'device' && (kind !== 'device' || ordinal !== found.ordinal)) {
    const claimed = kind === 'device' ? `device ${ordinal}'s memory` : `${kind} memory`;
    throw badAddress('address', address, `of ${claimed}, not of device ${found.ordinal}'s`);
  }
  const context = runSync(primaryContext(Gpu.get(ordinal)));
  context.throwIfLost();
  const ready = stream === undefined ? undefined : new PooledEvent(context, stream as CUstream);
  const block = borrowedBlock(context, { address, kind, readonly, owner }, release);
  const holds = memory.streamWaitsForUses && stream !== undefined;
  // Of a stream that we made, it is known when it is destroyed. Any other outlasts the import.
  const own = holds ? streamWithHandle(stream) : undefined;
  const isGone = (): boolean =>
    allocation.closed || (!!own?.destroyed && !(own instanceof BorrowedStream));
  const producer = holds ? { handle: stream, isGone } : undefined;
  const existing = { context, block, ready, producer, place: memory.place };
  const allocation: Allocation = new Allocation(existing, byteLength);
  return allocation;
}
