// A transfer in chunks, on a private stream: the CPU packs one chunk while the GPU copies another.
// It begins only when the device's memory is ready, so no transfer is held up by another's kernels.
import { cuMemcpyDtoHAsync, cuMemcpyHtoDAsync } from '@cuda-ts/bindings/driver';
import { Allocation } from '../allocation/allocation.js';
import { outOfMemory } from '../allocation/out-of-memory.js';
import { inTurn } from '../allocation/transfers.js';
import { hasCode, withAdvice } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import type { Context } from '../context/context.js';
import { DriverStream } from '../context/driver-stream.js';
import { endWork } from '../context/ordering.js';
import type { PooledEvent } from '../context/pooled-event.js';
import { quietly } from '../context/release.js';
import { loadCopyKernels } from '../work/copy-kernels.js';
import { type CopyEnd, copyLayout, needsLoading } from '../work/copy.js';
import { StreamScope } from '../work/scope.js';
import { type ChunkBuffer, chunkBufferBytes, withChunkBuffers } from './large-staging.js';
import type { Chunk, Packing } from './packing.js';
import { shareEventLoop } from './turns.js';

/** Packs or unpacks one chunk, half a millisecond at a time, and lets the event loop turn. */
function* moveOnHost(packing: Packing, chunk: Chunk): Steps<void> {
  for (let done = 0; done < chunk.length; done = packing.move(chunk, done)) {
    yield* shareEventLoop();
  }
}

/** Moves the packed elements between the host and `address`, through a ring of staging slots. */
function* pipeline(
  packing: Packing,
  address: bigint,
  buffers: readonly ChunkBuffer[],
): Steps<void> {
  const { byteLength, isUpload } = packing;
  // One buffer is used in four parts, so that the CPU and the bus still work at the same time.
  const chunkBytes = buffers.length > 1 ? chunkBufferBytes : chunkBufferBytes / 4;
  const slots = (buffers.length * chunkBufferBytes) / chunkBytes;
  const count = Math.ceil(byteLength / chunkBytes);
  const events: (PooledEvent | undefined)[] = [];
  const bufferOf = (i: number): ChunkBuffer => buffers[i % buffers.length] as ChunkBuffer;
  const chunkAt = (i: number): Chunk => ({
    staging: bufferOf(i).address + BigInt((i * chunkBytes) % chunkBufferBytes),
    offset: i * chunkBytes,
    length: Math.min(chunkBytes, byteLength - i * chunkBytes),
  });
  const startCopy = (i: number): void => {
    const [{ staging, offset, length }, { stream }] = [chunkAt(i), bufferOf(i)];
    const onDevice = address + BigInt(offset);
    if (isUpload)
      stream.context.run(() => cuMemcpyHtoDAsync(onDevice, staging, length, stream.handle));
    else stream.context.run(() => cuMemcpyDtoHAsync(staging, onDevice, length, stream.handle));
    events[i] = stream.record();
  };
  function* finishCopy(i: number): Steps<void> {
    if (events[i]) yield* events[i].untilDone();
    events[i]?.release();
    events[i] = undefined;
  }
  try {
    for (let i = 0; !isUpload && i < Math.min(slots, count); i++) startCopy(i);
    for (let i = 0; i < count; i++) {
      // An upload needs its slot to be free again, and a download its chunk to have arrived.
      if (!isUpload || i >= slots) yield* finishCopy(isUpload ? i - slots : i);
      yield* moveOnHost(packing, chunkAt(i));
      const next = isUpload ? i : i + slots;
      if (next < count) startCopy(next);
    }
    for (let i = count - 1; i >= count - buffers.length; i--) yield* finishCopy(i);
  } finally {
    for (const event of events) event?.release();
  }
}

/** Between the host and packed elements at `address`. Pinned memory is the host's own to touch. */
function move(context: Context, packing: Packing, address: bigint, isPinned = false): Steps<void> {
  const length = packing.byteLength;
  if (isPinned) return moveOnHost(packing, { staging: address, offset: 0, length });
  return withChunkBuffers(context, length, (buffers) => pipeline(packing, address, buffers));
}

/** Copies between two layouts on a stream with no other work, and loads what that needs. */
export function* copyOnPrivateStream(
  context: Context,
  from: CopyEnd,
  to: CopyEnd,
  itemSize: number,
): Steps<void> {
  if (needsLoading(context, from, to, itemSize)) yield* loadCopyKernels(context);
  const stream = new DriverStream(context);
  try {
    const scope = new StreamScope(stream);
    scope.run(() => copyLayout(scope, from, to, itemSize));
    yield* stream.untilDone();
  } finally {
    // After an abort the copy must not outlast our hold on its memory.
    quietly(context, () => stream.sync());
    stream.close();
  }
}

/** Copies between packed elements and the device's layout. */
function rearrange(context: Context, packing: Packing, packed: bigint): Steps<void> {
  return copyOnPrivateStream(context, ...packing.ends(packed, false), packing.itemSize);
}

/** Runs `work` after what is on the stream now, and in its turn among the transfers of `ends`. */
export function* after(
  stream: DriverStream,
  work: Steps<void>[],
  ends: readonly Allocation[],
): Steps<void> {
  endWork(stream);
  const event = stream.recordPoint();
  const steps = (function* () {
    yield* event.untilDone();
    for (const each of work) yield* each;
  })();
  try {
    yield* ends.length > 0 ? inTurn(ends, steps) : steps;
  } finally {
    event.release();
  }
}

/** Ends when the elements are on the device, where any stream can use them. */
export function* uploadInChunks(stream: DriverStream, packing: Packing): Steps<void> {
  const { context } = stream;
  const { directAddress, isPinned } = packing;
  const ends = [packing.allocation, ...packing.hostAllocations];
  if (directAddress !== undefined) {
    return yield* after(stream, [move(context, packing, directAddress, isPinned)], ends);
  }
  const scratch = new Allocation(stream, packing.byteLength);
  try {
    const { address } = scratch;
    const work = [move(context, packing, address), rearrange(context, packing, address)];
    yield* after(stream, work, ends);
  } finally {
    scratch.close();
  }
}

function allocateSnapshot(stream: DriverStream, packing: Packing): Allocation {
  try {
    return new Allocation(stream, packing.byteLength);
  } catch (error) {
    if (!hasCode(error, outOfMemory) || packing.directAddress === undefined) throw error;
    throw withAdvice(error, 'download() needs room for a snapshot, and downloadSync() does not.');
  }
}

/** Gives the elements as of this call. Unless it `isSync`, they may be changed straight after. */
export function* downloadInChunks(
  scope: StreamScope,
  packing: Packing,
  isSync: boolean,
  canQueueNow: boolean,
): Steps<void> {
  const { stream, context } = scope;
  const { allocation, hostAllocations, directAddress, isPinned } = packing;
  if (isSync && directAddress !== undefined) {
    return yield* after(stream, [move(context, packing, directAddress, isPinned)], hostAllocations);
  }
  const snapshot = allocateSnapshot(stream, packing);
  try {
    const toHost = move(context, packing, snapshot.address);
    if (canQueueNow) {
      packing.copyOnDevice(scope, snapshot.address, false);
      return yield* after(stream, [toHost], hostAllocations);
    }
    const toSnapshot = rearrange(context, packing, snapshot.address);
    if (hostAllocations.length > 0) {
      return yield* after(stream, [toSnapshot, toHost], [allocation, ...hostAllocations]);
    }
    yield* after(stream, [toSnapshot], [allocation]);
    yield* toHost;
  } finally {
    snapshot.close();
  }
}
