import { cuMemcpyDtoDAsync, cuMemcpyDtoHAsync, cuMemcpyHtoDAsync } from '@cuda-ts/bindings/driver';
import { gather, scatter } from '@cuda-ts/bindings/support';
import { hasCode, withAdvice } from '../common/errors.js';
import { Hurriable } from '../common/hurriable.js';
import type { Steps } from '../common/steps.js';
import type { Queue } from '../context/queue.js';
import { releaseAfter } from '../context/release.js';
import type { TypedArray } from '../views/typed-arrays.js';
import { Allocation } from './allocation.js';
import { type Channel, chunkBytes, type Lane, withChannel } from './channel.js';
import { takeStagingBlock } from './staging.js';

/** Up to this size a transfer is one copy on its own stream, with a staging block to itself. */
const smallBytes = 256 * 1024;

/** A run of bytes in JavaScript's memory and one as long on the device. */
export interface Transfer {
  readonly queue: Queue;
  readonly host: TypedArray;
  readonly hostOffset: number;
  readonly device: bigint;
  readonly byteLength: number;
}

const whole =
  (move: typeof gather) =>
  (staging: bigint, memory: TypedArray, offset: number, length: number): void => {
    const walk = { memory, layout: BigInt64Array.from([offset, 1, length, 1], BigInt) };
    for (let at = 0; at < length;) at += move(staging + BigInt(at), walk, at, length - at);
  };
const [copyToAddress, copyFromAddress] = [whole(gather), whole(scatter)];

/** Queues a copy that uses a staging block, waits for it, and lets `finish` read the block. */
function* throughOneBlock(
  { queue, byteLength }: Transfer,
  enqueue: (staging: bigint) => void,
  finish?: (staging: bigint) => void,
): Steps<void> {
  const block = takeStagingBlock(queue.context, byteLength);
  let inFlight = false;
  try {
    queue.context.run(() => enqueue(block.address));
    inFlight = true;
    yield* queue.drain();
    inFlight = false;
    finish?.(block.address);
  } finally {
    const { context } = queue;
    if (!inFlight || queue.retired) block.release();
    else context.cleanUp(() => releaseAfter(context, [queue.mark()], () => block.release()));
  }
}

interface Chunk extends Lane {
  readonly device: bigint;
  readonly hostOffset: number;
  readonly length: number;
}

function chunksOf({ device, hostOffset, byteLength }: Transfer, channel: Channel): Chunk[] {
  return Array.from({ length: Math.ceil(byteLength / chunkBytes) }, (_, i) => ({
    ...(channel[i % 2] as Lane),
    device: device + BigInt(i * chunkBytes),
    hostOffset: hostOffset + i * chunkBytes,
    length: Math.min(chunkBytes, byteLength - i * chunkBytes),
  }));
}

function* uploadChunks(transfer: Transfer, channel: Channel): Steps<void> {
  for (const { queue, staging, device, hostOffset, length } of chunksOf(transfer, channel)) {
    yield* queue.drain();
    copyToAddress(staging, transfer.host, hostOffset, length);
    queue.context.run(() => cuMemcpyHtoDAsync(device, staging, length, queue.handle));
  }
  for (const { queue } of channel) yield* queue.drain();
}

function* downloadChunks(transfer: Transfer, channel: Channel): Steps<void> {
  const fetch = ({ queue, staging, device, length }: Chunk): void =>
    queue.context.run(() => cuMemcpyDtoHAsync(staging, device, length, queue.handle));
  const chunks = chunksOf(transfer, channel);
  chunks.slice(0, 2).forEach(fetch);
  for (const [i, { queue, staging, hostOffset, length }] of chunks.entries()) {
    yield* queue.drain();
    copyFromAddress(staging, transfer.host, hostOffset, length);
    const next = chunks[i + 2];
    if (next) fetch(next);
  }
}

/** Runs a transfer on a channel, after the work that is now on its queue. */
function* throughChannel(transfer: Transfer, move: typeof uploadChunks): Steps<void> {
  const mark = transfer.queue.mark();
  try {
    yield* mark.reach();
  } finally {
    mark.release();
  }
  yield* withChannel(transfer.queue.context, (channel) => move(transfer, channel));
}

/** Ends when the bytes are on the device, where any stream can use them. */
export function* copyToDevice(transfer: Transfer, allocation: Allocation): Steps<void> {
  const { queue, host, hostOffset, device, byteLength } = transfer;
  if (byteLength === 0) return;
  if (byteLength <= smallBytes) {
    return yield* throughOneBlock(transfer, (staging) => {
      copyToAddress(staging, host, hostOffset, byteLength);
      cuMemcpyHtoDAsync(device, staging, byteLength, queue.handle);
    });
  }
  const upload = new Hurriable(
    (function* () {
      try {
        yield* throughChannel(transfer, uploadChunks);
      } finally {
        allocation.endUpload();
      }
    })(),
  );
  allocation.beginUpload(upload);
  yield* upload.run();
}

function snapshot({ queue, device, byteLength }: Transfer): Allocation {
  try {
    return new Allocation(queue, byteLength, (address) =>
      cuMemcpyDtoDAsync(address, device, byteLength, queue.handle),
    );
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_OUT_OF_MEMORY')) throw error;
    throw withAdvice(error, 'download() needs room for a snapshot, and downloadSync() does not.');
  }
}

/** Gives the bytes as of this call. Unless it `blocks`, the caller may change them straight after. */
export function* copyToHost(transfer: Transfer, blocks: boolean): Steps<void> {
  const { queue, host, hostOffset, device, byteLength } = transfer;
  if (byteLength === 0) return;
  if (byteLength <= smallBytes) {
    return yield* throughOneBlock(
      transfer,
      (staging) => cuMemcpyDtoHAsync(staging, device, byteLength, queue.handle),
      (staging) => copyFromAddress(staging, host, hostOffset, byteLength),
    );
  }
  const scratch = blocks ? undefined : snapshot(transfer);
  try {
    yield* throughChannel({ ...transfer, device: scratch?.address ?? device }, downloadChunks);
  } finally {
    scratch?.close();
  }
}
