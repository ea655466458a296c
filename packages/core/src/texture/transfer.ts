// Transfers of which the device's end may be a texture array. Those go by way of linear memory.
import type { Steps } from '../common/steps.js';
import { Queue } from '../context/queue.js';
import type { Allocation } from '../memory/allocation.js';
import { fit } from '../memory/copy/fit.js';
import { QueueSink } from '../memory/copy/sink.js';
import type { DeviceArray } from '../memory/device-array.js';
import {
  download as downloadMemory,
  hostArrayLike,
  sideIn,
  transfer,
  upload as uploadMemory,
  uploadedSide,
} from '../memory/transfer.js';
import { type Region, regionOf } from '../views/region.js';
import type { ArrayState } from './array.js';
import { arrayIn, arraySide, copyOut, copyTexels, scratchLike } from './copy.js';

/** Fills `staging` and then the array, on a queue that has no other work. */
function* deliver(
  queue: Queue,
  from: Region,
  staging: Region,
  array: ArrayState,
  blocks: boolean,
): Steps<void> {
  const { arrival } = array;
  let isQueued = false;
  const queueCopy = (): void => {
    if (isQueued) return;
    // If the array is wanted early, this finishes what is left of a large transfer.
    queue.use(staging.device as Allocation, 'into');
    copyTexels(new QueueSink(queue), 'in', array, staging);
    isQueued = true;
  };
  const pending = (user: Queue): void => {
    queueCopy();
    user.follow(queue);
  };
  arrival.pending = pending;
  try {
    yield* transfer(queue, 'in', [from, staging], blocks);
    queueCopy();
    yield* queue.drain();
  } finally {
    // A later upload has taken its place, and follows it.
    if (arrival.pending === pending) arrival.pending = undefined;
  }
}

export function* upload(
  queue: Queue,
  source: unknown,
  { into, dtype }: { readonly into?: unknown; readonly dtype?: unknown },
  blocks: boolean,
): Steps<unknown> {
  const array = arrayIn('into', into);
  if (!array) return yield* uploadMemory(queue, source, { into, dtype }, blocks);
  const [side, type] = uploadedSide(source, dtype);
  const [from, to] = fit(side, arraySide('into', into, array, type), type);
  queue.checkUsable();
  queue.use(array, 'into');

  // The last copy may be queued much later, when the caller's stream has other work or is closed.
  const own = new Queue(queue.context);
  const release = array.retain();
  let staging: DeviceArray | undefined;
  try {
    own.follow(queue);
    array.prepareFor(own);
    staging = scratchLike(own, to);
    yield* deliver(own, from, regionOf(staging) as Region, array, blocks);
    return into;
  } finally {
    staging?.close();
    release();
    own.close();
  }
}

export function* download(
  queue: Queue,
  source: unknown,
  into: unknown,
  blocks: boolean,
): Steps<unknown> {
  const array = arrayIn('source', source);
  if (!array) return yield* downloadMemory(queue, source, into, blocks);
  const result =
    into === undefined ? hostArrayLike(arraySide('source', source, array, undefined).region) : into;
  const side = sideIn('host', 'into', result);
  const [from, to] = fit(arraySide('source', source, array, side.region.type), side);
  const snapshot = copyOut(queue, array, from);
  try {
    // Nothing else can change the snapshot, which is all that a blocking transfer counts on.
    yield* transfer(queue, 'out', [regionOf(snapshot) as Region, to], true);
    return result;
  } finally {
    snapshot.close();
  }
}
