import { CUarray_format } from '@cuda-ts/bindings/driver';
import { notSupported, show, unsupportedDType } from '../common/errors.js';
import { arrayOf } from '../views/composites.js';
import { type ArrayType, elementType, type ElementType, findElementType } from '../views/dtype.js';

/** The dtype of one channel of a texel. */
export type ChannelName = `${'int' | 'uint'}${8 | 16 | 32}` | 'float16' | 'float32';

/** A texel of one, two or four channels. Four halves are `array('float16', 4)`. */
export type TexelType =
  | ChannelName
  | `${Exclude<ChannelName, 'float16'>}x${1 | 2 | 4}`
  | 'float16x2'
  | ArrayType<ChannelName>;

const codes = new Map<string, CUarray_format>([
  ['uint8', CUarray_format.CU_AD_FORMAT_UNSIGNED_INT8],
  ['uint16', CUarray_format.CU_AD_FORMAT_UNSIGNED_INT16],
  ['uint32', CUarray_format.CU_AD_FORMAT_UNSIGNED_INT32],
  ['int8', CUarray_format.CU_AD_FORMAT_SIGNED_INT8],
  ['int16', CUarray_format.CU_AD_FORMAT_SIGNED_INT16],
  ['int32', CUarray_format.CU_AD_FORMAT_SIGNED_INT32],
  ['float16', CUarray_format.CU_AD_FORMAT_HALF],
  ['float32', CUarray_format.CU_AD_FORMAT_FLOAT],
]);

/** A dtype as the texture unit sees it. */
export interface Format {
  readonly type: ElementType;
  readonly channel: ElementType;
  readonly channels: number;
  readonly code: CUarray_format;
  readonly isInteger: boolean;
}

export function formatOf(what: string, type: ElementType): Format {
  const [channel, channels] = type.form === 'sequence' ? [type.element, type.length] : [type, 1];
  const code = codes.get(channel.name);
  if (code !== undefined && [1, 2, 4].includes(channels)) {
    return { type, channel, channels, code, isInteger: channel.name.includes('int') };
  }
  const message =
    `${what} must have 1, 2 or 4 channels of float32, float16 or an integer of up to 32 bits, ` +
    `such as 'uint8x4', but got ${show(type.name)}`;
  throw unsupportedDType(message);
}

export function formatWithCode(code: CUarray_format, channels: number): Format {
  const [name] = [...codes].find(([, each]) => each === code) ?? [];
  if (!name) throw notSupported(`The image's format, 0x${code.toString(16)} to CUDA, has no dtype`);
  const channel = elementType('dtype', name);
  const vector = channels === 1 ? channel : findElementType(`${name}x${channels}`);
  return formatOf('The image', vector ?? arrayOf(channel, channels));
}
