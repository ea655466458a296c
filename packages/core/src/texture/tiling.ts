// The options of a tensor map. The driver answers every mistake in them with one bare status.

import {
  CUtensorMapDataType as DataType,
  CUtensorMapFloatOOBfill as Fill,
  CUtensorMapInterleave as Interleave,
  CUtensorMapL2promotion as Promotion,
  CUtensorMapSwizzle as Swizzle,
} from '@cuda-ts/bindings/driver';
import { checkArray, checkInteger, checkKeyOf, checkOptions } from '../common/checks.js';
import { outOfRange, show, unsupportedDType, wrongValue } from '../common/errors.js';
import type { ElementType } from '../views/dtype.js';
import { sizeOf } from '../views/layout.js';

/** How a {@link TensorMap} treats elements. `tfloat32` rounds them as they are loaded. */
export type TensorDataType =
  | `uint${8 | 16 | 32 | 64}`
  | `int${32 | 64}`
  | `float${16 | 32 | 64}`
  | 'bfloat16'
  | 'float32-ftz'
  | 'tfloat32'
  | 'tfloat32-ftz';

/** The tiles that a {@link TensorMap} copies. Lists are in the order of the view's axes. */
export interface TensorMapOptions {
  /** The extents of a tile, each from 1 to 256. The last must come to a multiple of 16 bytes. */
  readonly box: readonly number[];
  /** Steps from 1 to 8: a tile has every such element of its box. The last must be 1. */
  readonly elementStrides?: readonly number[] | undefined;
  /** A type of the same size as the view's, which is the default. */
  readonly dataType?: TensorDataType | undefined;
  /** The view's last axis is a group of channels of this size, and no axis of the map. */
  readonly interleave?: 'none' | '16B' | '32B' | undefined;
  /** Shuffles the 16-byte pieces of each row in shared memory. A row may be at most this long. */
  readonly swizzle?: 'none' | '32B' | '64B' | '128B' | undefined;
  /** How much the L2 cache fetches at once. */
  readonly l2Promotion?: 'none' | '64B' | '128B' | '256B' | undefined;
  /** What is loaded from outside the view. The default is `'zero'`, and `'nan'` needs floats. */
  readonly outOfBounds?: 'zero' | 'nan' | undefined;
}

const dataTypes: Record<TensorDataType, [code: DataType, itemSize: number]> = {
  uint8: [DataType.CU_TENSOR_MAP_DATA_TYPE_UINT8, 1],
  uint16: [DataType.CU_TENSOR_MAP_DATA_TYPE_UINT16, 2],
  uint32: [DataType.CU_TENSOR_MAP_DATA_TYPE_UINT32, 4],
  uint64: [DataType.CU_TENSOR_MAP_DATA_TYPE_UINT64, 8],
  int32: [DataType.CU_TENSOR_MAP_DATA_TYPE_INT32, 4],
  int64: [DataType.CU_TENSOR_MAP_DATA_TYPE_INT64, 8],
  float16: [DataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2],
  float32: [DataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4],
  float64: [DataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8],
  bfloat16: [DataType.CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2],
  'float32-ftz': [DataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ, 4],
  tfloat32: [DataType.CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4],
  'tfloat32-ftz': [DataType.CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ, 4],
};
const interleaves = {
  none: Interleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
  '16B': Interleave.CU_TENSOR_MAP_INTERLEAVE_16B,
  '32B': Interleave.CU_TENSOR_MAP_INTERLEAVE_32B,
};
const swizzles = {
  none: Swizzle.CU_TENSOR_MAP_SWIZZLE_NONE,
  '32B': Swizzle.CU_TENSOR_MAP_SWIZZLE_32B,
  '64B': Swizzle.CU_TENSOR_MAP_SWIZZLE_64B,
  '128B': Swizzle.CU_TENSOR_MAP_SWIZZLE_128B,
};
const promotions = {
  none: Promotion.CU_TENSOR_MAP_L2_PROMOTION_NONE,
  '64B': Promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_64B,
  '128B': Promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
  '256B': Promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
};
const fills = {
  zero: Fill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
  nan: Fill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA,
};

/** The options, each checked by itself. */
export interface Tiling {
  readonly box: readonly number[];
  readonly steps: readonly number[];
  readonly dataType: TensorDataType | undefined;
  /** These two are in bytes, and 0 for none. */
  readonly group: number;
  readonly span: number;
  readonly modes: readonly [Interleave, Swizzle, Promotion, Fill];
}

