import { inspect } from 'node:util';
import {
  cuFuncGetAttribute,
  cuFuncSetAttribute,
  type CUfunction,
  CUfunction_attribute as Attribute,
  type CUlaunchConfig,
  cuOccupancyMaxActiveBlocksPerMultiprocessor,
  cuOccupancyMaxActiveClusters,
  cuOccupancyMaxPotentialBlockSize,
  cuOccupancyMaxPotentialClusterSize,
} from '@cuda-ts/bindings/driver';
import type { Stream } from '@cuda-ts/core';
import { checkBoolean, checkInteger, checkMadeBy, checkOptions } from '../common/checks.js';
import { hasCode, notSupported, outOfRange, wrongDevice } from '../common/errors.js';
import { type Kernel, loadKernel } from '../compiler/kernel.js';
import { Context } from '../context/context.js';
import { usableStreamOf } from '../context/cuda-object.js';
import type { Triple } from '../context/properties/readers.js';
import { sizeOf } from '../views/layout.js';
import { clusterAttribute } from './attributes.js';
import { type Dimensions, readExtent } from './config.js';
import { attributesOf, type KernelAttributes } from './kernel-attributes.js';
import { driverShape } from './setup.js';

/** A block, as a launch would give it. */
export interface BlockQuery {
  /** Threads in a block. */
  readonly block: Dimensions;
  /** Bytes of `extern __shared__` memory for each block. */
  readonly sharedMemory?: number | undefined;
}

/** A launch in clusters. */
export interface ClusterQuery extends BlockQuery {
  /** Counts only the multiprocessors that this stream has. */
  readonly stream?: Stream | undefined;
}

/** Options of {@link Occupancy.maxPotentialBlockSize}. */
export interface BlockSizeQuery {
  /** Bytes for each block, or a function that gives them for a number of threads. */
  readonly sharedMemory?: number | ((block: number) => number) | undefined;
  /** The most threads that the kernel was written for. */
  readonly maxBlock?: number | undefined;
}

/** A launch that keeps as many threads on the device as there can be. */
export interface BlockSizeSuggestion {
  /** Threads in a block. */
  readonly block: number;
  /** The fewest blocks that fill the device. */
  readonly minGrid: number;
}

const sharedLimit = 'CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES';
const largeClusters = 'CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED';

/** Sets an attribute only while `ask` runs, so that a query leaves the kernel as it found it. */
function withAttribute<T>(
  target: CUfunction,
  attribute: Attribute,
  value: number,
  ask: () => T,
): T {
  const before = cuFuncGetAttribute(attribute, target);
  if (before === value) return ask();
  cuFuncSetAttribute(target, attribute, value);
  try {
    return ask();
  } finally {
    cuFuncSetAttribute(target, attribute, before);
  }
}

/**
 * How much of one kernel a device can run at once. A count of 0 means that it cannot be launched so.
 * @see docs/devices.md#occupancy
 */
export class Occupancy {
  readonly #kernel: Kernel<readonly unknown[]>;
  readonly #context: Context;
  readonly #attributes: KernelAttributes;
  /** The dynamic shared memory that a launch can ask for. */
  readonly #mostShared: number;

  /** @hidden */
  constructor(kernel: Kernel<readonly unknown[]>, context: Context) {
    checkMadeBy('An Occupancy', 'device.occupancy()', context, Context);
    this.#kernel = kernel;
    this.#context = context;
    this.#attributes = attributesOf(kernel, context);
    this.#mostShared =
      context.gpu.properties.maxSharedMemoryPerBlockOptin - this.#attributes.staticSharedMemory;
  }

