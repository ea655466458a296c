// OpenGL's memory while it is mapped. It goes back when it is closed, whatever has kept it: a graph
// or a texture that still has it then refuses to run.
import {
  type CUarray,
  cuArray3DGetDescriptor,
  cuGraphicsResourceGetMappedMipmappedArray,
  cuGraphicsResourceGetMappedPointer,
  cuGraphicsSubResourceGetMappedArray,
  cuMipmappedArrayGetLevel,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import { checkInteger, checkOptions } from '../common/checks.js';
import { outOfRange, withCode, wrongValue } from '../common/errors.js';
import type { Context } from '../context/context.js';
import { Mark } from '../context/mark.js';
import { unlessUnknown } from '../context/properties/index.js';
import type { Queue } from '../context/queue.js';
import { Allocation } from '../memory/allocation.js';
import { borrowedBlock } from '../memory/foreign.js';
import { notShareable } from '../memory/sharing/errors.js';
import { Users } from '../memory/users.js';
import { regionOf } from '../views/region.js';
import { ArrayState, type Backing, MipmapState, type Texels } from './array.js';
import { geometryOf } from './geometry.js';
import type { Registration } from './graphics.js';

/** Which part of an OpenGL image {@link Stream.map} gives. */
export interface MapOptions {
  /** The mipmap level. The default is 0. */
  readonly level?: number | undefined;
  /** One layer of an array texture, whose default is all, or one face of a cubemap. */
  readonly layer?: number | undefined;
}

function unmappedError(): TypeError {
  const message = 'The work uses OpenGL memory that has been unmapped. Each mapping is new memory';
  return withCode('ERR_CLOSED', new TypeError(message));
}

class MappedAllocation extends Allocation {
  readonly #registration: Registration;
  #after: bigint | undefined;

  constructor(registration: Registration, queue: Queue) {
    const { context, handle, readonly } = registration;
    const { pDevPtr: address, pSize } = cuGraphicsResourceGetMappedPointer(handle);
    const block = borrowedBlock(context, { address, kind: 'device', readonly });
    super({ context, block, ready: queue.mark() }, pSize);
    this.#registration = registration;
  }

  override prepareFor(queue: Queue): void {
    if (this.closed) throw unmappedError();
    super.prepareFor(queue);
  }

  override close(): void {
    if (this.closed) return;
    const { queue } = this.#registration;
    this.#registration.unmap(() => {
      this.orderBefore(queue.handle);
      if (this.#after === undefined) return;
      const mark = new Mark(this.context, this.#after as CUstream);
      try {
        queue.waitFor(mark.event);
      } finally {
        mark.release();
      }
    });
    super.close();
  }

  override closeAfter(stream: bigint): void {
    this.#after = stream;
    try {
      super.closeAfter(stream);
    } finally {
      this.#after = undefined;
    }
  }
}

/** An importer counts on the memory until it closes it, and an unmap waits for nobody. */
export function refuseIfMapped(memory: unknown): void {
  if (!(regionOf(memory)?.device instanceof MappedAllocation)) return;
  throw notShareable("OpenGL's memory is gone once it is unmapped. Share stream.copy(memory)");
}

export function mapBuffer(queue: Queue, registration: Registration): Allocation {
  return registration.map(queue, () => new MappedAllocation(registration, queue));
}

class MappedImage implements Backing {
  readonly context: Context;
  readonly readonly: boolean;
  readonly #registration: Registration;
  readonly #users: Users;
  /** Where the map is in its stream. Undefined once it is unmapped. */
  #ready: Mark | undefined;

  constructor(
    registration: Registration,
    queue: Queue,
    readonly scattersLayers: boolean,
  ) {
    this.context = registration.context;
    this.readonly = registration.readonly;
    this.#registration = registration;
    this.#users = new Users(queue);
    this.#ready = queue.mark();
  }

  checkFor(): void {}

  prepareFor(queue: Queue): void {
    if (!this.#ready) throw unmappedError();
    if (!this.#users.has(queue)) queue.waitFor(this.#ready.event);
    this.#users.add(queue);
  }

  retain(): () => void {
    return () => undefined;
  }

  close(): void {
    const { queue, mapped } = this.#registration;
    this.#registration.unmap(() => {
      // This queues what is left of an upload.
      (mapped as Texels).prepareFor(queue);
      for (const user of this.#users.live()) if (user !== queue) queue.follow(user);
    });
    this.#ready?.release();
    this.#ready = undefined;
  }
}

export function mapImage(
  queue: Queue,
  registration: Registration,
  options: MapOptions & { readonly levels?: number | undefined },
): ArrayState | MipmapState {
  checkOptions('map', options, ['level', 'layer', 'levels']);
  const { level, layer, levels } = options;
  if (level !== undefined) checkInteger('level', level, 0, 31);
  if (layer !== undefined) checkInteger('layer', layer, 0, 2 ** 31 - 1);
  if (levels !== undefined) checkInteger('levels', levels, 1, 32);
  if (levels !== undefined && (level ?? layer) !== undefined) {
    throw wrongValue('levels', 'left out with level or layer', levels);
  }
  const { handle } = registration;
  return registration.map(queue, () => {
    const mipmap = cuGraphicsResourceGetMappedMipmappedArray(handle);
    const levelAt = (i: number): CUarray | undefined =>
      unlessUnknown(() => cuMipmappedArrayGetLevel(mipmap, i));
    if (levels !== undefined && !levelAt(levels - 1)) {
      throw outOfRange('levels', 'no more than the image has', levels);
    }
    const whole = levelAt(level ?? 0);
    if (!whole) throw outOfRange('level', 'one that the image has', level);
    const array =
      layer === undefined
        ? whole
        : unlessUnknown(() => cuGraphicsSubResourceGetMappedArray(handle, layer, level ?? 0));
    if (!array) throw outOfRange('layer', 'one that the image has', layer);
    const geometry = geometryOf(cuArray3DGetDescriptor(array));
    // The driver gives the whole of one no depth, refuses to copy it and samples it as zeros.
    if (geometry.cubemap) throw wrongValue('layer', 'a face of the cubemap, from 0 to 5', layer);
    const backing = new MappedImage(registration, queue, geometry.layered && !!levelAt(1));
    return levels === undefined
      ? new ArrayState(array, geometry, backing)
      : new MipmapState(mipmap, geometry, levels, backing);
  });
}
