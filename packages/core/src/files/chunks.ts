// Cuts the arrays of a file into chunks, each of which is one read or one write.
import { isBigEndian } from '../views/composites.js';
import type { StoredArray } from './stored-array.js';

export const chunkBytes = 4 * 2 ** 20;
/** Each is a call of the driver, and the event loop waits for all those of a chunk. */
const maxPieces = 128;
/** The widest unit in which the addon moves the elements of a view. */
const widestUnit = 16;

/** Where an array lies in its file. */
export type Placed = Pick<StoredArray, 'position' | 'byteLength'>;

/** The part of an array that lies in a chunk. */
export interface Piece<T> {
  readonly array: T;
  /** Within the array's packed bytes. */
  readonly offset: number;
  /** Within the chunk. */
  readonly start: number;
  readonly length: number;
}

/** A run of the file's bytes. Small arrays that are neighbours share one. */
export interface FileChunk<T> {
  readonly position: number;
  length: number;
  readonly pieces: Piece<T>[];
}

/** A big-endian element is swapped as a whole, so no chunk may end within one. */
export function readUnit({ type }: StoredArray): number {
  return isBigEndian(type) ? type.itemSize : widestUnit;
}

/** In the file's order. An array is cut only at multiples of its unit, which must fit in a chunk. */
export function chunksOf<T extends Placed>(
  arrays: readonly T[],
  unitOf: (array: T) => number = () => widestUnit,
): FileChunk<T>[] {
  const chunks: FileChunk<T>[] = [];
  for (const array of arrays.toSorted((a, b) => a.position - b.position)) {
    const { byteLength } = array;
    const most = chunkBytes - (chunkBytes % unitOf(array));
    for (let offset = 0; offset < byteLength; offset += most) {
      const position = array.position + offset;
      const length = Math.min(most, byteLength - offset);
      let chunk = chunks.at(-1);
      if (!chunk || !canJoin(chunk, position, length)) {
        chunks.push((chunk = { position, length: 0, pieces: [] }));
      }
      chunk.pieces.push({ array, offset, start: chunk.length, length });
      chunk.length += length;
    }
  }
  return chunks;
}

function canJoin(chunk: FileChunk<unknown>, position: number, length: number): boolean {
  const hasRoom = chunk.length + length <= chunkBytes && chunk.pieces.length < maxPieces;
  return hasRoom && chunk.position + chunk.length === position;
}
