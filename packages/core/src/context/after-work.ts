// The conditions on which something that the GPU uses can be released.
import { unlessCode } from '../common/errors.js';
import { undoOnError } from '../common/lifetime.js';
import type { Device } from '@cuda-ts/core';
import { checkSynchronous } from './capturing.js';
import { type Context, contextOf, perContext } from './context.js';
import { type DriverStream, streamsOf } from './driver-stream.js';
import type { PooledEvent } from './pooled-event.js';
import { releaseWhen } from './release.js';

/** Deferred releases that an allocation which has run out of memory can bring forward. */
const forceable = perContext(() => new Set<(stream: DriverStream) => void>());

/** Asks whether some work is over. On a device that has faulted, all of it is. */
function isOverOrLost(isOver: () => boolean): boolean {
  return unlessCode('ERR_CONTEXT_LOST', isOver) ?? true;
}

export function isBusy(stream: DriverStream): boolean {
  return !isOverOrLost(() => stream.isIdle());
}

export function isAnyCapturing(streams: Iterable<DriverStream>): boolean {
  for (const stream of streams) if (!isOverOrLost(() => !stream.isCapturing())) return true;
  return false;
}

/** Records an event on each, or after a failure on none. */
export function recordAll(streams: readonly DriverStream[]): PooledEvent[] {
  const events: PooledEvent[] = [];
  return undoOnError(
    () => events.forEach((event) => event.release()),
    () => {
      for (const stream of streams) events.push(stream.record());
      return events;
    },
  );
}

export function areDone(events: readonly PooledEvent[]): boolean {
  return events.every((event) => isOverOrLost(() => event.isDone()));
}

/**
 * Calls `release` once the work now on `streams` is over: at once if there is none. If memory runs
 * out before that, `releaseOn` is called instead, with a stream that waits for that work.
 */
export function releaseAfter(
  context: Context,
  streams: readonly DriverStream[],
  release: () => void,
  releaseOn?: (stream: DriverStream) => void,
): void {
  let events: PooledEvent[] | undefined;
  let isForced = false;
  const force = (stream: DriverStream): void => {
    for (const { event } of events ?? []) stream.queueWait(event);
    isForced = forceable(context).delete(force);
    releaseOn?.(stream);
  };
  const isOver = (): boolean => {
    if (!events) {
      // An event on a stream that is being captured would only become part of the graph.
      if (isAnyCapturing(streams)) return false;
      events = recordAll(streams.filter(isBusy));
      if (releaseOn) forceable(context).add(force);
    }
    return areDone(events);
  };
  releaseWhen(context, isOver, () => {
    forceable(context).delete(force);
    for (const event of events ?? []) event.release();
    if (!isForced) release();
  });
}

/** Whether none of our streams has work. It asks nothing that would spoil a capture. */
export function isDeviceIdle(context: Context): boolean {
  const streams = [...streamsOf(context)];
  return !isAnyCapturing(streams) && !streams.some(isBusy);
}

/** Blocks until they are idle, but gives up after a second: a kernel may never end, and a process must. */
export function areIdleBeforeExit(contexts: readonly Context[]): boolean {
  const deadline = performance.now() + 1000;
  while (!contexts.every(isDeviceIdle)) if (performance.now() >= deadline) return false;
  return true;
}

/**
 * For a free that waits for every running kernel, and meanwhile blocks each launch on any thread.
 * It is put off until our streams are idle, memory runs out, or the returned function is called.
 */
export function releaseWhenDeviceIsIdle(context: Context, release: () => void): () => void {
  const force = (): void => {
    if (pending.delete(force)) release();
  };
  const pending = forceable(context).add(force);
  releaseWhen(context, () => !pending.has(force) || isDeviceIdle(context), force);
  return force;
}

/**
 * Calls `release` when this thread's streams on the device are idle or its memory runs out: at once
 * if it can. It is for a free that would wait for every running kernel, and keeps no process alive.
 */
export function releaseWhenIdle(device: Device, release: () => void): void {
  releaseWhenDeviceIsIdle(contextOf(device), checkSynchronous('release', release));
}

/** For when an allocation on `stream` has run out of memory. Returns whether it released any. */
export function forceReleases(stream: DriverStream): boolean {
  const pending = forceable(stream.context);
  const hadAny = pending.size > 0;
  for (const force of pending) force(stream);
  return hadAny;
}
