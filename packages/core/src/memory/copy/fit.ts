// Whether two things can be the ends of one copy.
import { show, wrongValue } from '../../common/errors.js';
import { denseLayout, mayOverlap } from '../../views/layout.js';
import { Region } from '../../views/region.js';
import { isTypedArray } from '../../views/typed-arrays.js';
import { checkWritable } from '../operand.js';

/** An argument of a copy. */
export interface Side {
  /** What errors call it. */
  readonly what: string;
  readonly value: unknown;
  readonly region: Region;
}

export function checkDestination(side: Side): void {
  checkWritable(side);
  const { what, value, region } = side;
  if (!region.contiguous && mayOverlap(region, region.itemSize)) {
    throw wrongValue(what, 'a view whose elements do not overlap', value);
  }
}

function shaped(flat: Region, shape: readonly number[], type: Region['type']): Region {
  const layout = denseLayout(shape, type?.itemSize ?? 1, flat.byteOffset);
  return new Region(flat.source, type, layout, flat.readonly);
}

/**
 * Gives both the same shape. Typed arrays are flat and buffers untyped, so each is held only to what
 * it can say. `type` is that of the source's elements when they arrive.
 */
export function fit(from: Side, to: Side, type = from.region.type): [Region, Region] {
  checkDestination(to);
  const isFlat = ({ value, region }: Side): boolean => !region.type || isTypedArray(value);
  const [source, target] = [from.region, to.region];
  const arriving = (source.byteLength / source.itemSize) * (type?.itemSize ?? 1);
  if (
    arriving !== target.byteLength ||
    (type && target.type && type.key !== target.type.key) ||
    (!isFlat(from) && !isFlat(to) && source.shape.join() !== target.shape.join())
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
