// The shape of a texture array, in our row-major order and in the driver's terms.

import {
  CUDA_ARRAY3D_CUBEMAP,
  type CUDA_ARRAY3D_DESCRIPTOR,
  CUDA_ARRAY3D_LAYERED,
  CUDA_ARRAY3D_SURFACE_LDST,
  CUDA_ARRAY3D_TEXTURE_GATHER,
} from '@cuda-ts/bindings/driver';
import { checkBoolean } from '../common/checks.js';
import { wrongValue } from '../common/errors.js';
import { elementType } from '../views/dtype.js';
import { checkShape, type Shape, sizeOf } from '../views/layout.js';
import { type Format, formatOf, formatWithCode, type TexelType } from './format.js';

/** What a {@link TextureArray} is to be. */
export interface TextureArrayOptions<D extends TexelType = TexelType> {
  /** `width`, `[height, width]` or `[depth, height, width]`, as for a view. */
  readonly shape: Shape;
  /** The type of one texel. */
  readonly dtype: D;
  /** The first axis counts layers, each of one or two axes or a cubemap. */
  readonly layered?: boolean | undefined;
  /** The last three axes are `[6, size, size]`: the faces +x, -x, +y, -y, +z and -z. */
  readonly cubemap?: boolean | undefined;
  /** Allow a {@link Surface} of it, through which kernels write. */
  readonly surface?: boolean | undefined;
  /** Allow `tex2Dgather`. It must have two axes, and no layers. */
  readonly gather?: boolean | undefined;
}

export const arrayOptions = ['shape', 'dtype', 'layered', 'cubemap', 'surface', 'gather'];

export interface Geometry {
  readonly shape: readonly number[];
  readonly format: Format;
  readonly layered: boolean;
  readonly cubemap: boolean;
  readonly surface: boolean;
  readonly gather: boolean;
}

function expectedShape({ shape, layered, cubemap, gather }: Geometry): string | undefined {
  const { length } = shape;
  if (shape.includes(0)) return 'without an empty axis';
  if (cubemap) {
    const fits =
      length === (layered ? 4 : 3) && shape.at(-3) === 6 && shape.at(-2) === shape.at(-1);
    return fits ? undefined : `[${layered ? 'layers, ' : ''}6, size, size] for a cubemap`;
  }
  if (gather) return length === 2 ? undefined : '[height, width] with gather';
  if (length >= (layered ? 2 : 1) && length <= 3) return undefined;
  return layered ? '[layers, width] or [layers, height, width]' : 'of one, two or three axes';
}

export function readGeometry(options: TextureArrayOptions): Geometry {
  const { layered = false, cubemap = false, surface = false, gather = false } = options;
  const format = formatOf('dtype', elementType('dtype', options.dtype));
  const geometry = {
    shape: Object.freeze(checkShape(options.shape, format.type.itemSize)),
    format,
    layered: checkBoolean('layered', layered),
    cubemap: checkBoolean('cubemap', cubemap),
    surface: checkBoolean('surface', surface),
    gather: checkBoolean('gather', gather),
  };
  if (gather && (layered || cubemap)) {
    throw wrongValue('gather', 'false for layers or a cubemap', gather);
  }
  const expected = expectedShape(geometry);
  if (expected) throw wrongValue('shape', expected, geometry.shape);
  return geometry;
}

/** The axes that are filtered and that shrink from level to level, so neither layers nor faces. */
export function spatialAxes({ shape, layered, cubemap }: Geometry): readonly number[] {
  return shape.slice(Number(layered) + Number(cubemap));
}

export function byteLengthOf({ shape, format }: Geometry): number {
  return sizeOf(shape) * format.type.itemSize;
}

export function levelOf(base: Geometry, level: number): Geometry {
  const fixed = base.shape.length - spatialAxes(base).length;
  const shape = base.shape.map((extent, i) => (i < fixed ? extent : Math.max(extent >> level, 1)));
  return { ...base, shape: Object.freeze(shape) };
}

export function mostLevels(geometry: Geometry): number {
  return Math.floor(Math.log2(Math.max(...spatialAxes(geometry)))) + 1;
}

/** An extent of 0 stands for an axis that it lacks. */
export function descriptorOf(geometry: Geometry): CUDA_ARRAY3D_DESCRIPTOR {
  const { shape, format, layered, cubemap, surface, gather } = geometry;
  const [Width = 0, Height = 0] = spatialAxes(geometry).toReversed();
  const deep = shape.slice(0, Height ? -2 : -1);
  return {
    Width,
    Height,
    Depth: deep.length > 0 ? sizeOf(deep) : 0,
    Format: format.code,
    NumChannels: format.channels,
    Flags:
      (layered ? CUDA_ARRAY3D_LAYERED : 0) |
      (cubemap ? CUDA_ARRAY3D_CUBEMAP : 0) |
      (surface ? CUDA_ARRAY3D_SURFACE_LDST : 0) |
      (gather ? CUDA_ARRAY3D_TEXTURE_GATHER : 0),
  };
}

/** Of an OpenGL image, which is never an array of cubemaps. */
export function geometryOf(descriptor: CUDA_ARRAY3D_DESCRIPTOR): Geometry {
  const { Width, Height, Depth, Flags } = descriptor;
  const has = (flag: number): boolean => (Flags & flag) !== 0;
  return {
    shape: Object.freeze([Depth, Height, Width].filter((extent) => extent > 0)),
    format: formatWithCode(descriptor.Format, descriptor.NumChannels),
    layered: has(CUDA_ARRAY3D_LAYERED),
    cubemap: has(CUDA_ARRAY3D_CUBEMAP),
    surface: has(CUDA_ARRAY3D_SURFACE_LDST),
    gather: has(CUDA_ARRAY3D_TEXTURE_GATHER),
  };
}
