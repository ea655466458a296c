// Checks an array's shape against a span, an mdspan or a view, and writes its extents and strides.
import type { Span } from '../compiler/parameter.js';
import { isDense, mayOverlap, spanOf } from '../views/layout.js';
import type { Region } from '../views/region.js';
import { type Scalar, scalars, tryWriteScalar } from '../views/scalar.js';
import { unsuitable } from '../work/operand.js';
import type { Slot } from './plan.js';

/** An error's code, and what the argument must be or have. */
type Complaint = readonly [string, string];

/** Kernels may count on it: an index then stays exact as a double, with room for arithmetic. */
const mostViewExtent = 2 ** 48;

function wholeElements(itemSize: number): Complaint {
  return ['ERR_INVALID_ARG_TYPE', `have whole elements of ${itemSize} bytes`];
}

function viewComplaint(
  { extents, itemSize }: Span,
  region: Region,
  targetAlignment: number,
): Complaint | undefined {
  const { shape, byteStrides, type } = region;
  if (type?.itemSize !== itemSize) return wholeElements(itemSize);
  const rank = extents.length;
  if (shape.length !== rank) {
    return ['ERR_INVALID_ARG_VALUE', `have ${rank} ${rank === 1 ? 'axis' : 'axes'}`];
  }
  const alignment = region.byteLength === 0 ? 1 : targetAlignment;
  for (let axis = 0; axis < rank; axis++) {
    const extent = shape[axis] as number;
    if (extent > mostViewExtent) return ['ERR_OUT_OF_RANGE', 'have no extent above 2^48'];
    if (extent > 1 && ((byteStrides[axis] as number) & (alignment - 1)) !== 0) {
      return ['ERR_MISALIGNED', `have strides that are multiples of ${alignment} bytes`];
    }
  }
  return undefined;
}

/** With no bigint, which would be allocated. */
function writeInt64(data: DataView, offset: number, value: number): void {
  data.setInt32(offset, value | 0, true);
  data.setInt32(offset + 4, Math.floor(value / 2 ** 32), true);
}

function writeView(data: DataView, slot: Slot, region: Region, value: unknown): void {
  const span = slot.parameter.span as Span;
  const complaint = viewComplaint(span, region, (slot.data as Slot).targetAlignment);
  if (complaint) throw unsuitable(complaint[0], { what: slot.what, value }, complaint[1]);
  const { shape, byteStrides } = region;
  for (let axis = 0; axis < shape.length; axis++) {
    const extentAt = slot.offset + (span.extentOffsets[axis] as number);
    const strideAt = slot.offset + (span.strideOffsets[axis] as number);
    writeInt64(data, extentAt, shape[axis] as number);
    writeInt64(data, strideAt, byteStrides[axis] as number);
  }
}

function strideComplaint({ policy, itemSize }: Span, region: Region): Complaint | undefined {
  const { shape, byteStrides, contiguous } = region;
  if (policy === 'left') {
    const transposed = { shape: shape.toReversed(), byteStrides: byteStrides.toReversed() };
    if (isDense(transposed, itemSize)) return undefined;
    return [
      'ERR_NOT_CONTIGUOUS',
      'be contiguous with its first axis varying fastest, for layout_left',
    ];
  }
  if (contiguous) return undefined;
  if (policy === 'right') {
    return ['ERR_NOT_CONTIGUOUS', 'be contiguous, unless the parameter has layout_stride'];
  }
  const isWhole = (stride: number, axis: number): boolean =>
    shape[axis] === 1 || (stride > 0 && stride % itemSize === 0);
  if (byteStrides.every(isWhole) && !mayOverlap(region, itemSize)) return undefined;
  const expected = 'have strides of whole elements that are positive and let no two overlap';
  return ['ERR_INVALID_ARG_VALUE', expected];
}

function complaintOf(span: Span, region: Region, shape: readonly number[]): Complaint | undefined {
  const { policy, extents, itemSize } = span;
  const isFlat = policy === 'span';
  if (isFlat ? !Number.isInteger(shape[0]) : !region.type || region.itemSize !== itemSize) {
    return wholeElements(itemSize);
  }
  const fits = (extent: number | null, i: number): boolean =>
    extent === null || extent === shape[i];
  if (shape.length !== extents.length || !extents.every(fits)) {
    const shown = extents.map((extent) => extent ?? '?').join(', ');
    return [
      'ERR_INVALID_ARG_VALUE',
      isFlat ? `have ${shown} elements` : `have the shape [${shown}]`,
    ];
  }
  return isFlat ? undefined : strideComplaint(span, region);
}

export function writeShape(data: DataView, slot: Slot, region: Region, value: unknown): void {
  const span = slot.parameter.span as Span;
  const { policy, extents, itemSize, indexType } = span;
  if (policy === 'view') return writeView(data, slot, region, value);
  const shape = policy === 'span' ? [region.byteLength / itemSize] : region.shape;
  const complaint = complaintOf(span, region, shape);
  if (complaint) throw unsuitable(complaint[0], { what: slot.what, value }, complaint[1]);

  const index = scalars.get(indexType) as Scalar;
  // The kernel computes each element's offset in the index type, so the largest has to fit too.
  const { start, end } = region.contiguous
    ? { start: 0, end: region.byteLength }
    : spanOf(region, itemSize);
  let fits = (end - start) / itemSize <= index.highest;
  for (let axis = 0, dynamic = 0; axis < shape.length; axis++) {
    const extent = shape[axis] as number;
    if (extents[axis] === null) {
      const offset = slot.offset + (span.extentOffsets[dynamic++] as number);
      fits &&= tryWriteScalar(data, offset, index, extent);
    }
    if (policy !== 'stride') continue;
    // A stride that reaches no second element can be anything in a view, but must be positive in C++.
    const stride = (region.byteStrides[axis] as number) / itemSize;
    const isValid = Number.isInteger(stride) && stride > 0 && stride <= index.highest;
    const offset = slot.offset + (span.strideOffsets[axis] as number);
    tryWriteScalar(data, offset, index, isValid ? stride : 1);
  }
  if (fits) return;
  const expected = `reach over at most ${index.highest} elements, for an index of ${indexType}`;
  throw unsuitable('ERR_OUT_OF_RANGE', { what: slot.what, value }, expected);
}
