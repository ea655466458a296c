import { scatter } from '@cuda-ts/bindings/support';
import type { Steps } from '../common/steps.js';
import { shareEventLoop } from '../transfer/turns.js';
import { hostRegionLike } from '../views/clone.js';
import { Region } from '../views/region.js';
import type { TypedArray } from '../views/typed-arrays.js';
import { StridedMemoryView } from '../views/view.js';
import { toNativeOrder } from './byte-order.js';
import { chunkBytes, chunksOf, type Piece, readUnit } from './chunks.js';
import { moveHostPiece } from './host-piece.js';
import type { InputFile } from './input-file.js';
import { inSlots, readSlots } from './slots.js';
import { inFileOrder, type Wanted } from './stored-array.js';

interface Target extends Wanted {
  /** The result's memory, in the order of the file's elements. */
  readonly region: Region;
}

/** Only an array in Fortran order needs room between the file and the result. */
interface Slot {
  bytes?: Uint8Array;
}

function* readPiece(file: InputFile, piece: Piece<Target>, slot: Slot): Steps<void> {
  const { array, offset, length } = piece;
  const { region } = array;
  const bytes = region.contiguous
    ? new Uint8Array((region.source.host as TypedArray).buffer, offset, length)
    : (slot.bytes ??= new Uint8Array(Math.min(chunkBytes, array.byteLength))).subarray(0, length);
  yield* file.readInto(bytes, array.position + offset);
  yield* toNativeOrder(array.type, bytes);
  if (!region.contiguous) yield* moveHostPiece(scatter, region, { ...piece, start: 0 }, bytes);
}

/** Reads arrays into JavaScript's memory, which nobody else can reach until they are returned. */
export function* loadToHost(
  file: InputFile,
  wanted: readonly Wanted[],
  onChunk: (byteLength: number) => void,
): Steps<StridedMemoryView[]> {
  const views: StridedMemoryView[] = [];
  const targets: Target[] = [];
  for (const array of wanted) {
    yield* shareEventLoop();
    const { type, shape } = array.result;
    const made = hostRegionLike({
      type,
      shape,
      itemSize: type.itemSize,
      byteLength: array.byteLength,
    });
    views.push(new StridedMemoryView(made));
    targets.push({
      ...array,
      region: new Region(made.source, array.type, inFileOrder(array), false),
    });
  }
  const slots = Array.from({ length: readSlots }, (): Slot => ({}));
  yield* inSlots(slots, chunksOf(targets, readUnit), function* (chunk, slot) {
    for (const piece of chunk.pieces) yield* readPiece(file, piece, slot);
    onChunk(chunk.length);
  });
  return views;
}
