import { inspect } from 'node:util';
import { closedError } from '../../common/errors.js';
import { bytesOfHandle, KernelHandle } from '../../context/handle.js';
import { createSurface, createTexture, type ObjectState } from '../../texture/objects.js';
import type { TextureOptions } from '../../texture/sampling.js';
import type { StridedMemoryView } from '../../views/view.js';
import type { MipmappedArray, TextureArray } from './arrays.js';

/** What a {@link Texture} and a {@link Surface} have in common. */
export abstract class TexelAccess<Source> extends KernelHandle<'integer'> {
  /** What it reads. The texels last until both are closed, unless they are OpenGL's. */
  readonly source: Source;
  readonly #state: ObjectState;

  /** @internal */
  protected constructor(source: Source, state: ObjectState) {
    super({ passedAs: 'integer', bytes: bytesOfHandle(state.handle), resource: state });
    this.source = source;
    this.#state = state;
    state.belongTo(this);
  }

  /** What a kernel gets, to put in a struct or an array. Work that has only this keeps nothing. */
  get handle(): bigint {
    if (this.closed) throw closedError(`The ${this.constructor.name}`);
    return this.#state.handle;
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#state.closed;
  }

  /** Releases it once the work that was queued with it, on any stream, is over. */
  close(): void {
    this.#state.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const { format, shape, context, closed } = this.#state;
    const notes = `device ${context.gpu.ordinal}${closed ? ', closed' : ''}`;
    return `${this.constructor.name}<${format.type.name}> [${shape.join(', ')}] (${notes})`;
  }
}

/** What a {@link Texture} can read: an array, a mipmap, or a view of one or two axes. */
export type TextureSource = TextureArray | MipmappedArray | StridedMemoryView;

/**
 * Texels and a way to sample them. Pass it for a `cudaTextureObject_t`.
 * @see docs/textures.md
 */
export class Texture extends TexelAccess<TextureSource> {
  /** A view of one axis is read with `tex1Dfetch`, and one of two with `tex2D`. */
  constructor(source: TextureSource, options: TextureOptions = {}) {
    super(source, createTexture(source, options));
  }
}

/**
 * Lets kernels read and write the texels of an array. Pass it for a `cudaSurfaceObject_t`.
 * @see docs/textures.md
 */
export class Surface extends TexelAccess<TextureArray> {
  /** The array must have been made with `{ surface: true }`. */
  constructor(array: TextureArray) {
    super(array, createSurface(array));
  }
}
