import {
  CUmemAccess_flags,
  type CUmemLocation,
  CUmemLocationType,
  cuDeviceCanAccessPeer,
} from '@cuda-ts/bindings/driver';
import { notSupported } from '../common/errors.js';
import type { Gpu } from '../context/gpu.js';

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

export function checkPeers(owner: Gpu, peers: readonly Gpu[]): void {
  for (const { ordinal } of peers) {
    if (ordinal === owner.ordinal || cuDeviceCanAccessPeer(ordinal, owner.ordinal)) continue;
    throw notSupported(`Device ${ordinal} has no way to reach device ${owner.ordinal}'s memory`);
  }
}
