import {
  type CUevent,
  CUevent_flags,
  cuEventCreate,
  cuEventDestroy,
  cuEventElapsedTime,
  cuEventQuery,
  cuEventSynchronize,
} from '@cuda-ts/bindings/driver';
import type { Recorded } from '@cuda-ts/bindings/support';
import { closedError, withCode } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import { record, waitForEvent } from '../context/waiting.js';

function stateError(message: string): TypeError {
  return withCode('ERR_INVALID_STATE', new TypeError(message));
}

interface Recording {
  recorded: Recorded;
  /** The event itself while this is its latest recording, and each pending wait. */
  holders: number;
}

/** A user's event. A wait keeps the recording that it began with, whatever happens to the event. */
export class EventState {
  closed = false;
  #recording: Recording | undefined;

  constructor(
    readonly context: Context,
    readonly timing: boolean,
  ) {}

  /** The CUDA event of its latest recording. CUDA would call one without any complete. */
  get handle(): CUevent {
    return this.#latest().recorded.event;
  }

  record(queue: Queue): void {
    if (this.closed) throw closedError('The event');
    this.checkSameDevice(queue.context, 'stream');
    const previous = this.#recording;
    this.context.run(() => {
      if (previous?.holders === 1) {
        previous.recorded = record(previous.recorded.event, queue.handle);
        return;
      }
      const handle = cuEventCreate(this.timing ? 0 : CUevent_flags.CU_EVENT_DISABLE_TIMING);
      try {
        this.#recording = { recorded: record(handle, queue.handle), holders: 1 };
      } catch (error) {
        cuEventDestroy(handle);
        throw error;
      }
      if (previous) this.#letGo(previous);
    });
  }

  isDone(): boolean {
    return this.context.run(() => cuEventQuery(this.handle));
  }

  sync(): void {
    this.context.run(() => cuEventSynchronize(this.handle));
  }

  async done(signal: AbortSignal | undefined): Promise<void> {
    const recording = this.#latest();
    recording.holders++;
    try {
      await waitForEvent(this.context, recording.recorded, signal);
    } finally {
      this.#letGo(recording);
    }
  }

  elapsedSince(start: EventState): number {
    this.checkSameDevice(start.context, 'start');
    if (!this.timing || !start.timing) {
      throw stateError('An event made with { timing: false } cannot measure time');
    }
    if (!start.isDone() || !this.isDone()) {
      throw stateError('The GPU has not reached both events yet. Wait first: await end.done()');
    }
    return this.context.run(() => cuEventElapsedTime(start.handle, this.handle));
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    if (this.#recording) this.#letGo(this.#recording);
  }

  #latest(): Recording {
    if (this.closed) throw closedError('The event');
    if (!this.#recording) throw stateError('The event has not been recorded: stream.record(event)');
    return this.#recording;
  }

  #letGo(recording: Recording): void {
    if (--recording.holders === 0)
      this.context.cleanUp(() => cuEventDestroy(recording.recorded.event));
  }

  protected checkSameDevice(other: Context, what: string): void {
    if (other === this.context) return;
    const [here, there] = [this.context.gpu.ordinal, other.gpu.ordinal];
    const message = `The event is on device ${here}, but the ${what} is on device ${there}`;
    throw withCode('ERR_WRONG_DEVICE', new TypeError(message));
  }
}
