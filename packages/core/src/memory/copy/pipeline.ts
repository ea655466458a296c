// Moves the packed elements of a large transfer, a little at a time.
import { cuMemcpyDtoHAsync, cuMemcpyHtoDAsync } from '@cuda-ts/bindings/driver';
import type { Steps } from '../../common/steps.js';
import type { Mark } from '../../context/mark.js';
import type { Queue } from '../../context/queue.js';
import { blockBytes, type Channel, type Lane, withChannel } from '../channel.js';
import { pace } from './pacing.js';
import { advance, type Route, type Stage } from './route.js';

const partBytes = blockBytes / 4;

function* moveOnHost(way: 'in' | 'out', route: Route, stage: Stage): Steps<void> {
  for (let done = 0; done < stage.length; done = advance(way, route, stage, done)) yield* pace();
}

function cross(way: 'in' | 'out', { context, handle }: Queue, device: bigint, stage: Stage): void {
  const { staging, offset, length } = stage;
  const there = device + BigInt(offset);
  if (way === 'in') context.run(() => cuMemcpyHtoDAsync(there, staging, length, handle));
  else context.run(() => cuMemcpyDtoHAsync(staging, there, length, handle));
}

/** What fits one block goes in parts, so that the CPU and the bus still work at the same time. */
function* throughLane(way: 'in' | 'out', route: Route, device: bigint, lane: Lane): Steps<void> {
  const { queue, staging } = lane;
  const parts = Array.from({ length: Math.ceil(route.byteLength / partBytes) }, (_, i): Stage => {
    const offset = i * partBytes;
    const length = Math.min(partBytes, route.byteLength - offset);
    return { staging: staging + BigInt(offset), offset, length };
  });
  if (way === 'in') {
    // A terminated worker may have left a copy on it.
    if (!queue.isIdle()) yield* queue.drain();
    for (const part of parts) {
      yield* moveOnHost(way, route, part);
      cross(way, queue, device, part);
    }
    return yield* queue.drain();
  }
  const marks: Mark[] = [];
  try {
    for (const part of parts) {
      cross(way, queue, device, part);
      marks.push(queue.mark());
    }
    for (const [i, mark] of marks.entries()) {
      yield* mark.reach();
      yield* moveOnHost(way, route, parts[i] as Stage);
    }
  } finally {
    for (const mark of marks) mark.release();
  }
}

function* throughChannel(
  way: 'in' | 'out',
  route: Route,
  device: bigint,
  lanes: Channel,
): Steps<void> {
  if (lanes.length === 1) return yield* throughLane(way, route, device, lanes[0] as Lane);
  const count = Math.ceil(route.byteLength / blockBytes);
  const stageOf = (i: number): Lane & Stage => ({
    ...(lanes[i % lanes.length] as Lane),
    offset: i * blockBytes,
    length: Math.min(blockBytes, route.byteLength - i * blockBytes),
  });
  const start = (stage: Lane & Stage): void => cross(way, stage.queue, device, stage);
  if (way === 'out') lanes.forEach((_, i) => start(stageOf(i)));
  for (let i = 0; i < count; i++) {
    const stage = stageOf(i);
    yield* stage.queue.drain();
    yield* moveOnHost(way, route, stage);
    const next = way === 'in' ? i : i + lanes.length;
    if (next < count) start(stageOf(next));
  }
  if (way === 'in') for (const { queue } of lanes) yield* queue.drain();
}

/** Between the host and the device memory at `device`. */
export function move(way: 'in' | 'out', route: Route, device: bigint): Steps<void> {
  return withChannel(route.queue.context, route.byteLength, (channel) =>
    throughChannel(way, route, device, channel),
  );
}

/** Between the host and where the elements lie. Pinned memory is the host's, and needs no channel. */
export function moveDirectly(way: 'in' | 'out', route: Route, direct: bigint): Steps<void> {
  if (!route.device.isPinned) return move(way, route, direct);
  return moveOnHost(way, route, { staging: direct, offset: 0, length: route.byteLength });
}
