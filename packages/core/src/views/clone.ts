import { addressOf, gather } from '@cuda-ts/bindings/support';
import { checkBounds, denseLayout } from './layout.js';
import { walkOver } from './pairing.js';
import { Region } from './region.js';
import { checkAttached, newTypedArray, type TypedArray } from './typed-arrays.js';
import { checkHostAccessible } from './window.js';

/** Zeros in JavaScript's memory, in the shape and type of a region and without its gaps. */
export function hostRegionLike({ type, shape, itemSize, byteLength }: Region): Region {
  // The engine limits an array's elements rather than its bytes, so wide ones go furthest.
  const words = newTypedArray('float64', Math.ceil(byteLength / 8)) as TypedArray;
  const { source } = Region.ofTypedArray('words', words);
  return new Region(source, type, denseLayout(shape, itemSize), false);
}

export function cloned(region: Region): Region {
  checkHostAccessible(region);
  const copy = hostRegionLike(region);
  if (copy.byteLength === 0) return copy;
  if (region.source.host) {
    checkAttached("The view's array", region.source.host);
    checkBounds(region, region.itemSize, region.source.host.byteLength);
  }
  const memory = region.source.host ?? region.address - BigInt(region.byteOffset);
  const walk = walkOver(memory, region, region.itemSize);
  const start = addressOf(copy.source.host as TypedArray);
  for (let done = 0; done < walk.units;) {
    done += gather(start + BigInt(done * walk.packedUnit), walk, done, walk.units - done);
  }
  return copy;
}
