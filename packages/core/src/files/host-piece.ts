// Copies between a chunk and a view of host memory in any layout.
import { addressOf, type gather } from '@cuda-ts/bindings/support';
import type { Steps } from '../common/steps.js';
import { shareEventLoop } from '../transfer/turns.js';
import { checkInArray } from '../views/host-bytes.js';
import { walkOver } from '../views/pairing.js';
import type { Region } from '../views/region.js';
import { endOf } from '../work/copy.js';
import type { Piece } from './chunks.js';

/** `move` is `gather` to fill the chunk, or `scatter` to empty it. */
export function* moveHostPiece(
  move: typeof gather,
  region: Region,
  { offset, start, length }: Piece<unknown>,
  chunk: Uint8Array,
): Steps<void> {
  const { host } = region.source;
  for (let done = 0; done < length;) {
    yield* shareEventLoop();
    // Other code has run since the last turn, and may have detached, shrunk or moved the memory.
    if (host) checkInArray(host, region, region.itemSize);
    const walk = walkOver(host ?? endOf(region).base, region, region.itemSize);
    const [address, unit] = [addressOf(chunk) + BigInt(start + done), walk.packedUnit];
    done += unit * move(address, walk, (offset + done) / unit, (length - done) / unit);
  }
}
