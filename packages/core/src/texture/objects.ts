// Texture and surface objects, which are 64-bit handles to kernels.
import {
  type CUDA_RESOURCE_DESC,
  cuDeviceGetTexture1DLinearMaxWidth,
  CUresourcetype,
  cuSurfObjectCreate,
  cuSurfObjectDestroy,
  cuTexObjectCreate,
  cuTexObjectDestroy,
} from '@cuda-ts/bindings/driver';
import { checkOptions } from '../common/checks.js';
import { closedError, notSupported, outOfRange, wrongType, wrongValue } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Resource } from '../context/resource.js';
import { alignUp } from '../views/dtype.js';
import { regionOf } from '../views/region.js';
import { ArrayState, type MipmapState, texelsOf } from './array.js';
import { arrayIn } from './copy.js';
import { type Format, formatOf } from './format.js';
import { spatialAxes } from './geometry.js';
import { checkWithin } from './limits.js';
import { Owned } from './owned.js';
import { type Sampled, samplingOf, type TextureOptions, textureOptions } from './sampling.js';
import {
  checkDenseRows,
  checkStart,
  checkStride,
  type TypedOperand,
  typedOperandOf,
  unsuitable,
} from './view-rules.js';

/** What a texture or a surface reads. */
interface Source extends Sampled {
  readonly resource: Resource & { readonly context: Context; readonly byteLength: number };
  readonly shape: readonly number[];
  readonly description: CUDA_RESOURCE_DESC.Init;
}

export class ObjectState extends Owned {
  readonly format: Format;
  readonly shape: readonly number[];

  constructor(
    readonly handle: bigint,
    { resource, format, shape }: Source,
    destroy: () => void,
  ) {
    super(resource.context, resource.byteLength, destroy, [resource]);
    this.format = format;
    this.shape = shape;
  }
}

function texelSource(texels: ArrayState | MipmapState): Source {
  const { geometry } = texels;
  const common = { ...geometry, resource: texels, axes: spatialAxes(geometry).length };
  if (texels instanceof ArrayState) {
    if (texels.isOnlyCopied) {
      throw notSupported(
        'One level of a mipmap with layers or faces can only be copied, since the driver would ' +
          "confuse its layers. Sample the whole mipmap, or map one { layer } of OpenGL's",
      );
    }
    const res = { array: { hArray: texels.handle } };
    return { ...common, description: { resType: CUresourcetype.CU_RESOURCE_TYPE_ARRAY, res } };
  }
  const res = { mipmap: { hMipmappedArray: texels.handle } };
  const description = { resType: CUresourcetype.CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, res };
  return { ...common, levels: texels.levels, description };
}

function pitchOf(view: TypedOperand): number {
  const { gpu } = view.allocation.context;
  const { shape, itemSize } = view.region;
  const [height, width] = shape as [number, number];
  const most = (['HEIGHT', 'WIDTH'] as const).map((axis) =>
    gpu.attribute(`MAXIMUM_TEXTURE2D_LINEAR_${axis}`),
  );
  checkWithin("source's shape", shape, [most]);
  const [rowBytes, alignment] = [width * itemSize, gpu.attribute('TEXTURE_PITCH_ALIGNMENT')];
  const pitch = height === 1 ? alignUp(rowBytes, alignment) : checkStride(view, 0, alignment);
  if (pitch < rowBytes) {
    throw unsuitable('ERR_INVALID_ARG_VALUE', view, 'have rows that do not overlap');
  }
  const mostPitch = gpu.attribute('MAXIMUM_TEXTURE2D_LINEAR_PITCH');
  if (pitch <= mostPitch) return pitch;
  throw outOfRange("The bytes between source's rows", `at most ${mostPitch} on this device`, pitch);
}

function viewSource(value: unknown): Source {
  if (!regionOf(value)?.device) {
    throw wrongType('source', 'a TextureArray, a MipmappedArray or a view of CUDA memory', value);
  }
  const view = typedOperandOf('source', value);
  const { shape, address, byteLength } = view.region;
  const { context } = view.allocation;
  const format = formatOf("source's dtype", view.type);
  if (shape.length !== 1 && shape.length !== 2) {
    const advice = "Channels belong in the dtype, as in 'uint8x4', and a volume in a TextureArray";
    throw wrongValue('source', 'a view of one or two axes', value, advice);
  }
  checkDenseRows(view);
  checkStart(view, context.gpu.attribute('TEXTURE_ALIGNMENT'));
  const common = { resource: view.allocation, format, shape };
  const texels = { devPtr: address, format: format.code, numChannels: format.channels };
  if (shape.length === 2) {
    const [height, width] = shape as [number, number];
    const res = { pitch2D: { ...texels, width, height, pitchInBytes: pitchOf(view) } };
    const description = { resType: CUresourcetype.CU_RESOURCE_TYPE_PITCH2D, res };
    return { ...common, axes: 2, description };
  }
  const most = context.run(() =>
    cuDeviceGetTexture1DLinearMaxWidth(format.code, format.channels, context.gpu.ordinal),
  );
  checkWithin("source's shape", shape, [[most]]);
  const res = { linear: { ...texels, sizeInBytes: byteLength } };
  return {
    ...common,
    axes: 0,
    description: { resType: CUresourcetype.CU_RESOURCE_TYPE_LINEAR, res },
  };
}

/** Longer than any list that an option takes. */
const mostCopied = 8;

/** Runs every getter now, since one might close the source. */
function plainOptions(options: TextureOptions): TextureOptions {
  checkOptions('Texture', options, textureOptions);
  const read = (key: keyof TextureOptions): [string, unknown] => {
    const value = options[key];
    if (!Array.isArray(value)) return [key, value];
    const length = Math.min(value.length, mostCopied);
    return [key, Array.from({ length }, (_, i): unknown => value[i])];
  };
  return Object.fromEntries(textureOptions.map(read));
}

export function createTexture(value: unknown, options: TextureOptions): ObjectState {
  const plain = plainOptions(options);
  const texels = texelsOf.get(value as object);
  if (texels?.closed) throw closedError('source');
  const source = texels ? texelSource(texels) : viewSource(value);
  const sampling = samplingOf(plain, source);
  const handle = source.resource.context.run(() =>
    cuTexObjectCreate(source.description, sampling, null),
  );
  return new ObjectState(handle, source, () => cuTexObjectDestroy(handle));
}

export function createSurface(value: unknown): ObjectState {
  const array = arrayIn('array', value);
  if (!array) throw wrongType('array', 'a TextureArray', value);
  if (!array.geometry.surface) throw wrongValue('array', 'made with { surface: true }', value);
  const source = texelSource(array);
  const handle = array.context.run(() => cuSurfObjectCreate(source.description));
  return new ObjectState(handle, source, () => cuSurfObjectDestroy(handle));
}
