import { inspect } from 'node:util';
import {
  type CUarray,
  cuArray3DGetDescriptor,
  cuGraphicsGLRegisterBuffer,
  cuGraphicsGLRegisterImage,
  CUgraphicsRegisterFlags as Flags,
  type CUgraphicsResource,
  cuGraphicsResourceGetMappedMipmappedArray,
  cuGraphicsResourceGetMappedPointer,
  cuGraphicsSubResourceGetMappedArray,
  cuMipmappedArrayGetLevel,
} from '@cuda-ts/bindings/driver';
import type { Device } from '@cuda-ts/core';
import {
  checkBoolean,
  checkInteger,
  checkKeyOf,
  checkMadeBy,
  checkOptions,
} from '../common/checks.js';
import { hasCode, outOfRange, withAdvice, wrongType, wrongValue } from '../common/errors.js';
import { contextOf } from '../context/context.js';
import { CudaObject } from '../context/cuda-object.js';
import type { DriverStream } from '../context/driver-stream.js';
import { unlessUnknown } from '../context/properties/index.js';
import { CudaBuffer } from '../memory/buffer.js';
import { ExistingArray, MipmappedArray, TextureArray } from './array.js';
import { geometryOf } from './geometry.js';
import { newLevels } from './level.js';
import { MappedMemory, Registration } from './mapping.js';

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

/** Which part of an OpenGL image {@link Stream.map} gives. */
export interface MapOptions {
  /** The mipmap level. The default is 0. */
  readonly level?: number | undefined;
  /** One layer of an array texture, whose default is all, or one face of a cubemap. */
  readonly layer?: number | undefined;
}

const accessFlags = {
  readWrite: 'CU_GRAPHICS_REGISTER_FLAGS_NONE',
  readOnly: 'CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY',
  writeDiscard: 'CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD',
} as const;

const targets = {
  GL_TEXTURE_2D: 0x0de1,
  GL_TEXTURE_3D: 0x806f,
  GL_TEXTURE_RECTANGLE: 0x84f5,
  GL_TEXTURE_CUBE_MAP: 0x8513,
  GL_TEXTURE_2D_ARRAY: 0x8c1a,
  GL_RENDERBUFFER: 0x8d41,
};

/** Keeps the resource of a mapped buffer from the garbage collector while the buffer is in use. */
const owners = new WeakMap<CudaBuffer, object>();

function accessOf({ access = 'readWrite' }: GLBufferOptions): number {
  return Flags[accessFlags[checkKeyOf('access', access, accessFlags)]];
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
    return new Registration(contextOf(device), access === Flags[accessFlags.readOnly], call);
  } catch (error) {
    const vague = ['INVALID_HANDLE', 'INVALID_VALUE', 'OUT_OF_MEMORY'];
    throw hasCode(error, ...vague.map((name) => `CUDA_ERROR_${name}`))
      ? withAdvice(error, advice)
      : error;
  }
}

/** The arrays of a mapped image. It must be called while that is being mapped. */
function mappedArray(
  registration: Registration,
  stream: DriverStream,
  { level, layer, levels }: MapOptions & { readonly levels?: number | undefined },
  owner: GraphicsResource,
): TextureArray | MipmappedArray {
  const { handle, readonly } = registration;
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
  const states = newLevels(levels ?? 1);
  const interleavesLevels = geometry.layered && !!levelAt(1);
  const resource = new MappedMemory(registration, stream, { pDevPtr: 0n, pSize: 0 }, states);
  const memory = { resource, readonly, interleavesLevels, owner };
  return levels === undefined
    ? new TextureArray(owner.device, new ExistingArray(array, geometry, memory, states))
    : new MipmappedArray(owner.device, new ExistingArray(mipmap, geometry, memory, states));
}

function readMapOptions(
  options: MapOptions & { readonly levels?: number | undefined },
): typeof options {
  checkOptions('map', options, ['level', 'layer', 'levels']);
  const { level, layer, levels } = options;
  if (level !== undefined) checkInteger('level', level, 0, 31);
  if (layer !== undefined) checkInteger('layer', layer, 0, 2 ** 31 - 1);
  if (levels !== undefined) checkInteger('levels', levels, 1, 32);
  if (levels !== undefined && (level ?? layer) !== undefined) {
    throw wrongValue('levels', 'left out with level or layer', levels);
  }
  return { level, layer, levels };
}

/**
 * An OpenGL buffer or image that {@link Stream.map} can lend to CUDA. OpenGL's context must be
 * current to make, map, unmap and close one. Closing unmaps it, and blocks until running kernels end.
 * @see docs/textures.md#opengl
 */
export class GraphicsResource<
  Kind extends 'buffer' | 'image' = 'buffer' | 'image',
> extends CudaObject {
  /** The device that OpenGL draws with. */
  readonly device: Device;
  /** What it was made from. */
  readonly kind: Kind;
  readonly #registration: Registration;
  /** What `map` last gave. The collector must not unmap that while this is in use. */
  #mapping: { close(): void } | undefined;

  private constructor(device: Device, kind: Kind, registration: Registration) {
    const maker = 'fromGLBuffer() or fromGLImage()';
    super(checkMadeBy('A GraphicsResource', maker, registration, Registration));
    this.device = device;
    this.kind = kind;
    this.#registration = registration;
  }

  /** @internal */
  static map(stream: DriverStream, resource: unknown, options: MapOptions): object {
    if (typeof resource !== 'object' || resource === null || !(#registration in resource)) {
      throw wrongType('resource', 'a GraphicsResource', resource);
    }
    const registration = resource.#registration;
    if (resource.kind === 'buffer') checkOptions('map of a buffer', options, []);
    const part = resource.kind === 'image' && readMapOptions(options);
    return (resource.#mapping = registration.map(stream, () => {
      if (part) {
        const array = mappedArray(registration, stream, part, resource);
        registration.mapping = array.resource;
        return array;
      }
      const pointer = cuGraphicsResourceGetMappedPointer(registration.handle);
      const memory = (registration.mapping = new MappedMemory(registration, stream, pointer));
      const buffer = new CudaBuffer(memory);
      owners.set(buffer, resource);
      return buffer;
    }));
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
    return this.#registration.mapping !== undefined;
  }

  /** Closes what {@link Stream.map} gave, if that is open. OpenGL's later work follows CUDA's. */
  unmap(): void {
    this.#mapping?.close();
    this.#mapping = undefined;
  }

  /** @internal */
  override [inspect.custom](): string {
    const state = this.closed ? ', closed' : this.mapped ? ', mapped' : '';
    return `GraphicsResource (OpenGL ${this.kind}, device ${this.device.ordinal}${state})`;
  }
}
