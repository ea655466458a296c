// OpenGL's buffers and images, which CUDA may use while they are mapped.
import {
  CUGLDeviceList,
  cuGLGetDevices,
  type CUgraphicsResource,
  cuGraphicsMapResources,
  cuGraphicsUnmapResources,
  cuGraphicsUnregisterResource,
} from '@cuda-ts/bindings/driver';
import { closedError, hasCode, invalidState, withAdvice } from '../common/errors.js';
import type { Context } from '../context/context.js';
import { Queue } from '../context/queue.js';
import { quietly } from '../context/release.js';
import { wrongDevice } from '../memory/block.js';

/** What a resource is while it is mapped. Closing it unmaps. */
export interface Mapped {
  close(): void;
}

/** Asks first whether OpenGL is there: an unmap that finds it missing fails only halfway. */
function withGL<T>(call: () => T): T {
  try {
    cuGLGetDevices(CUGLDeviceList.CU_GL_DEVICE_LIST_ALL);
    return call();
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_INVALID_GRAPHICS_CONTEXT')) throw error;
    throw withAdvice(error, 'The OpenGL context must be current on this thread.');
  }
}

/** An OpenGL object that CUDA knows of. It is let go of at once, while OpenGL's context is current. */
export class Registration {
  closed = false;
  mapped: Mapped | undefined;
  /** Waits for all the work with a mapping and then unmaps it, so that no other stream is held up. */
  readonly queue: Queue;
  readonly handle: CUgraphicsResource;
  /** The queue that last mapped it, whose work may have been given only an address or a handle. */
  #mapper: Queue | undefined;

  constructor(
    readonly context: Context,
    readonly readonly: boolean,
    register: () => CUgraphicsResource,
  ) {
    this.queue = new Queue(context);
    try {
      this.handle = context.run(() => withGL(register));
    } catch (error) {
      this.queue.close();
      throw error;
    }
  }

  /** `wrap` runs in the context. If it throws, the resource is unmapped again. */
  map<T extends Mapped>(queue: Queue, wrap: () => T): T {
    const { context, handle } = this;
    queue.checkUsable();
    if (this.closed) throw closedError('resource');
    if (queue.context !== context) throw wrongDevice('resource', context.gpu, queue.context.gpu);
    if (this.mapped) throw invalidState('resource is mapped already. Close that mapping first');
    queue.follow(this.queue);
    return context.run(() => {
      withGL(() => cuGraphicsMapResources([handle], queue.handle));
      this.#mapper = queue;
      try {
        return (this.mapped = wrap());
      } catch (error) {
        this.unmap();
        throw error;
      }
    });
  }

  /** For the mapping's own `close`. `order` makes our queue follow the work that uses it. */
  unmap(order?: () => void): void {
    this.context.cleanUp(() => {
      order?.();
      if (this.#mapper?.retired === false) this.queue.follow(this.#mapper);
      withGL(() => cuGraphicsUnmapResources([this.handle], this.queue.handle));
    });
    this.mapped = undefined;
  }

  close(): void {
    if (this.closed) return;
    this.mapped?.close();
    const unregister = (): void => {
      // The driver does not promise to wait for an unmap that is still queued.
      quietly(this.context, () => this.queue.sync());
      cuGraphicsUnregisterResource(this.handle);
    };
    this.context.cleanUp(() => withGL(unregister));
    this.closed = true;
    this.queue.close();
  }
}
