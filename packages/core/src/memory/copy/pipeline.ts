// Moves the packed elements of a large transfer, a little at a time.
import { cuMemcpyDtoHAsync, cuMemcpyHtoDAsync } from '@cuda-ts/bindings/driver';
import type { Steps } from '../../common/steps.js';
import { blockBytes, type Channel, type Lane, withChannel } from '../channel.js';
import { pace } from './pacing.js';
import { advance, type Route, type Stage } from './route.js';

function* moveOnHost(way: 'in' | 'out', route: Route, stage: Stage): Steps<void> {
  for (let done = 0; done < stage.length; done = advance(way, route, stage, done)) yield* pace();
}

function* throughChannel(
  way: 'in' | 'out',
  route: Route,
  device: bigint,
  lanes: Channel,
): Steps<void> {
  const count = Math.ceil(route.byteLength / blockBytes);
  const stageOf = (i: number): Lane & Stage => ({
    ...(lanes[i % lanes.length] as Lane),
    offset: i * blockBytes,
    length: Math.min(blockBytes, route.byteLength - i * blockBytes),
  });
  const cross = ({ queue: { context, handle }, staging, offset, length }: Lane & Stage): void => {
    const there = device + BigInt(offset);
    if (way === 'in') context.run(() => cuMemcpyHtoDAsync(there, staging, length, handle));
    else context.run(() => cuMemcpyDtoHAsync(staging, there, length, handle));
  };
  if (way === 'out') lanes.forEach((_, i) => cross(stageOf(i)));
  for (let i = 0; i < count; i++) {
    const stage = stageOf(i);
    yield* stage.queue.drain();
    yield* moveOnHost(way, route, stage);
    const next = way === 'in' ? i : i + lanes.length;
    if (next < count) cross(stageOf(next));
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
