// Where the pages of managed memory should be.
import {
  CUmem_advise as Advice,
  CUmem_range_attribute as Attribute,
  cuMemAdvise,
  cuMemDiscardAndPrefetchBatchAsync,
  cuMemDiscardBatchAsync,
  type CUmemLocation,
  cuMemPrefetchAsync,
  cuMemPrefetchBatchAsync,
  cuMemRangeGetAttribute,
  cuMemRangeGetAttributes,
  CU_DEVICE_CPU,
  CU_DEVICE_INVALID,
} from '@cuda-ts/bindings/driver';
import { checkArray } from '../common/checks.js';
import { hasCode, notSupported, withAdvice, wrongValue } from '../common/errors.js';
import { Gpu } from '../context/gpu.js';
import type { Queue } from '../context/queue.js';
import { nowhere, onDevice, onHost } from './location.js';
import { checkWritable, contiguousOperandOf, type Operand } from './operand.js';

export interface RawAdvice {
  readonly readMostly?: boolean | undefined;
  readonly preferredLocation?: CUmemLocation | undefined;
  readonly accessedBy?: readonly CUmemLocation[] | undefined;
}

function managedOperandOf(what: string, value: unknown): Operand {
  const operand = contiguousOperandOf(what, value);
  if (operand.allocation.kind !== 'managed') throw wrongValue(what, 'managed memory', value);
  return operand;
}

function accessors({ region }: Operand): CUmemLocation[] {
  const key = Attribute.CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY;
  return cuMemRangeGetAttribute(key, region.address, region.byteLength)
    .filter((id) => id !== CU_DEVICE_INVALID)
    .map((id) => (id === CU_DEVICE_CPU ? onHost : onDevice(Gpu.get(id))));
}

export function advise(memory: unknown, advice: RawAdvice): void {
  const operand = managedOperandOf('memory', memory);
  const { address, byteLength } = operand.region;
  const { readMostly, preferredLocation, accessedBy } = advice;
  const give = (which: Advice, location = onHost): void => {
    try {
      cuMemAdvise(address, byteLength, which, location);
    } catch (error) {
      if (!hasCode(error, 'CUDA_ERROR_NOT_SUPPORTED')) throw error;
      throw withAdvice(error, 'Managed memory from a pool does not take all advice.');
    }
  };
  if (byteLength === 0) return;
  operand.allocation.context.run(() => {
    if (readMostly === true) give(Advice.CU_MEM_ADVISE_SET_READ_MOSTLY);
    if (readMostly === false) give(Advice.CU_MEM_ADVISE_UNSET_READ_MOSTLY);
    if (preferredLocation === nowhere) give(Advice.CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION);
    else if (preferredLocation)
      give(Advice.CU_MEM_ADVISE_SET_PREFERRED_LOCATION, preferredLocation);
    if (!accessedBy) return;
    for (const old of accessors(operand)) give(Advice.CU_MEM_ADVISE_UNSET_ACCESSED_BY, old);
    for (const location of accessedBy) give(Advice.CU_MEM_ADVISE_SET_ACCESSED_BY, location);
  });
}

export interface RawPlacement {
  readonly readMostly: boolean;
  readonly preferredLocation: CUmemLocation;
  readonly accessedBy: readonly CUmemLocation[];
  readonly lastPrefetchLocation: CUmemLocation;
}

export function placementOf(memory: unknown): RawPlacement {
  const operand = managedOperandOf('memory', memory);
  const { address, byteLength } = operand.region;
  if (byteLength === 0) throw wrongValue('memory', 'at least one byte long', memory);
  return operand.allocation.context.run(() => {
    const [readMostly, preferredType, preferredId, lastType, lastId] = cuMemRangeGetAttributes(
      [
        Attribute.CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY,
        Attribute.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE,
        Attribute.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID,
        Attribute.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE,
        Attribute.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID,
      ],
      address,
      byteLength,
    );
    return {
      readMostly: readMostly !== 0,
      preferredLocation: { type: preferredType, id: preferredId },
      accessedBy: accessors(operand),
      lastPrefetchLocation: { type: lastType, id: lastId },
    };
  });
}

/** One location for all the pieces of a batch, or one for each. */
export type Destinations = CUmemLocation | CUmemLocation[];

interface Batch {
  readonly addresses: bigint[];
  readonly sizes: number[];
  readonly locations: CUmemLocation[];
}

/** Checks every piece before any is used, and leaves out the empty ones, which the driver refuses. */
function batchOf(queue: Queue, memory: unknown, to: Destinations, writes: boolean): Batch {
  const operands = Array.isArray(memory)
    ? checkArray('memory', memory, managedOperandOf)
    : [managedOperandOf('memory', memory)];
  if (Array.isArray(to) && to.length !== operands.length) {
    const expected = `${operands.length}, one for each piece of memory`;
    throw wrongValue('The number of locations', expected, to.length);
  }
  if (writes) operands.forEach(checkWritable);
  queue.checkUsable();
  const batch: Batch = { addresses: [], sizes: [], locations: [] };
  for (const [i, { what, region, allocation }] of operands.entries()) {
    queue.use(allocation, what);
    if (region.byteLength === 0) continue;
    batch.addresses.push(region.address);
    batch.sizes.push(region.byteLength);
    batch.locations.push(Array.isArray(to) ? (to[i] as CUmemLocation) : to);
  }
  return batch;
}

export function prefetch(queue: Queue, memory: unknown, to: Destinations): void {
  const { addresses, sizes, locations } = batchOf(queue, memory, to, false);
  const { context, handle } = queue;
  context.run(() => {
    if (addresses.length > 1) {
      try {
        return cuMemPrefetchBatchAsync(addresses, sizes, locations, [...sizes.keys()], 0, handle);
      } catch (error) {
        if (!hasCode(error, 'ERR_CUDA_FUNCTION_NOT_FOUND')) throw error;
      }
    }
    for (const [i, address] of addresses.entries()) {
      cuMemPrefetchAsync(address, sizes[i] as number, locations[i] as CUmemLocation, 0, handle);
    }
  });
}

export function discard(queue: Queue, memory: unknown, to: Destinations | undefined): void {
  const { addresses, sizes, locations } = batchOf(queue, memory, to ?? nowhere, true);
  const { context, handle } = queue;
  if (addresses.length === 0) return;
  try {
    context.run(() =>
      to
        ? cuMemDiscardAndPrefetchBatchAsync(
            addresses,
            sizes,
            locations,
            [...sizes.keys()],
            0,
            handle,
          )
        : cuMemDiscardBatchAsync(addresses, sizes, 0, handle),
    );
  } catch (error) {
    if (!hasCode(error, 'ERR_CUDA_FUNCTION_NOT_FOUND')) throw error;
    throw notSupported('discard() needs a driver for CUDA 13', error);
  }
}
