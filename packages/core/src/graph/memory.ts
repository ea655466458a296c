import { cuMemFreeAsync, type CUmemLocation } from '@cuda-ts/bindings/driver';
import { invalidState } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Gpu } from '../context/gpu.js';
import type { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import type { Allocation } from '../memory/allocation.js';
import type { Block } from '../memory/block.js';
import { freeGraphMemory } from '../memory/graph-memory.js';
import { Kept } from '../memory/kept.js';
import type { Node } from './node.js';

/** What an allocation node is to give. */
export interface Placement {
  readonly context: Context;
  readonly isManaged: boolean;
  readonly location: CUmemLocation;
  /** The devices that are let in, besides the one where it lies. */
  readonly guests: readonly Gpu[];
}

/** The placement of each `GraphMemoryResource`. */
export const placements = new WeakMap<object, Placement>();

/** The memory of an allocation node. As a resource, it is what that node keeps. */
export class GraphBlock implements Block, Resource {
  /** JavaScript must not touch it, wherever it lies, since it comes and goes with the graph's runs. */
  readonly kind = 'device';
  readonly inGraph = true;
  /** The nodes that use it, or the conditional nodes around those. */
  readonly users = new Set<Node>();
  allocation: Allocation | undefined;
  isFreedByNode = false;
  /** The run that left it allocated, if one has. */
  #lastRun: { readonly queue: Queue; readonly graph: object } | undefined;
  readonly #placement: Placement;
  readonly #kept: Kept;

  constructor(
    readonly node: Node,
    readonly address: bigint,
    placement: Placement,
  ) {
    const { context } = placement;
    this.#placement = placement;
    this.#kept = new Kept(context, () => {
      if (this.#lastRun) freeGraphMemory(context, address, []);
    });
  }

  admits(gpu: Gpu): boolean {
    return this.#placement.guests.includes(gpu);
  }

  checkPresent(): void {
    if (this.#lastRun && !this.isFreedByNode) return;
    throw invalidState(
      this.isFreedByNode
        ? 'The memory belongs to a graph that frees it, and only that graph can use it'
        : 'The memory belongs to a graph, and does not exist until that has been launched',
    );
  }

  free(users: readonly Queue[]): void {
    for (const queue of users) this.#kept.prepareFor(queue);
    this.#kept.close();
  }

  checkFor(): void {}

  prepareFor(queue: Queue): void {
    this.#kept.prepareFor(queue);
  }

  /** A graph frees what its own last run left. What another instance left, the driver would leak. */
  beforeRun(graph: object, queue: Queue): void {
    const last = this.#lastRun;
    if (!last || last.graph === graph) return;
    if (last.queue !== queue && !last.queue.retired) queue.follow(last.queue);
    queue.context.run(() => cuMemFreeAsync(this.address, queue.handle));
    this.#lastRun = undefined;
    if (this.allocation) this.allocation.readyOn = undefined;
  }

  afterRun(graph: object, queue: Queue): void {
    if (this.isFreedByNode) return;
    this.#lastRun = { graph, queue };
    if (this.allocation?.block) this.allocation.prepareFor(queue);
  }

  retain(): () => void {
    return this.#kept.retain();
  }
}
