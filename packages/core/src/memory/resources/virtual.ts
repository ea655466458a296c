import {
  CUmemAllocationGranularity_flags as Granularity,
  CUmemAllocationType,
  cuMemGetAllocationGranularity,
} from '@cuda-ts/bindings/driver';
import type { Device } from '@cuda-ts/core';
import { Allocation } from '../../allocation/allocation.js';
import {
  checkNumaNode,
  checkPeers,
  nearestNumaNode,
  onDevice,
  onNumaNode,
} from '../../allocation/location.js';
import {
  checkArray,
  checkBigAddress,
  checkBoolean,
  checkInteger,
  checkOneOf,
  checkOptions,
  checkPowerOf2,
  checkString,
} from '../../common/checks.js';
import { notSupported, wrongValue } from '../../common/errors.js';
import { requireLinux } from '../../common/platform/index.js';
import { contextOf } from '../../context/context.js';
import { requireDriver } from '../../context/driver-release.js';
import { type Gpu, gpuOf } from '../../context/gpu.js';
import { operandOf } from '../../work/operand.js';
import { CudaBuffer } from '../buffer.js';
import { fromBase64 } from '../sharing/descriptor.js';
import { notShareable } from '../sharing/errors.js';
import {
  importChunks,
  virtualAllocator,
  VirtualBlock,
  type VirtualPlan,
} from '../virtual/allocator.js';
import { handleTypes, type SharedChunk } from '../virtual/chunk.js';
import { MemoryResource } from './resource.js';

/** Options of {@link VirtualMemoryResource}. */
export interface VirtualOptions {
  /** Where the physical memory lies: by default, on the device. On the host it is pinned. */
  readonly location?: 'device' | 'host' | undefined;
  /** With `location: 'host'`. By default, the node that is nearest the device. */
  readonly numaNode?: number | undefined;
  /** How other processes get it. By default `'fd'` for device memory that allows it, or `'none'`. */
  readonly handleType?: 'fd' | 'fabric' | 'none' | undefined;
  /** Which of the driver's units physical memory is taken in. By default, `'recommended'`. */
  readonly granularity?: 'minimum' | 'recommended' | undefined;
  /** Bytes of address space in which each buffer can grow without a new address. */
  readonly reserve?: number | undefined;
  /** Where a buffer should start, if that is free. */
  readonly addressHint?: bigint | undefined;
  /** A power of 2 that divides a buffer's address. */
  readonly alignment?: number | undefined;
  /** Whether a network card may reach it. */
  readonly gpuDirectRdma?: boolean | undefined;
  /** What the device itself may do. By default, `'readWrite'`. */
  readonly access?: 'read' | 'readWrite' | undefined;
  /** The other devices whose streams can use it. */
  readonly peers?: readonly Device[] | undefined;
  /** What those may do. By default, `'readWrite'`. */
  readonly peerAccess?: 'read' | 'readWrite' | undefined;
}

const optionNames = (
  'location numaNode handleType granularity reserve addressHint alignment gpuDirectRdma ' +
  'access peers peerAccess'
).split(' ');

const needs = {
  'virtual memory': 'VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED',
  "handleType: 'fd'": 'HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED',
  "handleType: 'fabric'": 'HANDLE_TYPE_FABRIC_SUPPORTED',
  gpuDirectRdma: 'GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED',
} as const;

function demand(gpu: Gpu, feature: keyof typeof needs): void {
  if (gpu.attribute(needs[feature])) return;
  throw notSupported(`Device ${gpu.ordinal} does not support ${feature}`);
}

