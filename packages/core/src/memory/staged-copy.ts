// Transfers between CUDA memory and the host's ordinary memory, through pinned staging.
import { hasCode, withAdvice } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import type { Mark } from '../context/mark.js';
import { Queue } from '../context/queue.js';
import { quietly } from '../context/release.js';
import { Allocation } from './allocation.js';
import { hasBacklog, inTurn } from './copy/backlog.js';
import { type End, enqueueCopy, needsLoading } from './copy/enqueue.js';
import { loadKernels } from './copy/kernels.js';
import { move, moveDirectly } from './copy/pipeline.js';
import { advance, type Route } from './copy/route.js';
import { QueueSink } from './copy/sink.js';
import { afterWork } from './freeing.js';
import { type StagingBlock, takeStagingBlock } from './staging.js';

function packedAt({ packed }: Route, base: bigint, isPinned: boolean): End {
  return { base, layout: packed, isPinned };
}

/** The source and the destination of the copy between packed elements and the device's. */
function endsOf(way: 'in' | 'out', route: Route, packed: End): [End, End] {
  return way === 'in' ? [packed, route.device] : [route.device, packed];
}

/** Whether its copy on the device can be queued now, with no blocking. */
function isReady(way: 'in' | 'out', route: Route): boolean {
  const { queue, allocation, itemSize, direct } = route;
  if (hasBacklog(allocation)) return false;
  const ends = endsOf(way, route, packedAt(route, 0n, true));
  return direct !== undefined || !needsLoading(queue, ...ends, itemSize);
}

function* throughOneBlock(way: 'in' | 'out', route: Route, block: StagingBlock): Steps<void> {
  const { queue, byteLength, itemSize } = route;
  const move = (): void => {
    const stage = { staging: block.address, offset: 0, length: byteLength };
    for (let done = 0; done < byteLength;) done = advance(way, route, stage, done);
  };
  let inFlight = false;
  try {
    if (way === 'in') move();
    enqueueCopy(
      new QueueSink(queue),
      ...endsOf(way, route, packedAt(route, block.address, true)),
      itemSize,
    );
    inFlight = true;
    yield* queue.drain();
    inFlight = false;
    if (way === 'out') move();
  } finally {
    if (inFlight) afterWork(queue.context, [queue], () => block.release());
    else block.release();
  }
}

/** Copies between scratch memory and the device's layout, on a stream with no other work. */
function* rearrange(way: 'in' | 'out', route: Route, scratch: Allocation): Steps<void> {
  const { context } = route.queue;
  const ends = endsOf(way, route, packedAt(route, scratch.address, false));
  if (needsLoading(route.queue, ...ends, route.itemSize)) yield* loadKernels(context);
  const queue = new Queue(context);
  try {
    enqueueCopy(new QueueSink(queue), ...ends, route.itemSize);
    yield* queue.drain();
  } finally {
    // After an abort the copy must not outlast our hold on its memory.
    quietly(context, () => queue.sync());
    queue.close();
  }
}

/** Gives `work` a wait for what is on the queue now, whatever is added before that is used. */
function* fromNow(queue: Queue, work: (mark: Mark) => Steps<void>): Steps<void> {
  const mark = queue.mark();
  try {
    yield* work(mark);
  } finally {
    mark.release();
  }
}

function* after(mark: Mark, ...all: Steps<void>[]): Steps<void> {
  yield* mark.reach();
  for (const steps of all) yield* steps;
}

/** Ends when the elements are on the device, where any stream can use them. */
export function* copyToDevice(route: Route): Steps<void> {
  const { queue, host, allocation, byteLength } = route;
  // Queued work may be writing a source that is pinned or managed.
  const block =
    !host.device && isReady('in', route) ? takeStagingBlock(queue.context, byteLength) : undefined;
  if (block) return yield* throughOneBlock('in', route, block);

  const direct = route.isAliased ? undefined : route.direct;
  const scratch = direct === undefined ? new Allocation(queue, byteLength) : undefined;
  const work = scratch
    ? [move('in', route, scratch.address), rearrange('in', route, scratch)]
    : [moveDirectly('in', route, direct as bigint)];
  try {
    yield* fromNow(queue, (mark) => inTurn(allocation, after(mark, ...work)));
  } finally {
    scratch?.close();
  }
}

function roomForSnapshot({ queue, byteLength, direct }: Route): Allocation {
  try {
    return new Allocation(queue, byteLength);
  } catch (error) {
    if (!hasCode(error, 'CUDA_ERROR_OUT_OF_MEMORY') || direct === undefined) throw error;
    throw withAdvice(error, 'download() needs room for a snapshot, and downloadSync() does not.');
  }
}

/** Gives the elements as of this call. Unless it `blocks`, the caller may change them straight after. */
export function* copyToHost(route: Route, blocks: boolean): Steps<void> {
  const { queue, allocation, byteLength, itemSize, direct } = route;
  const ready = blocks || isReady('out', route);
  const block = ready ? takeStagingBlock(queue.context, byteLength) : undefined;
  if (block) return yield* throughOneBlock('out', route, block);
  if (blocks && direct !== undefined && !route.isAliased) {
    return yield* fromNow(queue, (mark) => after(mark, moveDirectly('out', route, direct)));
  }

  const snapshot = roomForSnapshot(route);
  try {
    if (ready)
      enqueueCopy(
        new QueueSink(queue),
        route.device,
        packedAt(route, snapshot.address, false),
        itemSize,
      );
    yield* fromNow(queue, (mark) =>
      ready ? mark.reach() : inTurn(allocation, after(mark, rearrange('out', route, snapshot))),
    );
    yield* move('out', route, snapshot.address);
  } finally {
    snapshot.close();
  }
}
