// OpenGL's memory, which CUDA may use while it is mapped. It is unmapped when it is closed, whatever
// has retained it: a graph or a texture that still has it then refuses to run.
import {
  CUGLDeviceList,
  cuGLGetDevices,
  cuGraphicsMapResources,
  type CUgraphicsResource,
  cuGraphicsUnmapResources,
  cuGraphicsUnregisterResource,
} from '@cuda-ts/bindings/driver';
import { Allocation } from '../allocation/allocation.js';
import { borrowedBlock } from '../allocation/block.js';
import { hasCode, invalidState, unlessCode, withAdvice, withCode } from '../common/errors.js';
import { undoOnError } from '../common/lifetime.js';
import type { RefCount } from '../common/ref-count.js';
import type { Context } from '../context/context.js';
import { DriverStream, type Usable } from '../context/driver-stream.js';
import { orderStreams } from '../context/pooled-event.js';
import { quietly } from '../context/release.js';
import { Resource } from '../context/resource.js';
import { notShareable } from '../memory/sharing/errors.js';
import { regionOf } from '../views/region.js';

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

/** A failure is thrown, since the caller can make OpenGL current and try again. */
function unlessLost(context: Context, work: () => void): void {
  unlessCode('ERR_CONTEXT_LOST', () => context.run(work));
}

/** A `CUgraphicsResource`. It is unregistered as it is closed, while OpenGL's context is current. */
export class Registration extends Resource {
  /** Closing this unmaps it. */
  mapping: RefCount | undefined;
  readonly handle: CUgraphicsResource;
  /** Waits for all the work with a mapping and then unmaps it, so that no other stream is held up. */
  readonly stream: DriverStream;

  constructor(
    context: Context,
    readonly readonly: boolean,
    register: () => CUgraphicsResource,
  ) {
    super(context);
    this.stream = new DriverStream(context);
    this.handle = undoOnError(
      () => this.stream.close(),
      () => context.run(() => withGL(register)),
    );
  }

  override get canBeKept(): boolean {
    return false;
  }

  /** `wrap` runs in the context, and must set `mapping`. If it throws, this unmaps again. */
  map<T>(stream: DriverStream, wrap: () => T): T {
    stream.checkUsable();
    this.checkFor(stream.context, 'resource');
    if (this.mapping) throw invalidState('resource is mapped already. Close that mapping first');
    orderStreams(stream, this.stream);
    return this.context.run(() => {
      withGL(() => cuGraphicsMapResources([this.handle], stream.handle));
      return undoOnError(() => this.unmap(() => orderStreams(this.stream, stream)), wrap);
    });
  }

  /** `order` makes our stream wait for the work that uses the mapping. */
  unmap(order: () => void): void {
    unlessLost(this.context, () => {
      order();
      withGL(() => cuGraphicsUnmapResources([this.handle], this.stream.handle));
    });
    this.mapping = undefined;
  }

  override close(): void {
    if (this.closed) return;
    this.mapping?.close();
    unlessLost(this.context, () =>
      withGL(() => {
        // The driver does not promise to wait for an unmap that is still queued.
        quietly(this.context, () => this.stream.sync());
        cuGraphicsUnregisterResource(this.handle);
      }),
    );
    this.stream.close();
    super.close();
  }
}

/** A mapped buffer. With no bytes, it stands for a mapped image, which has no address. */
export class MappedMemory extends Allocation {
  readonly #registration: Registration;
  readonly #uploads: readonly Usable[];
  #after: bigint | undefined;

  /** What is left of `uploads` is queued before it is unmapped. */
  constructor(
    registration: Registration,
    stream: DriverStream,
    { pDevPtr: address, pSize }: { pDevPtr: bigint; pSize: number },
    uploads: readonly Usable[] = [],
  ) {
    const { context, readonly } = registration;
    const block = borrowedBlock(context, { address, kind: 'device', readonly });
    super({ context, block, ready: stream.record() }, pSize);
    this.#registration = registration;
    this.#uploads = uploads;
    // Its work may have been given only an address or a handle.
    this.addUser(stream);
  }

  override prepareFor(stream: DriverStream, isTransfer?: boolean): void {
    if (!this.closed) return super.prepareFor(stream, isTransfer);
    const message =
      'The work uses OpenGL memory that has been unmapped. Each mapping is new memory';
    throw withCode('ERR_CLOSED', new TypeError(message));
  }

  override close(): void {
    if (this.closed) return;
    const { context, stream } = this.#registration;
    this.#registration.unmap(() => {
      for (const upload of this.#uploads) upload.prepareFor(stream);
      this.orderBefore(stream.handle);
      if (this.#after !== undefined) orderStreams(stream, { context, handle: this.#after });
    });
    super.close();
  }

  override closeAfter(handle: bigint): void {
    this.#after = handle;
    try {
      super.closeAfter(handle);
    } finally {
      this.#after = undefined;
    }
  }
}

/** An importer counts on the memory until it closes it, and an unmap waits for nobody. */
export function refuseIfMapped(memory: unknown): void {
  if (!(regionOf(memory)?.device instanceof MappedMemory)) return;
  throw notShareable("OpenGL's memory is gone once it is unmapped. Share stream.copy(memory)");
}
