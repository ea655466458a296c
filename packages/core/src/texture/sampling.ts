// The options of a texture, and what they are to the driver, which would ignore those that do not apply.

import {
  CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION,
  CU_TRSF_NORMALIZED_COORDINATES,
  CU_TRSF_READ_AS_INTEGER,
  CU_TRSF_SEAMLESS_CUBEMAP,
  CU_TRSF_SRGB,
  CUaddress_mode,
  type CUDA_TEXTURE_DESC,
  CUfilter_mode,
} from '@cuda-ts/bindings/driver';
import {
  checkArray,
  checkBoolean,
  checkInteger,
  checkKeyOf,
  checkOneOf,
} from '../common/checks.js';
import { outOfRange, unsupportedOption, wrongType, wrongValue } from '../common/errors.js';
import type { Format } from './format.js';

/** What a coordinate outside the texture reads: the edge, a repeat, a reflection or `borderColor`. */
export type AddressMode = 'clamp' | 'wrap' | 'mirror' | 'border';

/** The nearest value, or a blend of the neighbours. */
export type FilterMode = 'point' | 'linear';

/** How a {@link Texture} is sampled. An option that could have no effect throws. */
export interface TextureOptions {
  /**
   * One mode, or one for each axis in the order of the shape, layers left out. The default is
   * `'clamp'`. `'wrap'` and `'mirror'` need `normalizedCoords`.
   */
  readonly addressMode?: AddressMode | readonly AddressMode[] | undefined;
  /** The default is `'point'`. `'linear'` needs texels that are read as floats. */
  readonly filterMode?: FilterMode | undefined;
  /** `'normalizedFloat'` reads 8- and 16-bit integers as floats from 0, or -1, to 1. */
  readonly readMode?: 'elementType' | 'normalizedFloat' | undefined;
  /** Coordinates run from 0 to 1, and not to the extent. A mipmap's always do. */
  readonly normalizedCoords?: boolean | undefined;
  /** Decode `uint8` channels from sRGB to linear. It needs `'normalizedFloat'`. */
  readonly srgb?: boolean | undefined;
  /** What `'border'` reads: one value for each channel, or four, as the kernel gets them. */
  readonly borderColor?: readonly number[] | undefined;
  /** From 1 to 16: the most samples that `tex2DGrad` takes along a stretched footprint. */
  readonly maxAnisotropy?: number | undefined;
  /** Between the levels of a mipmap. The default is `'point'`. */
  readonly mipmapFilterMode?: FilterMode | undefined;
  /** Added to the level that is asked for. */
  readonly mipmapLevelBias?: number | undefined;
  /** The finest level that is read. */
  readonly minMipmapLevelClamp?: number | undefined;
  /** The coarsest level that is read. The default is the last. */
  readonly maxMipmapLevelClamp?: number | undefined;
  /** Blend two levels exactly. With anisotropy, one alone is otherwise read if it is close. */
  readonly disableTrilinearOptimization?: boolean | undefined;
  /** Filter across the edges of a cubemap's faces. */
  readonly seamlessCubemap?: boolean | undefined;
}

const mipmapOptions = [
  'mipmapFilterMode',
  'mipmapLevelBias',
  'minMipmapLevelClamp',
  'maxMipmapLevelClamp',
  'disableTrilinearOptimization',
] as const;
const coordinateOptions = [
  'addressMode',
  'filterMode',
  'normalizedCoords',
  'borderColor',
  'maxAnisotropy',
] as const;
export const textureOptions = [
  ...coordinateOptions,
  'readMode',
  'srgb',
  ...mipmapOptions,
  'seamlessCubemap',
] as const;

/** What the options depend on. */
export interface Sampled {
  readonly format: Format;
  /** How many coordinates are filtered: 0 for linear memory, which is fetched by index. */
  readonly axes: number;
  readonly levels?: number | undefined;
  readonly cubemap?: boolean;
}

const addressModes = {
  clamp: CUaddress_mode.CU_TR_ADDRESS_MODE_CLAMP,
  wrap: CUaddress_mode.CU_TR_ADDRESS_MODE_WRAP,
  mirror: CUaddress_mode.CU_TR_ADDRESS_MODE_MIRROR,
  border: CUaddress_mode.CU_TR_ADDRESS_MODE_BORDER,
};

function needs(option: string, requirement: string): TypeError {
  return unsupportedOption(`${option} needs ${requirement}`);
}

function checkNumber(what: string, value: unknown, lowest: number, highest: number): number {
  if (typeof value !== 'number') throw wrongType(what, 'a number', value);
  if (value >= lowest && value <= highest) return value;
  throw outOfRange(what, `from ${lowest} to ${highest}`, value);
}

function filterOf(what: string, mode: unknown, readsFloats: boolean): CUfilter_mode {
  if (checkOneOf(what, mode, ['point', 'linear']) === 'point') {
    return CUfilter_mode.CU_TR_FILTER_MODE_POINT;
  }
  if (readsFloats) return CUfilter_mode.CU_TR_FILTER_MODE_LINEAR;
  throw needs(`${what}: 'linear'`, "texels that are floats, or readMode: 'normalizedFloat'");
}

/** From x on. */
function addressModesOf(given: unknown, axes: number, normalized: boolean): AddressMode[] {
  const check = (what: string, value: unknown): AddressMode => {
    const mode = checkKeyOf(what, value, addressModes);
    if (normalized || mode === 'clamp' || mode === 'border') return mode;
    throw needs(`${what}: '${mode}'`, 'normalizedCoords: true');
  };
  if (!Array.isArray(given)) return Array<AddressMode>(3).fill(check('addressMode', given));
  const modes = checkArray('addressMode', given, check);
  if (modes.length === axes) return modes.reverse();
  throw wrongValue('addressMode', `one mode or an array of ${axes}, one for each axis`, modes);
}

