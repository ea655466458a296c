// Memory that someone else allocated.
import {
  CUmemorytype,
  CUpointer_attribute as Attribute,
  cuPointerGetAttributes,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import { outOfRange, withCode, wrongType } from '../common/errors.js';
import { runSync } from '../common/steps.js';
import type { Context } from '../context/context.js';
import { Gpu, initialize } from '../context/gpu.js';
import { Mark } from '../context/mark.js';
import { checkAddress as checkAddressOrNumber } from '../views/borrowed.js';
import { type ForeignMemory, foreignMemory, type MemoryKind } from '../views/storage.js';
import { Allocation } from './allocation.js';
import type { Block } from './block.js';
import { watchOwner } from './collection.js';
import { afterWork } from './freeing.js';

function badAddress(what: string, address: bigint, complaint: string): TypeError {
  const message = `${what} must be ${complaint}, but got 0x${address.toString(16)}`;
  return withCode('ERR_INVALID_ARG_VALUE', new TypeError(message));
}

export function checkAddress(what: string, value: unknown): bigint {
  if (typeof value !== 'bigint') throw wrongType(what, 'a bigint', value);
  return checkAddressOrNumber(what, value);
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
  const room = start === 0n ? size : size - Number(address - start);
  if (byteLength > room) {
    throw outOfRange(`The byte length at ${what}`, `at most the ${room} allocated`, byteLength);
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

export interface Loan {
  readonly address: bigint;
  readonly kind: MemoryKind;
  readonly readonly?: boolean;
  readonly owner?: object | undefined;
  readonly release?: (() => void) | undefined;
}

/** A block that goes back to its lender when our work on it is over. */
export function borrowedBlock(context: Context, { release, ...traits }: Loan): Block {
  return {
    ...traits,
    borrowed: true,
    admits: () => traits.kind !== 'device',
    free(users) {
      // The closure is what keeps the owner until the work is over.
      if (release || traits.owner) afterWork(context, users, () => release?.() ?? traits.owner);
    },
  };
}

/** If this throws, the memory was not taken, and `release` is not called. */
export function adopt(memory: ForeignMemory & Pick<Loan, 'readonly' | 'owner'>): Allocation {
  const { address, byteLength, stream, release, owner, readonly = false } = memory;
  checkAddress('address', address);
  runSync(initialize());
  const found = byteLength > 0 ? locate('address', address, byteLength) : undefined;
  const kind = memory.kind ?? found?.kind ?? 'device';
  const ordinal = memory.ordinal ?? found?.ordinal ?? 0;
  // JavaScript would crash on device memory that passed for the host's.
  if (found?.kind === 'device' && (kind !== 'device' || ordinal !== found.ordinal)) {
    const claimed = kind === 'device' ? `device ${ordinal}'s memory` : `${kind} memory`;
    throw badAddress('address', address, `of ${claimed}, not of device ${found.ordinal}'s`);
  }
  const context = runSync(Gpu.get(ordinal).context());
  context.throwIfLost();
  const ready = stream === undefined ? undefined : new Mark(context, stream as CUstream);
  const block = borrowedBlock(context, { address, kind, readonly, owner, release });
  return new Allocation({ context, block, ready }, byteLength);
}

foreignMemory.adopt = (memory, holder) => {
  const allocation = adopt(memory);
  watchOwner(holder, allocation);
  return allocation;
};
