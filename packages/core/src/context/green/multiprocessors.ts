import { inspect } from 'node:util';
import {
  type CUdevResource,
  CUdevResourceType,
  CUdevSmResourceGroup_flags,
} from '@cuda-ts/bindings/driver';
import { checkBoolean } from '../../common/checks.js';
import { closedError, invalidState, notSupported, wrongType } from '../../common/errors.js';
import type { Partition } from '../driver-stream.js';
import { Gpu, isTooNew } from '../gpu.js';
import { devResourceOf } from './partition.js';
import {
  countOf,
  type EvenSplitOptions,
  type Pieces,
  planEvenSplit,
  readGroups,
  splitExactly,
  type SplitOptions,
} from './splitting.js';

/** What a set is to the driver. */
export interface Selection {
  readonly gpu: Gpu;
  readonly resources: readonly CUdevResource[];
  /** The green context that they were read from, which the driver's records may point into. */
  readonly partition: Partition | undefined;
  /** The object whose collection would release that. */
  readonly owner: object | undefined;
  /** The same for the sets that one split gave. */
  readonly split: object | undefined;
}

/** What a split gives: sets, or after a dry run their sizes. */
export interface Split<Part = MultiprocessorSet> {
  /** In the order in which they were asked for. No two have a multiprocessor in common. */
  readonly groups: Part[];
  /** Those that are in no group, perhaps none. They need not lie together. */
  readonly remainder: Part;
}

export function checkStillThere({ partition }: Selection): void {
  if (partition?.released) throw closedError('The green context that the multiprocessors are of');
}

/**
 * Some of a device's multiprocessors. It only describes them, and so has nothing to close.
 * @see docs/devices.md#green-contexts
 */
export class MultiprocessorSet {
  /** How many there are. */
  readonly count: number;
  /** The smallest group that a split gives by default. Undefined before CUDA 13. */
  readonly minPartitionSize: number | undefined;
  /** They come in runs of this many that lie together. Undefined before CUDA 13. */
  readonly coscheduledAlignment: number | undefined;
  /** Whether the split that made it had `backfill`. */
  readonly backfill: boolean;
  readonly #selection: Selection;

  /** @internal */
  static selectionOf(this: void, what: string, value: unknown): Selection {
    if (typeof value === 'object' && value !== null && #selection in value) return value.#selection;
    throw wrongType(what, 'a MultiprocessorSet, such as a group from split()', value);
  }

  /** @hidden */
  constructor(selection: Selection) {
    if (!(selection?.gpu instanceof Gpu)) {
      throw wrongType('A MultiprocessorSet', 'from device.multiprocessors', selection);
    }
    const sm = selection.resources[0]?.sm;
    this.#selection = selection;
    this.count = countOf(selection.resources);
    this.minPartitionSize = sm?.minSmPartitionSize || undefined;
    this.coscheduledAlignment = sm?.smCoscheduledAlignment || undefined;
    this.backfill =
      ((sm?.flags ?? 0) & CUdevSmResourceGroup_flags.CU_DEV_SM_RESOURCE_GROUP_BACKFILL) !== 0;
    Object.freeze(this);
  }

  /** Tells the sizes that a split would give. */
  split(options: SplitOptions & { readonly dryRun: true }): Split<number>;
  /** Splits it into groups of the given sizes. */
  split(options: SplitOptions & { readonly dryRun?: false | undefined }): Split;
  split(options: SplitOptions): Split<unknown> {
    const groups = readGroups(options, this.count);
    return this.#split(options, (whole) => splitExactly(whole, groups));
  }

  /** Tells the sizes that an even split would give. */
  splitEvenly(options: EvenSplitOptions & { readonly dryRun: true }): Split<number>;
  /** Splits it into groups of one size, which the device may round up. */
  splitEvenly(options: EvenSplitOptions & { readonly dryRun?: false | undefined }): Split;
  splitEvenly(options: EvenSplitOptions): Split<unknown> {
    return this.#split(options, planEvenSplit(options, this.count));
  }

  /** @internal */
  [inspect.custom](): string {
    return `MultiprocessorSet (${this.count} of device ${this.#selection.gpu.ordinal})`;
  }

  #split(
    { dryRun = false }: Pick<SplitOptions, 'dryRun'>,
    divide: (whole: CUdevResource) => Pieces,
  ): Split<unknown> {
    checkBoolean('dryRun', dryRun);
    const selection = this.#selection;
    if (selection.split) {
      throw invalidState(
        "A split's result cannot be split again. Make a green context of it, and split that one's multiprocessors",
      );
    }
    checkStillThere(selection);
    const pieces = divide(selection.resources[0] as CUdevResource);
    const partOf = (all: CUdevResource[]): unknown => {
      const resources = all.filter((resource) => countOf([resource]) > 0);
      return dryRun
        ? countOf(all)
        : new MultiprocessorSet({ ...selection, resources, split: pieces });
    };
    return { groups: pieces.groups.map(partOf), remainder: partOf(pieces.remainder) };
  }
}

/** Those of a green context, or without one of the whole device. */
export function multiprocessorsOf(
  gpu: Gpu,
  partition?: Partition,
  owner?: object,
): MultiprocessorSet {
  try {
    const resources = [devResourceOf(gpu, partition, CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM)];
    return new MultiprocessorSet({ gpu, resources, partition, owner, split: undefined });
  } catch (error) {
    if (!isTooNew(error)) throw error;
    throw notSupported('Sets of multiprocessors need a driver for CUDA 12.4', error);
  }
}
