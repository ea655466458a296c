// What saving has in common for both formats.
import { cuMemcpyAsync } from '@cuda-ts/bindings/driver';
import { gather } from '@cuda-ts/bindings/support';
import type { Stream } from '@cuda-ts/core';
import { closedError, wrongType } from '../common/errors.js';
import { releaseAll } from '../common/lifetime.js';
import type { Steps } from '../common/steps.js';
import { usableStreamOf } from '../context/cuda-object.js';
import type { BufferSlice } from '../memory/buffer.js';
import { type ElementType, elementType } from '../views/dtype.js';
import { anyRegionOf, type Region } from '../views/region.js';
import type { TypedArray } from '../views/typed-arrays.js';
import type { StridedMemoryView } from '../views/view.js';
import type { Operand } from '../work/operand.js';
import { chunksOf, type FileChunk, type Placed } from './chunks.js';
import { moveHostPiece } from './host-piece.js';
import { writeOutputFile } from './output-file.js';
import { inPinnedSlots, type PinnedSlot } from './slots.js';
import { withSnapshot } from './snapshot.js';

/** What can be saved: an array or a view in any layout, a typed array, or a buffer as bytes. */
export type Savable = StridedMemoryView | TypedArray | BufferSlice;

/** An array that is to be saved. */
export interface Source extends Pick<Operand, 'what' | 'region'> {
  readonly type: ElementType;
}

interface PlacedSource extends Placed {
  readonly region: Region;
}

export function sourceOf(what: string, value: unknown, stream: Stream | null): Source {
  const region = anyRegionOf(what, value);
  if (!region) throw wrongType(what, 'a DeviceArray, a view, a buffer or a typed array', value);
  if (region.storage?.closed) throw closedError(what);
  if (!stream && !region.isHostAccessible) {
    throw wrongType('stream', `a Stream, since ${what} is on a device`, stream);
  }
  return { what, region, type: region.type ?? elementType('dtype', 'uint8') };
}

function chunksAfter(header: Uint8Array, sources: readonly Source[]): FileChunk<PlacedSource>[] {
  let end = header.length;
  return chunksOf(
    sources.map(({ region }) => {
      const position = end;
      end += region.byteLength;
      return { region, position, byteLength: region.byteLength };
    }),
  );
}

/** Fills a chunk from the device where its array has an address there, and otherwise from the host. */
function* fillChunk(
  { pieces }: FileChunk<PlacedSource>,
  { bytes, address, stream }: PinnedSlot,
  addresses: ReadonlyMap<Region, bigint>,
): Steps<void> {
  for (const piece of pieces) {
    const { array, offset, start, length } = piece;
    const packed = addresses.get(array.region);
    if (packed === undefined) {
      yield* moveHostPiece(gather, array.region, piece, bytes);
    } else {
      const [to, from] = [address + BigInt(start), packed + BigInt(offset)];
      stream.context.run(() => cuMemcpyAsync(to, from, length, stream.handle));
    }
  }
  yield* stream.untilDone();
}

/** Writes the header and then each source's elements in C order. The steps must be begun at once. */
export function* saveArrays(
  on: Stream | null,
  path: string,
  header: Uint8Array,
  sources: readonly Source[],
  isSync: boolean,
): Steps<void> {
  const chunks = chunksAfter(header, sources);
  const onDevice = on ? sources.filter(({ region }) => region.device) : [];
  const onHost = sources.filter(({ region }) => !on || !region.device);
  const releases = onHost.flatMap(({ region }) => region.storage?.retain() ?? []);
  try {
    if (onDevice.length > 0) {
      const stream = usableStreamOf(on);
      // One slot writes the file in order. Writes to a file take turns in any case.
      return yield* withSnapshot(stream, onDevice, isSync, (addresses) =>
        writeOutputFile(path, header, (append) =>
          inPinnedSlots(stream.context, 1, chunks, function* (chunk, slot) {
            yield* fillChunk(chunk, slot, addresses);
            yield* append(slot.bytes.subarray(0, chunk.length));
          }),
        ),
      );
    }
    for (const { region } of onHost) {
      if (region.device) yield* region.device.untilReady(region.range(false));
    }
    // The user could detach a typed array under a write, so each chunk goes through memory of ours.
    const bytes = new Uint8Array(chunks.reduce((most, { length }) => Math.max(most, length), 0));
    yield* writeOutputFile(path, header, function* (append) {
      for (const { pieces, length } of chunks) {
        for (const piece of pieces) yield* moveHostPiece(gather, piece.array.region, piece, bytes);
        yield* append(bytes.subarray(0, length));
      }
    });
  } finally {
    releaseAll(releases);
  }
}
