import { addressOf, gather } from '@cuda-ts/bindings/support';
import { denseLayout } from './layout.js';
import { walkOver } from './pairing.js';
import { Region } from './region.js';
import { checkWindowLength } from './typed-arrays.js';
import { checkHostAccessible } from './window.js';

/** Zeros in JavaScript's memory, in the shape and type of a region and without its gaps. */
export function hostRegionLike({ type, shape, itemSize, byteLength }: Region): Region {
  checkWindowLength('A copy in JavaScript memory', byteLength, 'Take it in parts, with slice()');
  const { source } = Region.ofTypedArray('bytes', new Uint8Array(byteLength));
  return new Region(source, type, denseLayout(shape, itemSize), false);
}

export function cloned(region: Region): Region {
  checkHostAccessible(region);
  const copy = hostRegionLike(region);
  if (copy.byteLength === 0) return copy;
  const memory = region.source.host ?? region.address - BigInt(region.byteOffset);
  const walk = walkOver(memory, region, region.itemSize);
  const start = addressOf(copy.source.host as Uint8Array);
  for (let done = 0; done < walk.units;) {
    done += gather(start + BigInt(done * walk.packedUnit), walk, done, walk.units - done);
  }
  return copy;
}
