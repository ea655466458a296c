import {
  type CUevent,
  CUevent_flags,
  cuEventDestroy,
  cuEventElapsedTime,
  cuEventSynchronize,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import { owned, type Recorded } from '@cuda-ts/bindings/support';
import type { Device } from '@cuda-ts/core';
import { type AbortOptions, checkBoolean, checkMadeBy, checkOptions } from '../common/checks.js';
import { closedError, invalidState, wrongDevice, wrongType, wrongValue } from '../common/errors.js';
import { undoOnError } from '../common/lifetime.js';
import { RefCount } from '../common/ref-count.js';
import { refuseInCapture, unlessCapturing } from '../context/capturing.js';
import { type Point, reach } from '../context/clock.js';
import { Context, contextOf } from '../context/context.js';
import { CudaObject } from '../context/cuda-object.js';
import { DriverStream, type Usable } from '../context/driver-stream.js';
import { isDoneWithin, record } from '../context/events.js';
import { CheckedWait } from '../context/failures.js';
import { waitForPoint } from '../context/ordering.js';
import { quietly } from '../context/release.js';
import { Resource } from '../context/resource.js';
import { waitForEvent } from '../context/waiting.js';
import { notShareable } from '../memory/sharing/errors.js';
import { IpcEvent, type SharedEvent } from './shared-event.js';

/** Options of {@link Device.createEvent}. */
export interface EventOptions {
  /** Whether it can measure time: by default, unless `shareable`. Recording is cheaper without. */
  readonly timing?: boolean | undefined;
  /** Whether {@link Event.share} works. Such an event cannot measure time. */
  readonly shareable?: boolean | undefined;
  /** Whether {@link Event.sync} sleeps instead of spinning. `done()` never spins for long. */
  readonly blockingSync?: boolean | undefined;
}

/**
 * A `CUevent`. A pending wait polls one and retains it, so an `Event` that is recorded again
 * meanwhile moves on to another.
 */
class EventHandle extends RefCount implements Recorded {
  stream = 0n as CUstream;
  order = 0;
  isRecorded = false;
  /** What its latest recording stands for, if that is known. */
  point: Point | undefined;
  /** A graph or another process knows this handle, so its `Event` keeps it for good. */
  isFixed = false;

  constructor(
    readonly event: CUevent,
    destroy: () => void,
  ) {
    super(destroy);
  }

  static create(context: Context, flags: number): EventHandle {
    const event = context.run(() => owned.cuEventCreate(flags));
    return new EventHandle(event, () => quietly(context, () => cuEventDestroy(event)));
  }

  /** Unless it `marksEnd`, it may be reached before the work so far is over. */
  record(stream: DriverStream, marksEnd: boolean): void {
    const { context, handle } = stream;
    this.order = record(context, this.event, handle);
    // Others may record a fixed one at any time.
    this.point = marksEnd && !this.isFixed ? stream.point(this.point) : undefined;
    this.stream = handle;
    this.isRecorded = true;
  }

  checkRecorded(): void {
    if (!this.isRecorded) throw notRecorded();
  }
}

/** What an `Event` owns: its latest handle. */
class EventResource extends Resource {
  latest: EventHandle | undefined;

  replace(handle: EventHandle): EventHandle {
    this.latest?.close();
    return (this.latest = handle);
  }

  protected override destroy(): void {
    this.latest?.close();
  }
}

function notRecorded(): TypeError {
  return invalidState('The event has not been recorded: stream.record(event)');
}

/** Runs `work` on a new stream that waits for an event's present recording, whatever comes later. */
function behind<T>(context: Context, event: CUevent, work: (stream: DriverStream) => T): T {
  const stream = new DriverStream(context);
  try {
    stream.queueWait(event);
    return work(stream);
  } finally {
    stream.close();
  }
}

/**
 * A point in a stream's work, once {@link Stream.record} has put it there.
 * @example
 * ```ts
 * const start = stream.record();
 * stream.zeros(2 ** 20, 'float32').close();
 * const end = stream.record();
 * await end.done();
 * console.log(end.elapsedSince(start), 'ms');
 * ```
 * @see docs/async.md#waiting
 */
export class Event extends CudaObject {
  /** The device whose streams can record it. */
  readonly device: Device;
  readonly #context: Context;
  readonly #resource: EventResource;
  readonly #flags: number;
  readonly #ipc: IpcEvent | undefined;

  /** @hidden */
  constructor(context: Context, flags: number, ipc?: IpcEvent) {
    const maker = 'device.createEvent() or stream.record()';
    const resource = new EventResource(checkMadeBy('An Event', maker, context, Context));
    super(resource);
    this.device = context.gpu.device;
    this.#context = context;
    this.#resource = resource;
    this.#flags = flags;
    this.#ipc = ipc;
    if (!ipc) return;
    // Whether anyone has recorded it cannot be known here. CUDA calls it complete until then.
    const handle = resource.replace(new EventHandle(ipc.handle, ipc.close.bind(ipc)));
    handle.isFixed = handle.isRecorded = true;
  }

  /** @internal */
  static check(what: string, value: unknown): Event {
    if (typeof value === 'object' && value !== null && #context in value) return value;
    throw wrongType(what, 'an Event', value);
  }

  /** Whether it can measure time. */
  get timing(): boolean {
    return (this.#flags & CUevent_flags.CU_EVENT_DISABLE_TIMING) === 0;
  }

  /** Whether {@link sync} sleeps instead of spinning. */
  get blockingSync(): boolean {
    return (this.#flags & CUevent_flags.CU_EVENT_BLOCKING_SYNC) !== 0;
  }

  /** Whether {@link share} works. */
  get shareable(): boolean {
    return this.#ipc !== undefined;
  }

  /** Its latest recording, for the bindings to query or wait for until it is recorded again. */
  get handle(): CUevent {
    return this.#recorded().event;
  }

  /** Whether the GPU has reached it. */
  get isDone(): boolean {
    const { event, point } = this.#recorded();
    const isDone = isDoneWithin(this.#context, event, 0);
    if (isDone) reach(point);
    return isDone;
  }

  /** Resolves when the GPU reaches the point that it marks now. */
  done(options: AbortOptions = {}): Promise<void> {
    return unlessCapturing('done', () => {
      checkOptions('done', options, ['signal']);
      const { signal } = options;
      const handle = this.#recorded();
      signal?.throwIfAborted();
      if (handle.isFixed) return behind(this.#context, handle.event, (each) => each.done(signal));
      const release = handle.retain();
      const onDone = (): void => {
        reach(handle.point);
        release();
      };
      const done = waitForEvent(this.#context, handle, signal, { onDone, onFailure: release });
      return this.#checkedWait(handle.point)?.after(done) ?? done;
    });
  }

  /** The blocking version of {@link done}. */
  sync(): void {
    refuseInCapture('sync');
    const handle = this.#recorded();
    const { event, point } = handle;
    const wait = (): void => {
      this.#context.run(() => cuEventSynchronize(event));
      reach(point);
    };
    const checked = this.#checkedWait(point);
    if (checked) checked.block(handle, wait, () => isDoneWithin(this.#context, event, 0));
    else wait();
  }

  /** The GPU's time from `start` to this event, in milliseconds. Both must be done. */
  elapsedSince(start: Event): number {
    this.checkFor(Event.check('start', start).#context, 'start');
    if (!this.timing || !start.timing) {
      throw invalidState('An event made with { timing: false } cannot measure time');
    }
    if (!start.isDone || !this.isDone) {
      throw invalidState('The GPU has not reached both events yet. Wait first: await end.done()');
    }
    return this.#context.run(() => cuEventElapsedTime(start.handle, this.handle));
  }

  /** Plain JSON, with which another thread or process can record it and wait for it. */
  share(): SharedEvent {
    if (!this.#ipc) {
      throw notShareable('Only an event that was made with { shareable: true } can be shared');
    }
    this.#recorded();
    return this.#ipc.share(this);
  }

  /** @internal */
  checkFor(context: Context, user?: string): void {
    if (this.#resource.closed) throw closedError('The event');
    if (context !== this.#context)
      throw wrongDevice('The event', this.#context.gpu, context.gpu, user);
  }

  /** @internal What owns {@link handle}. */
  get recording(): RefCount {
    return this.#recorded();
  }

  /** @internal */
  queueWaitOn(stream: DriverStream): void {
    const { event, point } = this.#recorded();
    waitForPoint(stream, event, point);
  }

  /** @internal */
  recordOn(stream: DriverStream, marksEnd = true): void {
    this.checkFor(stream.context);
    const { latest } = this.#resource;
    if (latest && (latest.retainCount === 0 || latest.isFixed)) latest.record(stream, marksEnd);
    else this.#newHandle((handle) => handle.record(stream, marksEnd));
  }

  /** @internal Fixes its handle, for a graph's node that records it or waits for it. */
  useInGraph(context: Context, use: 'record' | 'wait'): { event: CUevent; resource: Usable } {
    this.checkFor(use === 'record' ? context : this.#context, 'graph');
    let handle = this.#resource.latest;
    if (!handle || (handle.retainCount > 0 && !handle.isFixed)) {
      // Pending waits keep their handle, and the new one is recorded just behind it.
      const previous = handle?.event;
      handle = this.#newHandle((next) => {
        if (previous) behind(this.#context, previous, (stream) => next.record(stream, false));
      });
    }
    handle.isFixed = true;
    handle.point = undefined;
    return { event: handle.event, resource: usableInGraph(handle, use) };
  }

  #checkedWait(point: Point | undefined): CheckedWait | undefined {
    // A copy, since the next recording may write over the point.
    return CheckedWait.behind(this.#context, this, () => (point ? [{ ...point }] : []));
  }

  #newHandle(initialize: (handle: EventHandle) => void): EventHandle {
    const handle = EventHandle.create(this.#context, this.#flags);
    undoOnError(
      () => handle.close(),
      () => initialize(handle),
    );
    return this.#resource.replace(handle);
  }

  /** CUDA would call an event that was never recorded complete. */
  #recorded(): EventHandle {
    const { closed, latest } = this.#resource;
    if (closed) throw closedError('The event');
    if (!latest?.isRecorded) throw notRecorded();
    return latest;
  }
}

function usableInGraph(handle: EventHandle, use: 'record' | 'wait'): Usable {
  return {
    checkFor: () => undefined,
    prepareFor: () => (use === 'wait' ? handle.checkRecorded() : void (handle.isRecorded = true)),
    retain: () => handle.retain(),
  };
}

export function createEvent(device: Device, options: EventOptions): Event {
  checkOptions('createEvent', options, ['timing', 'shareable', 'blockingSync']);
  const shareable = checkBoolean('shareable', options.shareable ?? false);
  const timing = checkBoolean('timing', options.timing ?? !shareable);
  const blockingSync = checkBoolean('blockingSync', options.blockingSync ?? false);
  if (shareable && timing) throw wrongValue('timing', 'false for a shareable event', timing);
  const flags =
    (timing ? 0 : CUevent_flags.CU_EVENT_DISABLE_TIMING) |
    (blockingSync ? CUevent_flags.CU_EVENT_BLOCKING_SYNC : 0);
  const context = contextOf(device);
  return new Event(context, flags, shareable ? IpcEvent.create(context, flags) : undefined);
}

export function importEvent(context: Context, shared: unknown): Event {
  return new Event(
    context,
    CUevent_flags.CU_EVENT_DISABLE_TIMING,
    IpcEvent.import(context, shared),
  );
}
