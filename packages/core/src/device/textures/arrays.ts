import { inspect } from 'node:util';
import type { CUarray, CUmipmappedArray } from '@cuda-ts/bindings/driver';
import { checkInteger, checkOptions } from '../../common/checks.js';
import { closedError } from '../../common/errors.js';
import {
  ArrayState,
  createArray,
  createMipmap,
  MipmapState,
  texelsOf,
} from '../../texture/array.js';
import type { TexelType } from '../../texture/format.js';
import {
  arrayOptions,
  mostLevels,
  readGeometry,
  type TextureArrayOptions,
} from '../../texture/geometry.js';
import type { Device } from '../device.js';
import { contextOf } from '../identity.js';

/** What a {@link MipmappedArray} is to be. Its shape is that of level 0. */
export interface MipmappedArrayOptions<
  D extends TexelType = TexelType,
> extends TextureArrayOptions<D> {
  /** How many levels it has. By default, all down to one texel. */
  readonly levels?: number | undefined;
}

/** Keeps what an array is part of from the collector, for as long as the array is in use. */
export const parents = new WeakMap<object, object>();

/** What a {@link TextureArray} and a {@link MipmappedArray} have in common. */
export abstract class OpaqueArray<D extends TexelType = TexelType> {
  /** The device that it is on. */
  readonly device: Device;
  readonly #state: ArrayState | MipmapState;

  /** @internal */
  protected constructor(device: Device, state: ArrayState | MipmapState) {
    this.device = device;
    this.#state = state;
    texelsOf.set(this, state);
  }

  /** Its extents, with the width last. */
  get shape(): readonly number[] {
    return this.#state.geometry.shape;
  }

  /** The type of one texel. */
  get dtype(): D {
    return this.#state.geometry.format.type.dtype as D;
  }

  /** The bytes of one texel. */
  get itemSize(): number {
    return this.#state.geometry.format.type.itemSize;
  }

  /** The bytes of its texels, of all levels. The driver's padding is not counted. */
  get byteLength(): number {
    return this.#state.byteLength;
  }

  /** Whether its first axis counts layers. */
  get layered(): boolean {
    return this.#state.geometry.layered;
  }

  /** Whether its last three axes are the faces of a cube. */
  get cubemap(): boolean {
    return this.#state.geometry.cubemap;
  }

  /** Whether it allows a {@link Surface}. */
  get surface(): boolean {
    return this.#state.geometry.surface;
  }

  /** Whether it allows `tex2Dgather`. */
  get gather(): boolean {
    return this.#state.geometry.gather;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#state.closed;
  }

  /**
   * Frees it once its work is over and its textures and surfaces are closed. If it came from
   * {@link Stream.map}, this unmaps it, and those can no longer be used.
   */
  close(): void {
    this.#state.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const state = this.#state;
    const { geometry, closed } = state;
    const traits = (['layered', 'cubemap', 'surface', 'gather'] as const).filter(
      (t) => geometry[t],
    );
    const notes = [`device ${state.context.gpu.ordinal}`, ...traits];
    if (state instanceof MipmapState) notes.push(`${state.levels} levels`);
    if (state.readonly) notes.push('read-only');
    if (closed) notes.push('closed');
    const contents = `<${geometry.format.type.name}> [${geometry.shape.join(', ')}]`;
    return `${this.constructor.name}${contents} (${notes.join(', ')})`;
  }
}

function newArray(device: Device, options: TextureArrayOptions): ArrayState {
  checkOptions('TextureArray', options, arrayOptions);
  const geometry = readGeometry(options);
  return createArray(contextOf(device), geometry);
}

/**
 * Texels in the GPU's own layout, for a {@link Texture} or a {@link Surface}. It has no address:
 * {@link Stream.upload}, {@link Stream.download} and {@link Stream.copy} fill it and read it.
 * @see docs/textures.md
 */
export class TextureArray<const D extends TexelType = TexelType> extends OpaqueArray<D> {
  readonly #state: ArrayState;

  /** Allocates one, whose contents are arbitrary. */
  constructor(device: Device, options: TextureArrayOptions<D>);
  /** @internal */
  constructor(device: Device, state: ArrayState);
  constructor(device: Device, from: TextureArrayOptions<D> | ArrayState) {
    const state = from instanceof ArrayState ? from : newArray(device, from);
    super(device, state);
    this.#state = state;
    if (state !== from) state.belongTo(this);
  }

  /** Its handle, for the bindings. */
  get handle(): CUarray {
    if (this.closed) throw closedError('The array');
    return this.#state.handle;
  }
}

function newMipmap(device: Device, options: MipmappedArrayOptions): MipmapState {
  checkOptions('MipmappedArray', options, [...arrayOptions, 'levels']);
  const geometry = readGeometry(options);
  const { levels = mostLevels(geometry) } = options;
  checkInteger('levels', levels, 1, mostLevels(geometry));
  return createMipmap(contextOf(device), geometry, levels);
}

/**
 * A chain of texture arrays, each half the size of the one before, that a texture samples as one.
 * @see docs/textures.md
 */
export class MipmappedArray<const D extends TexelType = TexelType> extends OpaqueArray<D> {
  readonly #state: MipmapState;
  readonly #levels: TextureArray<D>[] = [];

  /** Allocates one, whose contents are arbitrary. */
  constructor(device: Device, options: MipmappedArrayOptions<D>);
  /** @internal */
  constructor(device: Device, state: MipmapState);
  constructor(device: Device, from: MipmappedArrayOptions<D> | MipmapState) {
    const state = from instanceof MipmapState ? from : newMipmap(device, from);
    super(device, state);
    this.#state = state;
    if (state !== from) state.belongTo(this);
  }

  /** How many levels it has. */
  get levels(): number {
    return this.#state.levels;
  }

  /** Its handle, for the bindings. */
  get handle(): CUmipmappedArray {
    if (this.closed) throw closedError('The mipmap');
    return this.#state.handle;
  }

  /** One level, from 0. It needs no closing, and is valid until the mipmap is closed. */
  level(level: number): TextureArray<D> {
    if (this.#state.closed) throw closedError('The mipmap');
    const known = this.#levels[checkInteger('level', level, 0, this.#state.levels - 1)];
    if (known && !known.closed) return known;
    const array = new TextureArray<D>(this.device, this.#state.openLevel(level));
    parents.set(array, this);
    return (this.#levels[level] = array);
  }
}
