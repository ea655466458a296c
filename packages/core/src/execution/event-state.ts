import {
  type CUevent,
  CUevent_flags,
  cuEventCreate,
  cuEventDestroy,
  cuEventElapsedTime,
  cuEventQuery,
  cuEventRecord,
  cuEventSynchronize,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import { closedError, invalidState, withCode, wrongType } from '../common/errors.js';
import type { Context } from '../context/context.js';
import { record, type Recorded } from '../context/events.js';
import { Queue } from '../context/queue.js';
import { quietly } from '../context/release.js';
import type { Resource } from '../context/resource.js';
import { waitForEvent } from '../context/waiting.js';

interface Recording {
  /** It is changed only while no wait holds it. */
  readonly recorded: { -readonly [Key in keyof Recorded]: Recorded[Key] };
  /** The event itself while this is its latest recording, and each pending wait. */
  holders: number;
}

export function flagsOf(timing: boolean, blockingSync: boolean): number {
  return (
    (timing ? 0 : CUevent_flags.CU_EVENT_DISABLE_TIMING) |
    (blockingSync ? CUevent_flags.CU_EVENT_BLOCKING_SYNC : 0)
  );
}

let readState: (event: unknown) => EventState;

/** `Event`, a layer above, gives a reader of its private field, which is quicker than a WeakMap. */
export function readStatesWith(read: typeof readState): void {
  readState = read;
}

export function stateOf(what: string, event: unknown): EventState {
  try {
    return readState(event);
  } catch {
    throw wrongType(what, 'an Event', event);
  }
}

/** A user's event. A wait keeps the recording that it began with, whatever happens to the event. */
export class EventState {
  closed = false;
  readonly shareable: boolean = false;
  /** Its one handle for good, if a graph or another process records it or waits for it. */
  protected fixed: CUevent | undefined;
  protected isRecorded = false;
  /** Until it is fixed. */
  #recording: Recording | undefined;
  #holders = 1;

  constructor(
    readonly context: Context,
    readonly timing: boolean,
    readonly blockingSync = false,
  ) {}

  /** The CUDA event of its latest recording. CUDA would call one without any complete. */
  get handle(): CUevent {
    if (this.closed) throw closedError('The event');
    this.#checkRecorded();
    return this.fixed ?? (this.#recording as Recording).recorded.event;
  }

  checkFor(context: Context, user = 'stream'): void {
    if (this.closed) throw closedError('The event');
    if (context === this.context) return;
    const [here, there] = [this.context.gpu.ordinal, context.gpu.ordinal];
    const message = `The event is on device ${here}, but the ${user} is on device ${there}`;
    throw withCode('ERR_WRONG_DEVICE', new TypeError(message));
  }

  record({ context, handle: stream }: Queue): void {
    this.checkFor(context);
    const previous = this.#recording;
    if (previous?.holders === 1) {
      const { recorded } = previous;
      recorded.order = record(context, recorded.event, stream);
      recorded.stream = stream;
    } else if (this.fixed) {
      record(context, this.fixed, stream);
    } else {
      this.#recordAnew(stream);
    }
    this.isRecorded = true;
  }

  /** For a graph's node that records it or waits for it. */
  lend(use: 'record' | 'wait'): { handle: CUevent; resource: Resource } {
    if (this.closed) throw closedError('The event');
    return {
      handle: (this.fixed ??= this.context.run(() => this.#fix())),
      resource: {
        checkFor: (context) => this.checkFor(use === 'wait' ? this.context : context, 'graph'),
        prepareFor: () => (use === 'wait' ? this.#checkRecorded() : void (this.isRecorded = true)),
        retain: () => {
          this.#holders++;
          return () => this.#release();
        },
      },
    };
  }

  isDone(): boolean {
    return this.context.run(() => cuEventQuery(this.handle));
  }

  sync(): void {
    this.context.run(() => cuEventSynchronize(this.handle));
  }

  async done(signal: AbortSignal | undefined): Promise<void> {
    const { handle } = this;
    signal?.throwIfAborted();
    const recording = this.#recording;
    if (!recording) return this.#doneBehind(handle, signal);
    recording.holders++;
    try {
      await waitForEvent(this.context, recording.recorded, signal);
    } finally {
      this.#letGo(recording);
    }
  }

  elapsedSince(start: EventState): number {
    this.checkFor(start.context, 'start');
    if (!this.timing || !start.timing) {
      throw invalidState('An event made with { timing: false } cannot measure time');
    }
    if (!start.isDone() || !this.isDone()) {
      throw invalidState('The GPU has not reached both events yet. Wait first: await end.done()');
    }
    return this.context.run(() => cuEventElapsedTime(start.handle, this.handle));
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.#release();
  }

  /** When it is closed and no graph has it. */
  protected destroy(): void {
    const { fixed } = this;
    if (fixed) quietly(this.context, () => cuEventDestroy(fixed));
    else if (this.#recording) this.#letGo(this.#recording);
  }

  /** Pending waits keep the handle that it had. */
  #recordAnew(stream: CUstream): void {
    const { context } = this;
    const previous = this.#recording;
    const recorded = context.run(() =>
      this.#create((event) => ({ event, stream, order: record(context, event, stream) })),
    );
    this.#recording = { recorded, holders: 1 };
    if (previous) this.#letGo(previous);
  }

  #release(): void {
    if (--this.#holders === 0) this.destroy();
  }

  #checkRecorded(): void {
    if (this.isRecorded) return;
    throw invalidState('The event has not been recorded: stream.record(event)');
  }

  #create<T>(initialize: (handle: CUevent) => T): T {
    const handle = cuEventCreate(flagsOf(this.timing, this.blockingSync));
    try {
      return initialize(handle);
    } catch (error) {
      cuEventDestroy(handle);
      throw error;
    }
  }

  #fix(): CUevent {
    const previous = this.#recording;
    if (previous?.holders === 1) {
      this.#recording = undefined;
      return previous.recorded.event;
    }
    // Pending waits keep their handle, and the new one is recorded just behind it.
    const fixed = this.#create((handle) => {
      if (!previous) return handle;
      const waiter = new Queue(this.context);
      try {
        waiter.waitFor(previous.recorded.event);
        cuEventRecord(handle, waiter.handle);
      } finally {
        waiter.close();
      }
      return handle;
    });
    this.#recording = undefined;
    if (previous) this.#letGo(previous);
    return fixed;
  }

  /** A stream's wait fixes on the present recording, whatever is recorded afterwards. */
  async #doneBehind(handle: CUevent, signal: AbortSignal | undefined): Promise<void> {
    const waiter = new Queue(this.context);
    try {
      waiter.waitFor(handle);
      await waiter.done(signal);
    } finally {
      waiter.close();
    }
  }

  #letGo(recording: Recording): void {
    if (--recording.holders === 0)
      quietly(this.context, () => cuEventDestroy(recording.recorded.event));
  }
}