export function readTiling(options: TensorMapOptions): Tiling {
  const modes = ['interleave', 'swizzle', 'l2Promotion', 'outOfBounds'];
  checkOptions('TensorMap', options, ['box', 'elementStrides', 'dataType', ...modes]);
  const { elementStrides, dataType, interleave = 'none', swizzle = 'none' } = options;
  const { l2Promotion = 'none', outOfBounds = 'zero' } = options;
  const upTo = (most: number) => (what: string, value: unknown) =>
    checkInteger(what, value, 1, most);
  const box = Object.freeze(checkArray('box', options.box, upTo(256)));
  if (interleave === '32B' && swizzle !== '32B') {
    throw wrongValue('swizzle', "'32B' with interleave: '32B'", swizzle);
  }
  return {
    box,
    steps:
      elementStrides === undefined
        ? box.map(() => 1)
        : checkArray('elementStrides', elementStrides, upTo(8)),
    dataType: dataType === undefined ? undefined : checkKeyOf('dataType', dataType, dataTypes),
    modes: [
      interleaves[checkKeyOf('interleave', interleave, interleaves)],
      swizzles[checkKeyOf('swizzle', swizzle, swizzles)],
      promotions[checkKeyOf('l2Promotion', l2Promotion, promotions)],
      fills[checkKeyOf('outOfBounds', outOfBounds, fills)],
    ],
    group: parseInt(interleave) || 0,
    span: parseInt(swizzle) || 0,
  };
}

/** What the engine has no type for is moved as unsigned words. */
export function dataTypeOf({ dataType, modes }: Tiling, type: ElementType): DataType {
  const own = Object.hasOwn(dataTypes, type.name) ? type.name : `uint${8 * type.itemSize}`;
  if (!Object.hasOwn(dataTypes, own)) {
    const message = `view must have elements of 1, 2, 4 or 8 bytes, but got ${show(type.name)}`;
    throw unsupportedDType(message);
  }
  const name = dataType ?? (own as TensorDataType);
  const [code, itemSize] = dataTypes[name];
  if (itemSize !== type.itemSize) {
    throw wrongValue('dataType', `of ${type.itemSize} bytes, as ${type.name} is`, name);
  }
  if (modes[3] === fills.nan && !name.includes('float')) {
    throw wrongValue(
      'outOfBounds',
      `'zero' for ${dataType ?? type.name}, which is no float`,
      'nan',
    );
  }
  return code;
}

/** Checks the box against a map of `rank` axes, and gives the bytes that one tile moves. */
export function checkBox(
  tiling: Tiling,
  rank: number,
  itemSize: number,
  mostBytes: number,
): number {
  const { box, steps, group, span } = tiling;
  const oneEach = `an array of ${rank}, one for each axis${group ? ' but the last' : ''}`;
  if (box.length !== rank) throw wrongValue('box', oneEach, box);
  if (steps.length !== rank) throw wrongValue('elementStrides', oneEach, steps);
  const [last, width] = [rank - 1, box[rank - 1] as number];
  if ((width * itemSize) % 16 !== 0) {
    throw outOfRange(`box[${last}]`, `a multiple of ${16 / itemSize}, to come to 16 bytes`, width);
  }
  if (!group && span && width * itemSize > span) {
    throw outOfRange(`box[${last}]`, `at most ${span / itemSize} with swizzle: '${span}B'`, width);
  }
  if (!group && steps[last] !== 1) {
    throw outOfRange(`elementStrides[${last}]`, '1, as the last axis takes no steps', steps[last]);
  }
  if (group && box[1] !== 1) {
    throw outOfRange('box[1]', '1 with interleave, as a tile has one group of channels', box[1]);
  }
  const extents = box.map((extent, axis) => Math.ceil(extent / (steps[axis] as number)));
  const bytes = sizeOf(extents) * (group || itemSize);
  // A swizzle pads each row to its own length.
  const padded = span && !group ? (bytes / (width * itemSize)) * span : bytes;
  if (padded <= mostBytes) return bytes;
  throw outOfRange('The bytes of a box', `at most a block's ${mostBytes} of shared memory`, padded);
}
