import { inspect } from 'node:util';
import type { Device } from '@cuda-ts/core';
import { wrongType } from '../common/errors.js';
import { closeWhenCollected } from '../common/lifetime.js';
import { RefCount } from '../common/ref-count.js';
import { checkSynchronous } from './capturing.js';
import { contextOf } from './context.js';
import { DriverStream } from './driver-stream.js';
import { Resource } from './resource.js';

/** Marks a graph's builder or scope, whose `handle` is a stream that ends with its capture. */
export const temporaryHandle = Symbol('temporaryHandle');

/**
 * What streams, events, code, graphs, textures and memory resources have in common: each owns
 * something of CUDA's, and can be closed at any time. One that is dropped is closed when it is
 * garbage collected.
 *
 * A library can make one for a handle of its own, and give it to {@link WorkScope.keep}.
 * @see docs/writing-a-library.md
 */
export class CudaObject {
  readonly #resource: RefCount;

  /**
   * `release` is called once, with the device's context current, when the object is closed and no
   * queued work or graph keeps it. It must not refer to the object, or that is never collected.
   */
  constructor(device: Device, release: () => void);
  /** @internal */
  constructor(resource: RefCount);
  constructor(source: Device | RefCount, release?: () => void) {
    this.#resource =
      source instanceof RefCount
        ? source
        : new Resource(contextOf(source), checkSynchronous('release', release));
    closeWhenCollected(this, this.#resource);
  }

  /** @internal What a value owns, if it is one of these. It runs no user code. */
  static resourceOf(value: unknown): RefCount | undefined {
    return typeof value === 'object' && value !== null && #resource in value
      ? value.#resource
      : undefined;
  }

  /** Whether it has been closed. Using it then throws `ERR_CLOSED`. */
  get closed(): boolean {
    return this.#resource.closed;
  }

  /** Gives it up. Work that is queued with it, waits that have begun and graphs are not affected. */
  close(): void {
    this.#resource.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const { context } = this.#resource as Partial<Resource>;
    const notes = `device ${context?.gpu.ordinal}${this.closed ? ', closed' : ''}`;
    return `${this.constructor.name} (${notes})`;
  }
}

/** The driver's stream under a public `Stream`. */
export function driverStreamOf(value: unknown, what = 'stream'): DriverStream {
  const resource = CudaObject.resourceOf(value);
  if (resource instanceof DriverStream) return resource;
  throw wrongType(what, 'a Stream', value);
}

export function usableStreamOf(value: unknown, what?: string): DriverStream {
  const stream = driverStreamOf(value, what);
  stream.checkUsable();
  return stream;
}
