import { unknownOption } from '../common/checks.js';
import { outOfRange, wrongType } from '../common/errors.js';
import type { Triple } from '../context/properties/readers.js';
import type { Memory } from '../views/region.js';

/** Sizes along x, and optionally y and z, which are otherwise 1. */
export type Dimensions = number | readonly number[];

/** How the L2 cache treats one range of memory while a kernel runs. */
export interface AccessPolicy {
  /** A contiguous buffer or view. */
  readonly memory: Memory;
  /** The share of its lines that get `hit`, from 0 to 1, which is the default. The rest get `miss`. */
  readonly hitRatio?: number | undefined;
  /** By default `'persisting'`. */
  readonly hit?: 'normal' | 'streaming' | 'persisting' | undefined;
  /** By default `'streaming'`. */
  readonly miss?: 'normal' | 'streaming' | undefined;
}

/** An {@link Event} that was made with `{ timing: false }`. */
export interface UntimedEvent {
  /** It must be false. */
  readonly timing: boolean;
}

/** The shape of a launch, and its attributes. */
export interface LaunchConfig {
  /** Blocks in the grid. A grid of 0 does nothing. */
  readonly grid: Dimensions;
  /** Threads in a block. */
  readonly block: Dimensions;
  /** Bytes of `extern __shared__` memory for each block. The kernel's limit is raised as needed. */
  readonly sharedMemory?: number | undefined;
  /** Blocks in a cluster, which must divide `grid` along each axis. Compute capability 9.0. */
  readonly cluster?: Dimensions | undefined;
  /** A multiple of `cluster` that the GPU uses where it has room. Compute capability 10.0. */
  readonly preferredCluster?: Dimensions | undefined;
  /** How the blocks of a cluster are placed. */
  readonly clusterSchedulingPolicy?: 'spread' | 'loadBalancing' | undefined;
  /** All blocks run at once, and so can wait for each other in `this_grid().sync()`. */
  readonly cooperative?: boolean | undefined;
  /**
   * It may start once the kernel before it has called `cudaTriggerProgrammaticLaunchCompletion()`.
   * It must call `cudaGridDependencySynchronize()` before it reads that kernel's results.
   */
  readonly programmaticStreamSerialization?: boolean | undefined;
  /** Is recorded when every block has called `cudaTriggerProgrammaticLaunchCompletion()`. */
  readonly programmaticEvent?: UntimedEvent | undefined;
  /** Is recorded when every block has started. */
  readonly launchCompletionEvent?: UntimedEvent | undefined;
  /** In place of the stream's. A lower number is more urgent. */
  readonly priority?: number | undefined;
  /** Fences in one domain do not wait for the writes of the other. */
  readonly memorySyncDomain?: 'default' | 'remote' | undefined;
  /** The percentage of the L1 cache that it would rather have as shared memory. */
  readonly sharedMemoryCarveout?: number | undefined;
  /** Keeps a range of memory in the L2 cache, or out of it. */
  readonly accessPolicy?: AccessPolicy | undefined;
}

const launchKeys: readonly string[] = [
  'grid',
  'block',
  'sharedMemory',
  'cluster',
  'preferredCluster',
  'clusterSchedulingPolicy',
  'cooperative',
  'programmaticStreamSerialization',
  'programmaticEvent',
  'launchCompletionEvent',
  'priority',
  'memorySyncDomain',
  'sharedMemoryCarveout',
  'accessPolicy',
] satisfies (keyof LaunchConfig)[];

function badSize(what: string, size: unknown, lowest: number, most: number): Error {
  if (typeof size !== 'number') return wrongType(what, 'a number', size);
  const advice = size % 1 > 0 ? 'Round up with Math.ceil()' : undefined;
  return outOfRange(
    what,
    `an integer from ${lowest} to this device's limit, ${most}`,
    size,
    advice,
  );
}

function checkSize(what: string, size: unknown, lowest: number, most: number): number {
  if (typeof size === 'number' && Number.isInteger(size) && size >= lowest && size <= most) {
    return size;
  }
  throw badSize(what, size, lowest, most);
}

export function readExtent(what: string, value: unknown, lowest: number, most: Triple): Triple {
  if (typeof value === 'number') return [checkSize(what, value, lowest, most[0]), 1, 1];
  if (!Array.isArray(value) || value.length < 1 || value.length > 3) {
    throw wrongType(what, 'a number or an array of 1 to 3', value);
  }
  return [
    checkSize(what, value[0], lowest, most[0]),
    value.length > 1 ? checkSize(what, value[1], lowest, most[1]) : 1,
    value.length > 2 ? checkSize(what, value[2], lowest, most[2]) : 1,
  ];
}

/** Whether the key is one of those that are no attribute. */
export function isSizeKey(key: string): boolean {
  return key === 'grid' || key === 'block' || key === 'sharedMemory';
}

/** Returns whether it is sure to have no attributes. */
export function checkKeys(config: LaunchConfig): boolean {
  if (typeof config !== 'object' || config === null) {
    throw wrongType(
      'The launch configuration',
      'an object such as { grid: 1, block: 256 }',
      config,
    );
  }
  // The getters of a class are not enumerable.
  let isPlain = config.constructor === Object;
  for (const key in config) {
    if (isSizeKey(key)) continue;
    if (!launchKeys.includes(key)) throw unknownOption('launch', key, launchKeys);
    isPlain = false;
  }
  return isPlain;
}

/** So that what the user does to their object later changes nothing. It has no undefined values. */
export function copyConfig(config: LaunchConfig): Partial<LaunchConfig> {
  const copy: Record<string, unknown> = {};
  for (const key of launchKeys) {
    const value: unknown = config[key as keyof LaunchConfig];
    if (value === undefined) continue;
    // A dimension has at most three axes, and a fourth is enough for it to be refused.
    copy[key] = Array.isArray(value) ? Object.freeze(value.slice(0, 4)) : value;
  }
  return copy;
}

function isSameExtent(copy: Dimensions | undefined, given: Dimensions | undefined): boolean {
  if (typeof copy !== 'object') return copy === given;
  if (!Array.isArray(given) || given.length !== copy.length) return false;
  return given[0] === copy[0] && given[1] === copy[1] && given[2] === copy[2];
}

/** Key by key, which V8 does many times faster than a loop over their names. */
export function hasSameAttributes(copy: LaunchConfig, given: LaunchConfig): boolean {
  return (
    isSameExtent(copy.cluster, given.cluster) &&
    isSameExtent(copy.preferredCluster, given.preferredCluster) &&
    copy.clusterSchedulingPolicy === given.clusterSchedulingPolicy &&
    copy.cooperative === given.cooperative &&
    copy.programmaticStreamSerialization === given.programmaticStreamSerialization &&
    copy.programmaticEvent === given.programmaticEvent &&
    copy.launchCompletionEvent === given.launchCompletionEvent &&
    copy.priority === given.priority &&
    copy.memorySyncDomain === given.memorySyncDomain &&
    copy.sharedMemoryCarveout === given.sharedMemoryCarveout &&
    copy.accessPolicy === given.accessPolicy
  );
}
