import { checkInteger, checkOptions } from '../../common/checks.js';
import { wrongType } from '../../common/errors.js';
import { adopt, free, lend, nodeAllocator } from '../../graph/allocating.js';
import type { Chain } from '../../graph/chain.js';
import { placements } from '../../graph/memory.js';
import { Allocation } from '../../memory/allocation.js';
import type { Allocator } from '../../memory/block.js';
import { CudaBuffer } from '../../memory/buffer.js';
import { chosenAllocator } from '../../memory/default-allocator.js';
import { type DeviceArray, newArray } from '../../memory/device-array.js';
import { spareQueue } from '../../memory/freeing.js';
import { operandOf } from '../../memory/operand.js';
import type { DType } from '../../views/dtype.js';
import type { Shape } from '../../views/layout.js';
import { builtInAllocatorOf, type MemoryResource } from '../resources/resource.js';
import type { DeviceData } from '../streams/memory.js';
import type { Faces, GraphNode } from './node.js';

/** Where {@link GraphBuilder.allocate} and its like take their memory from. */
export interface BuilderAllocateOptions {
  /** A {@link GraphMemoryResource} adds a node. With any other, the memory is allocated now. */
  readonly resource?: MemoryResource | undefined;
}

/** The part of a {@link GraphBuilder} that allocates, lends and frees memory. */
export abstract class BuilderMemory {
  readonly #chain: Chain;
  readonly #faces: Faces;

  /** @internal */
  constructor(chain: Chain, faces: Faces) {
    this.#chain = chain;
    this.#faces = faces;
  }

  /** Allocates untyped memory, which the graph keeps for as long as a node uses it. */
  allocate(byteLength: number, options: BuilderAllocateOptions = {}): CudaBuffer {
    const allocator = this.#allocator('allocate', options);
    checkInteger('byteLength', byteLength);
    const queue = spareQueue(this.#chain.definition.context);
    return this.#adopt(new CudaBuffer(new Allocation(queue, byteLength, undefined, allocator)));
  }

  /** Allocates an array whose contents are arbitrary. */
  empty<const D extends DType>(
    shape: Shape,
    dtype: D,
    options: BuilderAllocateOptions = {},
  ): DeviceArray<D> {
    const allocator = this.#allocator('empty', options);
    const queue = spareQueue(this.#chain.definition.context);
    return this.#adopt(newArray(queue, shape, dtype, 'arbitrary', allocator));
  }

  /** Allocates an array, and adds the work of filling it with zeros in each run. */
  zeros<const D extends DType>(
    shape: Shape,
    dtype: D,
    options: BuilderAllocateOptions = {},
  ): DeviceArray<D> {
    const array = this.empty(shape, dtype, options);
    try {
      this.#chain.add('fill', { destination: array.buffer, value: 0 });
    } catch (error) {
      array.close();
      throw error;
    }
    return array;
  }

  /** Closes memory from a {@link GraphMemoryResource}, and frees it after every node that uses it. */
  free(memory: CudaBuffer | DeviceArray): GraphNode<'free'> {
    return this.#faces.node(free(this.#chain, memory)) as GraphNode<'free'>;
  }

  /** Returns the address of `memory`, for work on {@link GraphBuilder.handle}. The graph then keeps it. */
  use(memory: DeviceData): bigint {
    return lend(this.#chain, memory);
  }

  #allocator(call: string, options: BuilderAllocateOptions): Allocator {
    checkOptions(call, options, ['resource']);
    const { resource } = options;
    this.#chain.checkUsable();
    if (resource === undefined) return chosenAllocator(spareQueue(this.#chain.definition.context));
    const allocator = builtInAllocatorOf(resource);
    if (!allocator) {
      const advice = 'Allocate from a resource of your own before the capture';
      throw wrongType('resource', 'a built-in MemoryResource', resource, advice);
    }
    const placement = placements.get(resource);
    return placement ? nodeAllocator(this.#chain, placement, resource) : allocator;
  }

  #adopt<T extends DeviceData>(memory: T): T {
    adopt(this.#chain, operandOf('memory', memory).allocation);
    return memory;
  }
}
