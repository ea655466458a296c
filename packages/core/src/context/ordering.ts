// How a stream, or JavaScript, waits for one piece of a stream's work. To record an event after all
// work would slow every launch, so one is recorded only when it is needed, or likely to be.
import { type CUevent, type CUstream, cuStreamWaitEvent } from '@cuda-ts/bindings/driver';
import { RefCount } from '../common/ref-count.js';
import type { Steps } from '../common/steps.js';
import type { Point } from './clock.js';
import type { DriverStream, OrderingEvent, RawStream } from './driver-stream.js';

/** Enough for a pipeline of that many buffers. For older work, the oldest has to do. */
const mostEvents = 8;

function timeOf({ event }: OrderingEvent): number {
  return (event.point as Point).time;
}

function recordOrderingEvent(stream: DriverStream): OrderingEvent {
  const { orderingEvents } = stream;
  while (orderingEvents[0] && timeOf(orderingEvents[0]) <= stream.clock.over)
    orderingEvents.shift()?.close();
  const event = stream.recordPoint();
  const recorded = Object.assign(new RefCount(() => event.release()), { event });
  if (orderingEvents.push(recorded) > mostEvents) orderingEvents.shift()?.close();
  return recorded;
}

/** The first event that comes after the work at `time`. A stream in a capture cannot record one. */
function orderingEventAfter(stream: DriverStream, time: number): OrderingEvent | undefined {
  const known = stream.orderingEvents.find((recorded) => timeOf(recorded) >= time);
  return known ?? (stream.isCaptured() ? undefined : recordOrderingEvent(stream));
}

/** Makes `stream` wait for an event, and notes the `point` that it stands for, if that is known. */
export function waitForPoint(stream: DriverStream, event: CUevent, point: Point | undefined): void {
  stream.queueWait(event);
  // An event that has no point may be in a capture, which the stream has then joined.
  if (!point) stream.isExposed ||= stream.isCapturing();
  else if (!stream.isCaptured()) stream.clock.follow(point);
}

/** Makes `stream` wait for the work so far on `other`. */
export function waitForStream(stream: DriverStream, other: DriverStream): void {
  const recorded = other.recordPoint();
  try {
    waitForPoint(stream, recorded.event, recorded.point);
  } finally {
    recorded.release();
  }
}

/**
 * Makes `stream` wait for the work of `other` at `time`. False if either is in a capture, or
 * if that work is still being queued.
 */
export function follow(stream: DriverStream, other: DriverStream, time: number): boolean {
  if (stream.clock.follows(other.clock, time)) return true;
  const recorded = stream.isCaptured() ? undefined : orderingEventAfter(other, time);
  if (!recorded) return false;
  waitForPoint(stream, recorded.event.event, recorded.event.point);
  // Work that has had to wait is usually waited for in turn, as in a double-buffered pipeline.
  stream.followers ??= new Set();
  return stream.clock.follows(other.clock, time);
}

/** Has a raw stream wait for the work that is being queued on `stream`. */
export function addFollower(follower: RawStream, stream: DriverStream): void {
  if (stream.isManual || follower.isGone() || follower.handle === stream.handle) return;
  (stream.followers ??= new Set()).add(follower);
}

/** Call once a piece of work has been queued, if the stream has `followers`. */
export function endWork(stream: DriverStream): void {
  const { followers, context } = stream;
  if (!followers || stream.enqueueDepth > 0) return;
  stream.followers = undefined;
  if (stream.isCaptured()) return;
  const { event } = recordOrderingEvent(stream).event;
  for (const { handle, isGone } of followers) {
    if (!isGone()) context.run(() => cuStreamWaitEvent(handle as CUstream, event, 0));
  }
}

/** Whether {@link untilOver} would end at once. */
export function isOver(stream: DriverStream, time: number): boolean {
  return time <= stream.clock.over || (orderingEventAfter(stream, time)?.event.isDone() ?? true);
}

/** Waits for the stream's work at `time`. */
export function* untilOver(stream: DriverStream, time: number): Steps<void> {
  const recorded = time > stream.clock.over ? orderingEventAfter(stream, time) : undefined;
  const release = recorded?.retain();
  try {
    if (recorded) yield* recorded.event.untilDone();
  } finally {
    release?.();
  }
}
