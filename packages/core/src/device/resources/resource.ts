import { inspect } from 'node:util';
import { closedError, wrongType } from '../../common/errors.js';
import { closeWhenCollected } from '../../common/lifetime.js';
import type { Allocator } from '../../memory/block.js';
import type { MemoryKind } from '../../views/storage.js';
import type { Device } from '../device.js';

/** Apart from its owner, which can then be collected. */
export class Hold {
  closed = false;

  constructor(readonly release: (() => void) | undefined) {}

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.release?.();
  }
}

/** The allocator of one of our resources, or undefined for any other value. */
export let builtInAllocatorOf: (resource: unknown) => Allocator | undefined;

/**
 * A source of memory, to pass as `{ resource }` to {@link Stream.allocate} and its like.
 * @see docs/memory.md#resources
 */
export abstract class MemoryResource {
  /** The device that it was made for. */
  readonly device: Device;
  readonly #allocator: Allocator;
  readonly #hold: Hold;

  static {
    builtInAllocatorOf = (value) => {
      if (typeof value !== 'object' || value === null || !(#allocator in value)) return undefined;
      if (value.closed) throw closedError('resource');
      return value.#allocator;
    };
  }

  /** @internal */
  protected constructor(device: Device, allocator: Allocator, release?: () => void) {
    if (typeof allocator?.allocate !== 'function') {
      const advice = 'Your own resource needs no base class, only allocate() and deallocate()';
      throw wrongType('A MemoryResource', 'of a class that is built in', new.target, advice);
    }
    this.device = device;
    const { kind, readonly } = allocator;
    this.#allocator = {
      kind,
      readonly,
      resource: this,
      allocate: allocator.allocate.bind(allocator),
    };
    this.#hold = new Hold(release);
    if (release) closeWhenCollected(this, this.#hold);
  }

  /** The kind of memory that it gives. */
  get kind(): MemoryKind {
    return this.#allocator.kind;
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#hold.closed;
  }

  /** Ends its allocating. What it has given out stays valid, and it is released after that. */
  close(): void {
    this.#hold.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    return `${this.constructor.name} (device ${this.device.ordinal}${this.closed ? ', closed' : ''})`;
  }
}
