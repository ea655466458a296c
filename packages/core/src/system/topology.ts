// How two GPUs are joined.
import * as nvml from '@cuda-ts/bindings/nvml';
import { checkKeyOf } from '../common/checks.js';
import type { Steps } from '../common/steps.js';
import { type Identity, identify } from './lookup.js';
import type { NvmlDevice } from './nvml-device.js';
import { collect, mapValues, nameOf } from './values.js';

/** What two GPUs have in common, from the nearest to the farthest. */
export type TopologyLevel =
  'board' | 'pcieSwitch' | 'pcieSwitches' | 'hostBridge' | 'numaNode' | 'system';

/** Whether one GPU can reach another's memory in some way, or why not. */
export type PeerStatus =
  | 'ok'
  | 'chipsetUnsupported'
  | 'gpuUnsupported'
  | 'topologyUnsupported'
  | 'disabled'
  | 'unsupported';

/** The way from one GPU to another. */
export interface Topology {
  /** The nearest thing that both are attached to. */
  readonly commonAncestor?: TopologyLevel;
  /** For each kind of peer-to-peer access. */
  readonly peerAccess?: Partial<
    Record<'read' | 'write' | 'atomics' | 'nvlink' | 'pcie', PeerStatus>
  >;
}

const { nvmlGpuTopologyLevel_t: level, nvmlGpuP2PStatus_t: status } = nvml;
const { nvmlGpuP2PCapsIndex_t: capability } = nvml;

const levels: Record<TopologyLevel, nvml.nvmlGpuTopologyLevel_t> = {
  board: level.NVML_TOPOLOGY_INTERNAL,
  pcieSwitch: level.NVML_TOPOLOGY_SINGLE,
  pcieSwitches: level.NVML_TOPOLOGY_MULTIPLE,
  hostBridge: level.NVML_TOPOLOGY_HOSTBRIDGE,
  numaNode: level.NVML_TOPOLOGY_NODE,
  system: level.NVML_TOPOLOGY_SYSTEM,
};

const statuses: Record<PeerStatus, number> = {
  ok: status.NVML_P2P_STATUS_OK,
  chipsetUnsupported: status.NVML_P2P_STATUS_CHIPSET_NOT_SUPPORTED,
  gpuUnsupported: status.NVML_P2P_STATUS_GPU_NOT_SUPPORTED,
  topologyUnsupported: status.NVML_P2P_STATUS_IOH_TOPOLOGY_NOT_SUPPORTED,
  disabled: status.NVML_P2P_STATUS_DISABLED_BY_REGKEY,
  unsupported: status.NVML_P2P_STATUS_NOT_SUPPORTED,
};

const accesses = {
  read: capability.NVML_P2P_CAPS_INDEX_READ,
  write: capability.NVML_P2P_CAPS_INDEX_WRITE,
  atomics: capability.NVML_P2P_CAPS_INDEX_ATOMICS,
  nvlink: capability.NVML_P2P_CAPS_INDEX_NVLINK,
  pcie: capability.NVML_P2P_CAPS_INDEX_PCI,
};

export function* readTopology(from: NvmlDevice, to: NvmlDevice): Steps<Topology> {
  const gpu = to.isMig ? from.optional : from;
  const ancestor = yield* gpu.query(nvml.nvmlDeviceGetTopologyCommonAncestor, to.handle);
  return {
    commonAncestor: nameOf(levels, ancestor),
    peerAccess: yield* mapValues(accesses, function* (access) {
      return nameOf(statuses, yield* gpu.query(nvml.nvmlDeviceGetP2PStatus, to.handle, access));
    }),
  };
}

export function* findNearest(gpu: NvmlDevice, within: unknown): Steps<Identity[] | undefined> {
  const farthest = levels[checkKeyOf('level', within, levels)];
  const handles = yield* gpu.query(nvml.nvmlDeviceGetTopologyNearestGpus, farthest);
  return handles && (yield* collect(handles, identify));
}
