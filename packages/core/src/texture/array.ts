import {
  type CUarray,
  cuArray3DCreate,
  cuArrayDestroy,
  type CUmipmappedArray,
  cuMipmappedArrayCreate,
  cuMipmappedArrayDestroy,
  cuMipmappedArrayGetLevel,
} from '@cuda-ts/bindings/driver';
import { hasCode } from '../common/errors.js';
import type { Context } from '../context/context.js';
import { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { weigh } from '../memory/collection.js';
import { whenDeviceIsIdle } from '../memory/freeing.js';
import { Kept } from '../memory/kept.js';
import { outOfMemory, retryWithRoom } from '../memory/shortage.js';
import { byteLengthOf, descriptorOf, type Geometry, levelOf } from './geometry.js';
import { checkLimits } from './limits.js';
import { Owned } from './owned.js';

/** Where an array's texels lie: in memory of ours, or in OpenGL's while that is mapped. */
export interface Backing extends Resource {
  readonly context: Context;
  readonly readonly?: boolean;
  /** Each layer lies with its own levels. The driver forgets that in a texture of one level. */
  readonly scattersLayers?: boolean;
  /** Gives up the hold of the array that it was made for. If this throws, that stays open. */
  close(): void;
}

/** The upload that an array is waiting for, if any. It comes before any other use. */
export class Arrival implements Resource {
  /** Makes a queue's later work follow the upload. */
  pending: ((queue: Queue) => void) | undefined;

  checkFor(): void {}

  prepareFor(queue: Queue): void {
    this.pending?.(queue);
  }

  retain(): () => void {
    return () => undefined;
  }
}

const nothing = (): void => undefined;

/** What arrays and mipmaps have in common. */
export abstract class Texels extends Owned {
  readonly readonly: boolean;
  readonly #release: () => void;

  constructor(
    backing: Backing,
    readonly geometry: Geometry,
    byteLength: number,
    arrivals: readonly Arrival[],
    release: () => void,
  ) {
    super(backing.context, byteLength, nothing, [backing, ...arrivals]);
    this.readonly = backing.readonly === true;
    this.#release = release;
  }

  override close(): void {
    if (this.closed) return;
    this.#release();
    super.close();
  }
}

export class ArrayState extends Texels {
  readonly arrival: Arrival;
  readonly isOnlyCopied: boolean;

  /** A mipmap's level is given its place in the mipmap, and does not own the backing. */
  constructor(
    readonly handle: CUarray,
    geometry: Geometry,
    backing: Backing,
    place?: Arrival,
  ) {
    const arrival = place ?? new Arrival();
    super(backing, geometry, byteLengthOf(geometry), [arrival], () => place ?? backing.close());
    this.arrival = arrival;
    this.isOnlyCopied = backing.scattersLayers === true;
  }
}

function mipmapBytes(base: Geometry, levels: number): number {
  let sum = 0;
  for (let level = 0; level < levels; level++) sum += byteLengthOf(levelOf(base, level));
  return sum;
}

export class MipmapState extends Texels {
  readonly #backing: Backing;
  readonly #arrivals: readonly Arrival[];
  readonly #open: ArrayState[] = [];

  constructor(
    readonly handle: CUmipmappedArray,
    geometry: Geometry,
    readonly levels: number,
    backing: Backing,
  ) {
    const arrivals = Array.from({ length: levels }, () => new Arrival());
    super(backing, geometry, mipmapBytes(geometry, levels), arrivals, () => backing.close());
    this.#backing = backing;
    this.#arrivals = arrivals;
    this.onClose(() => this.#open.forEach((level) => level.close()));
  }

  /** The level's last state, if there was one, must be closed. */
  openLevel(level: number): ArrayState {
    const handle = this.context.run(() => cuMipmappedArrayGetLevel(this.handle, level));
    const geometry = levelOf(this.geometry, level);
    const state = new ArrayState(handle, geometry, this.#backing, this.#arrivals[level]);
    this.#open[level] = state;
    return state;
  }
}

/** The states of the public arrays and mipmaps. Looking one up runs no user code. */
export const texelsOf = new WeakMap<object, ArrayState | MipmapState>();

function withRoom<Handle>(context: Context, byteLength: number, create: () => Handle): Handle {
  try {
    return create();
  } catch (error) {
    if (!hasCode(error, outOfMemory)) throw error;
    // Reclaiming may make a queue wait, and arrays are allocated on none.
    const queue = new Queue(context);
    try {
      return retryWithRoom({ queue, byteLength, kind: 'device' }, error, create);
    } finally {
      queue.close();
    }
  }
}

function allocate<Handle>(
  context: Context,
  byteLength: number,
  create: () => Handle,
  destroy: (handle: Handle) => void,
): [Handle, Backing] {
  const handle = context.run(() => withRoom(context, byteLength, create));
  weigh('device', byteLength);
  const free = (): void => {
    weigh('device', -byteLength);
    // The driver waits for every running kernel.
    whenDeviceIsIdle(context, () => destroy(handle));
  };
  return [handle, new Kept(context, free)];
}

export function createArray(context: Context, geometry: Geometry): ArrayState {
  checkLimits(context.gpu, geometry, false);
  const create = (): CUarray => cuArray3DCreate(descriptorOf(geometry));
  const [handle, backing] = allocate(context, byteLengthOf(geometry), create, cuArrayDestroy);
  return new ArrayState(handle, geometry, backing);
}

export function createMipmap(context: Context, geometry: Geometry, levels: number): MipmapState {
  checkLimits(context.gpu, geometry, true);
  const [handle, backing] = allocate(
    context,
    mipmapBytes(geometry, levels),
    () => cuMipmappedArrayCreate(descriptorOf(geometry), levels),
    cuMipmappedArrayDestroy,
  );
  const scattersLayers = levels > 1 && (geometry.layered || geometry.cubemap);
  return new MipmapState(handle, geometry, levels, Object.assign(backing, { scattersLayers }));
}
