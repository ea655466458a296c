// The checks of an argument that is memory.
import type { Allocation } from '../allocation/allocation.js';
import {
  closedError,
  notContiguous,
  show,
  withCode,
  wrongType,
  wrongValue,
} from '../common/errors.js';
import { denseLayout, isSameShape, mayOverlap } from '../views/layout.js';
import { Region, regionOf } from '../views/region.js';
import { isTypedArray } from '../views/typed-arrays.js';

/** An argument that is a buffer, a view or a typed array. */
export interface Operand {
  /** What errors call it. */
  readonly what: string;
  readonly value: unknown;
  readonly region: Region;
}

/** One that is CUDA memory. */
export interface CudaOperand extends Operand {
  readonly allocation: Allocation;
}

export function operandOf(what: string, value: unknown): CudaOperand {
  const region = regionOf(value);
  if (!region?.device) throw wrongType(what, 'a buffer, an array or a view of CUDA memory', value);
  if (region.device.closed) throw closedError(what);
  return { what, value, region, allocation: region.device };
}

export function unsuitable(
  code: string,
  { what, value }: Omit<Operand, 'region'>,
  expected: string,
  advice?: string,
): TypeError {
  const message = `${what} must ${expected}, but got ${show(value)}${advice ? `. ${advice}` : ''}`;
  return withCode(code, new TypeError(message));
}

export function contiguousOperandOf(what: string, value: unknown, advice?: string): CudaOperand {
  const operand = operandOf(what, value);
  if (operand.region.contiguous) return operand;
  throw notContiguous(what, value, advice);
}

export function checkWritable({ what, value, region }: Operand): void {
  if (region.readonly) throw withCode('ERR_READ_ONLY', new TypeError(`${what} is read-only`));
  if (!region.contiguous && mayOverlap(region, region.itemSize)) {
    throw wrongValue(what, 'a view whose elements do not overlap', value);
  }
}

function shaped(flat: Region, shape: readonly number[], type: Region['type']): Region {
  const layout = denseLayout(shape, type?.itemSize ?? 1, flat.byteOffset);
  return new Region(flat.source, type, layout, flat.readonly);
}

/**
 * Checks that the two can be the ends of one copy, and gives both the same shape. A typed array has
 * no shape to compare, and a buffer no type. `type` is that of the elements when they arrive.
 */
export function matchEnds(from: Operand, to: Operand, type = from.region.type): [Region, Region] {
  checkWritable(to);
  const isFlat = ({ value, region }: Operand): boolean => !region.type || isTypedArray(value);
  const [source, target] = [from.region, to.region];
  const arriving = (source.byteLength / source.itemSize) * (type?.itemSize ?? 1);
  if (
    arriving !== target.byteLength ||
    (type && target.type && type.key !== target.type.key) ||
    (!isFlat(from) && !isFlat(to) && !isSameShape(source.shape, target.shape))
  ) {
    const converted = type === source.type ? '' : `, converted to ${type?.name}`;
    const expected = `of the same type and shape as ${show(from.value)}${converted}`;
    throw wrongValue(to.what, expected, to.value);
  }
  if (target.type && isFlat(from)) {
    return [shaped(source, target.shape, source.type ?? target.type), target];
  }
  return [source, isFlat(to) ? shaped(target, source.shape, type) : target];
}