  /** The blocks that one multiprocessor holds at once. */
  maxActiveBlocksPerMultiprocessor(query: BlockQuery): number {
    checkOptions('maxActiveBlocksPerMultiprocessor', query, ['block', 'sharedMemory']);
    const { block, bytes, fits } = this.#readBlock(query);
    return this.#ask((target) =>
      fits ? cuOccupancyMaxActiveBlocksPerMultiprocessor(target, sizeOf(block), bytes) : 0,
    );
  }

  /** The size of block with which the most threads run at once. */
  maxPotentialBlockSize(query: BlockSizeQuery = {}): BlockSizeSuggestion {
    checkOptions('maxPotentialBlockSize', query, ['sharedMemory', 'maxBlock']);
    const { maxThreadsPerBlock } = this.#attributes;
    const { warpSize } = this.#context.gpu.properties;
    const { sharedMemory = 0, maxBlock = maxThreadsPerBlock } = query;
    const limit = Math.min(checkInteger('maxBlock', maxBlock, 1), maxThreadsPerBlock);
    const bytesFor = (block: number): number =>
      typeof sharedMemory === 'function'
        ? checkInteger(`sharedMemory(${block})`, sharedMemory(block))
        : checkInteger('sharedMemory', sharedMemory);
    // Asked beforehand, so that none of the user's code runs inside the driver.
    const byWarps = Array.from({ length: Math.ceil(limit / warpSize) }, (_, i) =>
      bytesFor(Math.min((i + 1) * warpSize, limit)),
    );
    const tooMuch = this.#mostShared + 1;
    const lookUp = (block: number): number =>
      Math.min(byWarps[Math.ceil(block / warpSize) - 1] ?? tooMuch, tooMuch);
    const { blockSize, minGridSize } = this.#ask((target) =>
      cuOccupancyMaxPotentialBlockSize(target, lookUp, 0, limit),
    );
    if (blockSize > 0) return { block: blockSize, minGrid: minGridSize };
    const expected = `at most ${this.#mostShared} for some size of block`;
    throw outOfRange('sharedMemory', expected, Math.min(...byWarps));
  }

  /** The most `sharedMemory` with which a multiprocessor still holds that many blocks. */
  availableSharedMemory(query: {
    /** Threads in a block. */
    readonly block: Dimensions;
    /** The blocks that are to run at once on each. */
    readonly blocksPerMultiprocessor: number;
  }): number {
    checkOptions('availableSharedMemory', query, ['block', 'blocksPerMultiprocessor']);
    const { block } = this.#readBlock({ block: query.block });
    const threads = sizeOf(block);
    checkInteger(
      'The number of threads in a block',
      threads,
      1,
      this.#attributes.maxThreadsPerBlock,
    );
    const most = this.maxActiveBlocksPerMultiprocessor({ block });
    const blocks = checkInteger('blocksPerMultiprocessor', query.blocksPerMultiprocessor, 1, most);
    return this.#ask((target) => {
      const holds = (bytes: number): boolean =>
        cuOccupancyMaxActiveBlocksPerMultiprocessor(target, threads, bytes) >= blocks;
      // The driver's own answer leaves out what it reserves for each block, and so does not fit.
      let [fitting, beyond] = [0, this.#mostShared + 1];
      while (beyond - fitting > 1) {
        const middle = Math.floor((fitting + beyond) / 2);
        if (holds(middle)) fitting = middle;
        else beyond = middle;
      }
      return fitting;
    });
  }

  /** The most blocks in a cluster. For a kernel with `__cluster_dims__`, that many or 0. */
  maxPotentialClusterSize(
    query: ClusterQuery & {
      /** Counts sizes that this device can run, though others cannot. */
      readonly nonPortable?: boolean | undefined;
    },
  ): number {
    const known = ['block', 'sharedMemory', 'stream', 'nonPortable'];
    checkOptions('maxPotentialClusterSize', query, known);
    const nonPortable = checkBoolean('nonPortable', query.nonPortable ?? false);
    const { requiredCluster: required } = this.#attributes;
    const grid = required ?? [1, 1, 1];
    const most = this.#askOfClusters(query, grid, nonPortable, cuOccupancyMaxPotentialClusterSize);
    // The driver's answer takes no notice of `__cluster_dims__`.
    if (!required) return most;
    return sizeOf(required) <= most ? sizeOf(required) : 0;
  }

  /** The clusters that the device holds at once. */
  maxActiveClusters(
    query: ClusterQuery & {
      /** Blocks in a cluster. By default, the kernel's `__cluster_dims__`. */
      readonly cluster?: Dimensions | undefined;
    },
  ): number {
    checkOptions('maxActiveClusters', query, ['block', 'sharedMemory', 'stream', 'cluster']);
    const { requiredCluster } = this.#attributes;
    const { cluster: given = requiredCluster } = query;
    const cluster = readExtent('cluster', given, 1, this.#context.gpu.properties.maxGridDim);
    const attrs = [clusterAttribute(cluster)];
    return this.#askOfClusters(query, cluster, true, (target, config) =>
      cuOccupancyMaxActiveClusters(target, { ...config, attrs }),
    );
  }

  /** @internal */
  [inspect.custom](): string {
    return `Occupancy (${this.#kernel.name} on device ${this.#context.gpu.ordinal})`;
  }

  #readBlock(query: BlockQuery): { block: Triple; bytes: number; fits: boolean } {
    const block = readExtent('block', query.block, 1, this.#context.gpu.properties.maxBlockDim);
    const bytes = checkInteger('sharedMemory', query.sharedMemory ?? 0);
    const fits = bytes <= this.#mostShared && sizeOf(block) <= this.#attributes.maxThreadsPerBlock;
    return { block, bytes, fits };
  }

  /** With all the shared memory allowed, as it would be to a launch that asked for it. */
  #ask<T>(question: (target: CUfunction) => T): T {
    const target = loadKernel(this.#kernel, this.#context).function;
    return this.#context.run(() =>
      withAttribute(target, Attribute[sharedLimit], this.#mostShared, () => question(target)),
    );
  }

  #askOfClusters(
    query: ClusterQuery,
    cluster: Triple,
    nonPortable: boolean,
    question: (target: CUfunction, config: CUlaunchConfig.Init) => number,
  ): number {
    const { gpu } = this.#context;
    const { block, bytes: sharedMemory, fits } = this.#readBlock(query);
    const { stream } = query;
    const on = stream === undefined ? undefined : usableStreamOf(stream);
    if (on && on.context.gpu !== gpu) throw wrongDevice('stream', on.context.gpu, gpu, 'kernel');
    if (!gpu.attribute('CLUSTER_LAUNCH')) {
      throw notSupported(`Device ${gpu.ordinal} (${gpu.arch}) has no clusters`);
    }
    // The driver multiplies a cluster's extents in 32 bits.
    if (!fits || sizeOf(cluster) >= 2 ** 31) return this.#ask(() => 0);
    const config = {
      ...driverShape(cluster, block, sharedMemory),
      hStream: on?.handle ?? null,
    };
    try {
      return this.#ask((target) =>
        withAttribute(target, Attribute[largeClusters], Number(nonPortable), () =>
          question(target, config),
        ),
      );
    } catch (error) {
      if (hasCode(error, 'CUDA_ERROR_INVALID_CLUSTER_SIZE')) return 0;
      throw error;
    }
  }
}
