// Moves chunks through slots of host memory: one chunk in each slot at a time, and all slots at once.
import { addressOf, mapHostMemory } from '@cuda-ts/bindings/support';
import { allToEnd, type Steps } from '../common/steps.js';
import type { Context } from '../context/context.js';
import type { DriverStream } from '../context/driver-stream.js';
import { type ChunkBuffer, chunkBufferBytes, withChunkBuffers } from '../transfer/large-staging.js';
import { chunkBytes, type FileChunk } from './chunks.js';

/** Twice the threads of Node's pool, which then has reads to do while other slots are copied. */
export const readSlots = 8;
/** The staging buffers go back after this many chunks, so that a slow disk starves no upload. */
const chunksPerLoan = 128;

/** Room for one chunk in pinned memory, and the private stream that copies to and from it. */
export interface PinnedSlot {
  readonly bytes: Uint8Array;
  readonly address: bigint;
  readonly stream: DriverStream;
}

/** Moves each chunk in the next slot that is free. A failure stops them all. */
export function inSlots<Slot, Chunk>(
  slots: readonly Slot[],
  chunks: readonly Chunk[],
  move: (chunk: Chunk, slot: Slot) => Steps<void>,
): Steps<void> {
  // A loop that throws closes the generator, which ends the other loops.
  const rest = (function* () {
    yield* chunks;
  })();
  function* work(slot: Slot): Steps<void> {
    for (const chunk of rest) yield* move(chunk, slot);
  }
  return allToEnd(slots.map(work));
}

const slotsByBuffer = new WeakMap<ChunkBuffer, PinnedSlot[]>();

function slotsOf(buffer: ChunkBuffer): PinnedSlot[] {
  const known = slotsByBuffer.get(buffer);
  if (known) return known;
  // Where a runtime forbids external buffers, the driver stages ordinary memory itself.
  const memory =
    mapHostMemory(buffer.address, chunkBufferBytes, () => undefined) ??
    new ArrayBuffer(chunkBufferBytes);
  const slots = Array.from({ length: chunkBufferBytes / chunkBytes }, (_, i) => {
    const bytes = new Uint8Array(memory, i * chunkBytes, chunkBytes);
    return { bytes, address: addressOf(bytes), stream: buffer.stream };
  });
  slotsByBuffer.set(buffer, slots);
  return slots;
}

/** As {@link inSlots}, in up to `count` slots of the buffers that uploads and downloads use. */
export function* inPinnedSlots<Chunk extends FileChunk<unknown>>(
  context: Context,
  count: number,
  chunks: readonly Chunk[],
  move: (chunk: Chunk, slot: PinnedSlot) => Steps<void>,
): Steps<void> {
  for (let first = 0; first < chunks.length; first += chunksPerLoan) {
    const some = chunks.slice(first, first + chunksPerLoan);
    yield* withChunkBuffers(context, Math.min(count, some.length) * chunkBytes, (buffers) =>
      inSlots(buffers.flatMap(slotsOf).slice(0, count), some, move),
    );
  }
}
