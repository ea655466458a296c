import { inspect } from 'node:util';
import { closedError, wrongType } from '../common/errors.js';
import { closeWhenCollected } from '../common/lifetime.js';
import { Memory, Region } from '../views/region.js';
import { Allocation } from './allocation.js';

/** Untyped device memory, from {@link Stream.allocate}. It fits any pointer parameter. */
export class CudaBuffer extends Memory {
  readonly #allocation: Allocation;

  /** @internal */
  constructor(allocation: Allocation) {
    if (!(allocation instanceof Allocation)) {
      throw wrongType('A CudaBuffer', 'made by stream.allocate()', allocation);
    }
    const layout = { shape: [allocation.byteLength], byteStrides: [1], byteOffset: 0 };
    super(
      (owner) =>
        new Region({ device: allocation, host: undefined, owner }, undefined, layout, false),
    );
    this.#allocation = allocation;
    closeWhenCollected(this, allocation);
  }

  /** Its device address. Work that is given only the address does not keep the memory alive. */
  get address(): bigint {
    if (this.closed) throw closedError('The buffer');
    return this.#allocation.address;
  }

  /** Frees it once the work that was queued with it, on any stream, is over. */
  close(): void {
    this.#allocation.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    return `CudaBuffer (${this.byteLength} bytes${this.closed ? ', closed' : ''})`;
  }
}