function planOf(device: Device, options: VirtualOptions): VirtualPlan {
  checkOptions('VirtualMemoryResource', options, optionNames);
  const { location = 'device', numaNode, reserve, addressHint, alignment } = options;
  const { granularity = 'recommended', gpuDirectRdma = false, peers: devices = [] } = options;
  const { access = 'readWrite', peerAccess = 'readWrite' } = options;
  const onHost = checkOneOf('location', location, ['device', 'host']) === 'host';
  checkOneOf('granularity', granularity, ['minimum', 'recommended']);
  checkOneOf('access', access, ['read', 'readWrite']);
  checkOneOf('peerAccess', peerAccess, ['read', 'readWrite']);
  if (numaNode !== undefined) checkNumaNode('numaNode', numaNode);
  if (numaNode !== undefined && !onHost)
    throw wrongValue('location', "'host' for a numaNode", location);
  if (reserve !== undefined) checkInteger('reserve', reserve, 0, 2 ** 47);
  if (addressHint !== undefined) checkBigAddress('addressHint', addressHint);
  if (alignment !== undefined) checkPowerOf2('alignment', alignment);
  const context = contextOf(device);
  const { gpu } = context;
  const peers = [...new Set(checkArray('peers', devices, gpuOf))].filter((peer) => peer !== gpu);
  if (!onHost) checkPeers(gpu, peers);
  demand(gpu, 'virtual memory');
  if (onHost) requireDriver('12.2', "location: 'host'");
  const usual = !onHost && gpu.attribute(needs["handleType: 'fd'"]) ? 'fd' : 'none';
  const choices = ['fd', 'fabric', 'none'] as const;
  const handleType = checkOneOf('handleType', options.handleType ?? usual, choices);
  if (handleType !== 'none') requireLinux(`handleType: '${handleType}'`);
  if (handleType === 'fabric') requireDriver('12.3', "handleType: 'fabric'");
  if (handleType !== 'none') demand(gpu, `handleType: '${handleType}'`);
  if (checkBoolean('gpuDirectRdma', gpuDirectRdma)) demand(gpu, 'gpuDirectRdma');
  const properties = {
    type: CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED,
    requestedHandleTypes: handleTypes[handleType],
    location: onHost ? onNumaNode(numaNode ?? nearestNumaNode(gpu)) : onDevice(gpu),
    allocFlags: { gpuDirectRDMACapable: Number(gpuDirectRdma) },
  };
  const unit =
    granularity === 'minimum'
      ? Granularity.CU_MEM_ALLOC_GRANULARITY_MINIMUM
      : Granularity.CU_MEM_ALLOC_GRANULARITY_RECOMMENDED;
  const placing = { reserve, addressHint, alignment };
  const bytes = context.run(() => cuMemGetAllocationGranularity(properties, unit));
  return {
    context,
    properties,
    handleType,
    granularity: bytes,
    access,
    peers,
    peerAccess,
    ...placing,
  };
}

function checkChunk(what: string, chunk: unknown): SharedChunk {
  checkOptions(what, chunk, ['byteLength', 'fd', 'fabric']);
  const { byteLength: claimed, fd, fabric } = chunk as Record<string, unknown>;
  const byteLength = checkInteger(`${what}.byteLength`, claimed, 1, 2 ** 47);
  if (fabric === undefined)
    return { byteLength, fd: checkInteger(`${what}.fd`, fd, 0, 2 ** 31 - 1) };
  const text = checkString(`${what}.fabric`, fabric);
  if (fd === undefined && fromBase64(text).length === 64) return { byteLength, fabric: text };
  throw wrongValue(`${what}.fabric`, '64 bytes in base64, with no fd beside it', text);
}

/**
 * Memory that is mapped piece by piece, so that {@link Stream.grow} can extend it without a copy.
 * @see docs/memory.md#virtual-memory
 */
export class VirtualMemoryResource extends MemoryResource {
  readonly #plan: VirtualPlan;

  /** It holds nothing itself: each buffer has its own addresses and its own memory. */
  constructor(device: Device, options: VirtualOptions = {}) {
    const plan = planOf(device, options);
    super(device, virtualAllocator(plan));
    this.#plan = plan;
  }

  /** The physical memory under a buffer is a multiple of this many bytes. */
  get granularity(): number {
    return this.#plan.granularity;
  }

  /** The handles of a buffer's memory, to pass on by your own means. They last as long as it does. */
  static chunksOf(buffer: CudaBuffer): SharedChunk[] {
    const { block, byteLength, context } = operandOf('buffer', buffer).allocation;
    const chunks = block instanceof VirtualBlock && context.run(() => block.share(byteLength));
    if (chunks) return chunks;
    throw notShareable('Only virtual memory that was allocated here with a handleType has chunks');
  }

  /** Maps chunks end to end, with this resource's access. Their descriptors stay yours to close. */
  import(chunks: readonly SharedChunk[]): CudaBuffer {
    const checked = checkArray('chunks', chunks, checkChunk);
    if (checked.length === 0) throw wrongValue('chunks', 'at least one chunk', chunks);
    requireLinux('Importing chunks');
    this.checkOpen();
    const { context } = this.#plan;
    const block = context.run(() => importChunks(this.#plan, checked));
    return new CudaBuffer(new Allocation({ context, block }, block.reservation.mapped));
  }
}
