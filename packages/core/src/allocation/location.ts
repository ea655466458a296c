import {
  cuDeviceCanAccessPeer,
  CUmemAccess_flags,
  type CUmemAccessDesc,
  type CUmemLocation,
  CUmemLocationType,
} from '@cuda-ts/bindings/driver';
import type { Device } from '@cuda-ts/core';
import { checkInteger, checkOptions, isRecord } from '../common/checks.js';
import { notSupported, wrongType } from '../common/errors.js';
import { findGpu, type Gpu } from '../context/gpu.js';

/** One NUMA node of the host. */
export interface NumaNode {
  /** Its number, or `'current'` for the one that the calling thread runs on. */
  readonly numaNode: number | 'current';
}

/** A place where managed memory can be. */
export type MemoryLocation = Device | 'host' | NumaNode;

export const nowhere: CUmemLocation = { type: CUmemLocationType.CU_MEM_LOCATION_TYPE_NONE, id: 0 };
export const onHost: CUmemLocation = { type: CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST, id: 0 };

export function onDevice({ ordinal }: Gpu): CUmemLocation {
  return { type: CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, id: ordinal };
}

export function onNumaNode(node: number | 'current'): CUmemLocation {
  return node === 'current'
    ? { type: CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, id: 0 }
    : { type: CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA, id: node };
}

/** A machine without NUMA reports -1, and has its memory on node 0. */
export function nearestNumaNode(gpu: Gpu): number {
  return Math.max(gpu.attribute('HOST_NUMA_ID'), 0);
}

export const accessFlags = {
  none: CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_NONE,
  read: CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READ,
  readWrite: CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
};

export function accessFor(gpu: Gpu, access: keyof typeof accessFlags): CUmemAccessDesc {
  return { location: onDevice(gpu), flags: accessFlags[access] };
}

export function checkPeers(owner: Gpu, peers: readonly Gpu[]): void {
  for (const { ordinal } of peers) {
    if (ordinal === owner.ordinal || cuDeviceCanAccessPeer(ordinal, owner.ordinal)) continue;
    throw notSupported(`Device ${ordinal} has no way to reach device ${owner.ordinal}'s memory`);
  }
}

export function checkNumaNode(what: string, node: unknown): number {
  return checkInteger(what, node, 0, 2 ** 31 - 1);
}

export function locationOf(what: string, value: unknown): CUmemLocation {
  if (value === 'host') return onHost;
  const gpu = findGpu(value);
  if (gpu) return onDevice(gpu);
  if (!isRecord(value) || !('numaNode' in value)) {
    throw wrongType(what, "a Device, 'host' or { numaNode }", value);
  }
  checkOptions(what, value, ['numaNode']);
  const { numaNode } = value;
  return onNumaNode(
    numaNode === 'current' ? numaNode : checkNumaNode(`${what}.numaNode`, numaNode),
  );
}
