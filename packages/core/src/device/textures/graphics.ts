import { inspect } from 'node:util';
import {
  CUgraphicsRegisterFlags as Flags,
  cuGraphicsGLRegisterBuffer,
  cuGraphicsGLRegisterImage,
  type CUgraphicsResource,
} from '@cuda-ts/bindings/driver';
import { checkBoolean, checkInteger, checkKeyOf, checkOptions } from '../../common/checks.js';
import { hasCode, withAdvice, wrongType, wrongValue } from '../../common/errors.js';
import { closeWhenCollected } from '../../common/lifetime.js';
import type { Queue } from '../../context/queue.js';
import { CudaBuffer } from '../../memory/buffer.js';
import { ArrayState } from '../../texture/array.js';
import { Registration } from '../../texture/graphics.js';
import { mapBuffer, mapImage, type MapOptions } from '../../texture/mapped.js';
import type { Device } from '../device.js';
import { contextOf } from '../identity.js';
import { MipmappedArray, parents, TextureArray } from './arrays.js';

/** Options of {@link GraphicsResource.fromGLBuffer}. */
export interface GLBufferOptions {
  /**
   * `'readWrite'` is the default. `'readOnly'` promises that CUDA will not write, and
   * `'writeDiscard'` that it will write everything and read nothing.
   */
  readonly access?: 'readWrite' | 'readOnly' | 'writeDiscard' | undefined;
}

/** Options of {@link GraphicsResource.fromGLImage}. */
export interface GLImageOptions extends GLBufferOptions {
  /** What the image is, such as `gl.TEXTURE_CUBE_MAP`. The default is `GL_TEXTURE_2D`. */
  readonly target?: number | undefined;
  /** Allow a {@link Surface} of it. */
  readonly surface?: boolean | undefined;
  /** Allow `tex2Dgather`. */
  readonly gather?: boolean | undefined;
}

const accessFlags = {
  readWrite: Flags.CU_GRAPHICS_REGISTER_FLAGS_NONE,
  readOnly: Flags.CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY,
  writeDiscard: Flags.CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD,
};

const targets = {
  GL_TEXTURE_2D: 0x0de1,
  GL_TEXTURE_3D: 0x806f,
  GL_TEXTURE_RECTANGLE: 0x84f5,
  GL_TEXTURE_CUBE_MAP: 0x8513,
  GL_TEXTURE_2D_ARRAY: 0x8c1a,
  GL_RENDERBUFFER: 0x8d41,
};

function accessOf({ access = 'readWrite' }: GLBufferOptions): number {
  return accessFlags[checkKeyOf('access', access, accessFlags)];
}

function checkName(what: string, name: unknown): number {
  return checkInteger(what, name, 1, 2 ** 32 - 1);
}

/** The driver's statuses mislead: a buffer without data is "out of memory". */
function register(
  device: Device,
  access: number,
  advice: string,
  call: () => CUgraphicsResource,
): Registration {
  try {
    return new Registration(contextOf(device), access === accessFlags.readOnly, call);
  } catch (error) {
    const vague = ['INVALID_HANDLE', 'INVALID_VALUE', 'OUT_OF_MEMORY'];
    throw hasCode(error, ...vague.map((name) => `CUDA_ERROR_${name}`))
      ? withAdvice(error, advice)
      : error;
  }
}

export let map: (queue: Queue, resource: unknown, options: MapOptions) => object;

/**
 * An OpenGL buffer or image that {@link Stream.map} can lend to CUDA. OpenGL's context must be
 * current to make, map, unmap and close one.
 * @see docs/textures.md#opengl
 */
export class GraphicsResource<Kind extends 'buffer' | 'image' = 'buffer' | 'image'> {
  /** The device that OpenGL draws with. */
  readonly device: Device;
  /** What it was made from. */
  readonly kind: Kind;
  readonly #registration: Registration;
  /** What `map` last gave. The collector must not unmap that while this is in use. */
  #mapping: { close(): void } | undefined;

  static {
    map = (queue, resource, options) => {
      if (typeof resource !== 'object' || resource === null || !(#registration in resource)) {
        throw wrongType('resource', 'a GraphicsResource', resource);
      }
      const mapping = resource.#map(queue, options);
      parents.set(mapping, resource);
      return (resource.#mapping = mapping);
    };
  }

  private constructor(device: Device, kind: Kind, registration: Registration) {
    if (!(registration instanceof Registration)) {
      throw wrongType('A GraphicsResource', 'made by fromGLBuffer() or fromGLImage()', device);
    }
    this.device = device;
    this.kind = kind;
    this.#registration = registration;
    closeWhenCollected(this, registration);
  }

  /** Registers the buffer object with the given name. It blocks until running kernels end. */
  static fromGLBuffer(
    device: Device,
    buffer: number,
    options: GLBufferOptions = {},
  ): GraphicsResource<'buffer'> {
    checkOptions('fromGLBuffer', options, ['access']);
    checkName('buffer', buffer);
    const access = accessOf(options);
    const advice = `Is ${buffer} the name of an OpenGL buffer that has been given its data?`;
    const call = (): CUgraphicsResource => cuGraphicsGLRegisterBuffer(buffer, access);
    return new GraphicsResource(device, 'buffer', register(device, access, advice, call));
  }

  /** Registers the texture or renderbuffer with the given name. It blocks until running kernels end. */
  static fromGLImage(
    device: Device,
    image: number,
    options: GLImageOptions = {},
  ): GraphicsResource<'image'> {
    checkOptions('fromGLImage', options, ['target', 'access', 'surface', 'gather']);
    checkName('image', image);
    const { target = targets.GL_TEXTURE_2D, surface = false, gather = false } = options;
    if (!Object.values(targets).includes(target)) {
      throw wrongValue('target', `the value of one of ${Object.keys(targets).join(', ')}`, target);
    }
    const access = accessOf(options);
    const flags =
      access |
      (checkBoolean('surface', surface) ? Flags.CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST : 0) |
      (checkBoolean('gather', gather) ? Flags.CU_GRAPHICS_REGISTER_FLAGS_TEXTURE_GATHER : 0);
    const advice =
      `Is ${image} the name of an OpenGL image of that target, with storage ` +
      'in a colour format of 8, 16 or 32 bits a channel?';
    const call = (): CUgraphicsResource => cuGraphicsGLRegisterImage(image, target, flags);
    return new GraphicsResource(device, 'image', register(device, access, advice, call));
  }

  /** Whether CUDA has it now. OpenGL must leave it alone meanwhile. */
  get mapped(): boolean {
    return this.#registration.mapped !== undefined;
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#registration.closed;
  }

  /** Closes what {@link Stream.map} gave, if that is open. OpenGL's later work follows CUDA's. */
  unmap(): void {
    this.#mapping?.close();
    this.#mapping = undefined;
  }

  /** Unmaps and unregisters it, which blocks until running kernels end. */
  close(): void {
    this.#registration.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const state = this.closed ? ', closed' : this.mapped ? ', mapped' : '';
    return `GraphicsResource (OpenGL ${this.kind}, device ${this.device.ordinal}${state})`;
  }

  #map(queue: Queue, options: MapOptions): CudaBuffer | TextureArray | MipmappedArray {
    if (this.kind === 'buffer') {
      checkOptions('map of a buffer', options, []);
      return new CudaBuffer(mapBuffer(queue, this.#registration));
    }
    const state = mapImage(queue, this.#registration, options);
    return state instanceof ArrayState
      ? new TextureArray(this.device, state)
      : new MipmappedArray(this.device, state);
  }
}
