// The calls that core makes most often. Each is made in the given context, and restores the caller's.
import type { StreamCalls } from '../addon-types.js';
import type { CUcontext, CUevent, CUstream } from '../generated/driver.js';
import { driverAddon } from './ownership.js';
import { copyThreads } from './threads.js';

// The layout of `Operands`, in native/support/stream_calls.cc.
const [contextAt, streamAt, eventAt, deviceAt, stagingAt] = [0, 1, 2, 3, 4];
const [nanosecondsAt, lengthAt, threadsAt] = [5, 6, 7];
const words = new BigUint64Array(8);
const numbers = new Float64Array(words.buffer);
const halves = new Int32Array(words.buffer);
let calls: StreamCalls | undefined;

function open(): StreamCalls {
  numbers[threadsAt] = copyThreads();
  return (calls = driverAddon().createStreamCalls(words.buffer));
}

/** Runs `work` with a context current, and then restores the caller's, whatever `work` has made current. */
export function withContext<T>(context: CUcontext, work: () => T): T {
  const native = calls ?? open();
  words[contextAt] = context;
  native.exchangeContext();
  // As two halves, since a bigint would be allocated.
  const low = halves[2 * contextAt] as number;
  const high = halves[2 * contextAt + 1] as number;
  try {
    return work();
  } finally {
    halves[2 * contextAt] = low;
    halves[2 * contextAt + 1] = high;
    native.exchangeContext();
  }
}

export function recordEvent(context: CUcontext, event: CUevent, stream: CUstream): void {
  words[contextAt] = context;
  words[streamAt] = stream;
  words[eventAt] = event;
  (calls ?? open()).record();
}

/** Whether the event is reached within that time. It asks at least once. */
export function spinOnEvent(context: CUcontext, event: CUevent, milliseconds: number): boolean {
  words[contextAt] = context;
  words[eventAt] = event;
  numbers[nanosecondsAt] = 1e6 * milliseconds;
  return (calls ?? open()).spin();
}

/** A run of bytes on a device, and as many of pinned memory. */
export interface StagedCopy {
  readonly context: CUcontext;
  readonly stream: CUstream;
  readonly device: bigint;
  readonly staging: bigint;
  readonly byteLength: number;
}

function callsFor({ context, stream, device, staging, byteLength }: StagedCopy): StreamCalls {
  words[contextAt] = context;
  words[streamAt] = stream;
  words[deviceAt] = device;
  words[stagingAt] = staging;
  numbers[lengthAt] = byteLength;
  return calls ?? open();
}

/** Copies an array to the pinned memory, and queues the copy from there to the device. */
export function uploadStaged(copy: StagedCopy, source: ArrayBufferView): void {
  callsFor(copy).upload(source);
}

/** Queues the copy from the device to the pinned memory. */
export function downloadStaged(copy: StagedCopy): void {
  callsFor(copy).download();
}

/** Copies the pinned memory to an array. */
export function readStaging(copy: StagedCopy, target: ArrayBufferView): void {
  callsFor(copy).copyToArray(target);
}
