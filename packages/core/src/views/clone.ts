import { addressOf, gather } from '@cuda-ts/bindings/support';
import { checkInArray } from './host-bytes.js';
import { denseLayout } from './layout.js';
import { walkOver } from './pairing.js';
import { Region } from './region.js';
import { newTypedArray, type TypedArray } from './typed-arrays.js';

/** A new, contiguous region of zeros in JavaScript's memory, with the same shape and type. */
export function hostRegionLike(
  like: Pick<Region, 'type' | 'shape' | 'itemSize' | 'byteLength'>,
): Region {
  const { type, shape, itemSize, byteLength } = like;
  // V8 limits the number of a typed array's elements, not its bytes, so 8-byte elements allow the most.
  const words = newTypedArray('float64', Math.ceil(byteLength / 8)) as TypedArray;
  const { source } = Region.ofTypedArray('words', words);
  return new Region(source, type, denseLayout(shape, itemSize), false);
}

export function cloned(region: Region): Region {
  region.blockForHost(false);
  const copy = hostRegionLike(region);
  if (copy.byteLength === 0) return copy;
  if (region.source.host) checkInArray(region.source.host, region, region.itemSize);
  const memory = region.source.host ?? region.address - BigInt(region.byteOffset);
  const walk = walkOver(memory, region, region.itemSize);
  const start = addressOf(copy.source.host as TypedArray);
  for (let done = 0; done < walk.units;) {
    done += gather(start + BigInt(done * walk.packedUnit), walk, done, walk.units - done);
  }
  return copy;
}
