import { checkInteger } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import { elementType } from './dtype.js';
import { checkBounds, checkShape, denseLayout } from './layout.js';
import { Region } from './region.js';
import { isTypedArray } from './typed-arrays.js';

/** An Apache Arrow `Vector`, or one `Data` chunk of it. */
export interface ArrowColumn {
  /** Its Arrow type. */
  readonly type: {
    /** Its number in Arrow's `Type` enum. */
    readonly typeId: number;
  };
  /** The number of its rows. */
  readonly length: number;
  /** How many of them are null. */
  readonly nullCount: number;
}

interface Chunk extends ArrowColumn {
  readonly type: { readonly typeId: number; readonly precision?: number };
  readonly stride: number;
  readonly values: unknown;
  readonly children: readonly Chunk[];
}

/** From Arrow's schema. Dates, times, timestamps and durations are integers in their own unit. */
const typeIds = { integers: [2, 8, 9, 10, 18], float: 3, fixedSizeList: 16 };
const halfPrecision = 0;
const maxDepth = 32;

export function isArrow(object: object): object is ArrowColumn {
  return 'nullCount' in object && typeof (object as ArrowColumn).type?.typeId === 'number';
}

function chunkRegion(chunk: Chunk | undefined, extents: readonly number[]): Region {
  if (!chunk || !isArrow(chunk)) throw wrongType('A chunk of source', "Arrow's Data", chunk);
  checkInteger('The nesting of source', extents.length, 0, maxDepth);
  const { type, nullCount, stride, values } = chunk;
  if (nullCount !== 0) {
    throw wrongValue('source.nullCount', '0', nullCount, 'A view has no way to show a null');
  }
  if (type.typeId === typeIds.fixedSizeList) {
    return chunkRegion(chunk.children?.[0], [...extents, stride]);
  }
  const isFloat = type.typeId === typeIds.float;
  if (!(isFloat || typeIds.integers.includes(type.typeId)) || stride !== 1) {
    const expected = 'of numbers, times or fixed-size lists of them';
    throw wrongType('An Arrow column', expected, type);
  }
  if (!isTypedArray(values)) throw wrongType("An Arrow column's values", 'a typed array', values);
  const whole = Region.ofTypedArray('source', values);
  const isHalf = isFloat && type.precision === halfPrecision;
  const element = elementType('dtype', isHalf ? 'float16' : whole.dtype);
  // Slicing has moved `values` already: a chunk's offset applies to its bitmaps alone.
  const layout = denseLayout(checkShape(extents, element.itemSize), element.itemSize);
  checkBounds(layout, element.itemSize, whole.byteLength);
  return new Region(whole.source, element, layout, false);
}

export function arrowRegion(column: ArrowColumn): Region {
  const { data = [column] } = column as { data?: unknown };
  if (!Array.isArray(data) || data.length !== 1) {
    const count = Array.isArray(data) ? data.length : data;
    const advice = 'View each of column.data by itself';
    throw wrongValue("The number of an Arrow column's chunks", '1', count, advice);
  }
  return chunkRegion(data[0] as Chunk, [column.length]);
}