/** The driver takes a float, and gives a kernel that reads integers the low bits of that. */
function borderValue(what: string, value: unknown, format: Format, readsFloats: boolean): number {
  const { name, itemSize } = format.channel;
  const isSigned = name.startsWith('int');
  if (!format.isInteger) {
    const most = name === 'float16' ? 65504 : 3.4028234663852886e38;
    return value === Infinity || value === -Infinity
      ? value
      : checkNumber(what, value, -most, most);
  }
  if (readsFloats) return checkNumber(what, value, isSigned ? -1 : 0, 1);
  const span = 2 ** (8 * itemSize);
  const lowest = isSigned ? -span / 2 : 0;
  const bits = (checkInteger(what, value, lowest, lowest + span - 1) + span) % span;
  const [asFloat = NaN] = new Float32Array(Uint32Array.of(bits).buffer);
  if (!Number.isNaN(asFloat)) return asFloat;
  throw outOfRange(what, "an integer whose 32 bits are not a float's NaN", value);
}

function borderOf(
  given: unknown,
  format: Format,
  readsFloats: boolean,
): CUDA_TEXTURE_DESC['borderColor'] {
  const values = checkArray('borderColor', given, (what, value) =>
    borderValue(what, value, format, readsFloats),
  );
  if (values.length !== format.channels && values.length !== 4) {
    throw wrongValue('borderColor', `an array of ${format.channels}, one for each channel`, given);
  }
  const [r = 0, g = 0, b = 0, a = 0] = values;
  return [r, g, b, a];
}

function mipmapping(
  options: TextureOptions,
  levels: number,
  readsFloats: boolean,
): CUDA_TEXTURE_DESC.Init {
  const { mipmapFilterMode = 'point', mipmapLevelBias = 0 } = options;
  const { minMipmapLevelClamp: min = 0, maxMipmapLevelClamp: max = levels - 1 } = options;
  return {
    mipmapFilterMode: filterOf('mipmapFilterMode', mipmapFilterMode, readsFloats),
    mipmapLevelBias: checkNumber('mipmapLevelBias', mipmapLevelBias, -15, 15),
    minMipmapLevelClamp: checkNumber('minMipmapLevelClamp', min, 0, levels - 1),
    maxMipmapLevelClamp: checkNumber('maxMipmapLevelClamp', max, min, levels - 1),
  };
}

function refuseInapplicable(options: TextureOptions, { axes, levels, cubemap }: Sampled): void {
  const refuse = (keys: readonly (keyof TextureOptions)[], requirement: string): void => {
    const given = keys.find((key) => options[key] !== undefined && options[key] !== false);
    if (given) throw needs(given, requirement);
  };
  if (axes === 0) {
    refuse(coordinateOptions, 'an array or a view of two axes. A view of one is fetched by index');
  }
  if (levels === undefined) refuse(mipmapOptions, 'a MipmappedArray');
  if (!cubemap) refuse(['seamlessCubemap'], 'a cubemap');
  if (options.seamlessCubemap === true) refuse(['addressMode'], 'seamlessCubemap to be false');
}

/** `options` must be plain data, since they are read more than once. */
export function samplingOf(options: TextureOptions, sampled: Sampled): CUDA_TEXTURE_DESC.Init {
  const { format, axes, levels } = sampled;
  const { addressMode = 'clamp', filterMode = 'point', readMode = 'elementType' } = options;
  const { normalizedCoords = levels !== undefined, borderColor, maxAnisotropy = 1 } = options;
  const flag = (key: keyof TextureOptions, bit: number): number =>
    options[key] !== undefined && checkBoolean(key, options[key]) ? bit : 0;
  refuseInapplicable(options, sampled);

  const scales =
    checkOneOf('readMode', readMode, ['elementType', 'normalizedFloat']) !== 'elementType';
  if (scales && !(format.isInteger && format.channel.itemSize < 4)) {
    throw needs("readMode: 'normalizedFloat'", `integers of 8 or 16 bits, not ${format.type.name}`);
  }
  const srgb = flag('srgb', CU_TRSF_SRGB);
  if (srgb && !(scales && format.channel.name === 'uint8')) {
    throw needs('srgb', "channels of uint8, and readMode: 'normalizedFloat'");
  }
  if (!checkBoolean('normalizedCoords', normalizedCoords) && levels !== undefined) {
    throw wrongValue('normalizedCoords', 'true for a MipmappedArray', normalizedCoords);
  }
  const readsFloats = scales || !format.isInteger;
  const modes = addressModesOf(addressMode, axes, normalizedCoords);
  if (borderColor !== undefined && !modes.includes('border')) {
    throw needs('borderColor', "addressMode: 'border'");
  }
  const [x = 'clamp', y = 'clamp', z = 'clamp'] = modes;
  return {
    addressMode: [addressModes[x], addressModes[y], addressModes[z]],
    filterMode: filterOf('filterMode', filterMode, readsFloats),
    maxAnisotropy: checkInteger('maxAnisotropy', maxAnisotropy, 1, 16),
    ...(borderColor !== undefined && { borderColor: borderOf(borderColor, format, readsFloats) }),
    ...(levels !== undefined && mipmapping(options, levels, readsFloats)),
    flags:
      srgb |
      (readsFloats ? 0 : CU_TRSF_READ_AS_INTEGER) |
      (normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
      flag('disableTrilinearOptimization', CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) |
      flag('seamlessCubemap', CU_TRSF_SEAMLESS_CUBEMAP),
  };
}
