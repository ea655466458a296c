import {
  type CUevent,
  CUevent_flags,
  cuEventSynchronize,
  type CUstream,
  cuStreamWaitEvent,
} from '@cuda-ts/bindings/driver';
import { owned, type Recorded } from '@cuda-ts/bindings/support';
import { perform, type Steps } from '../common/steps.js';
import { type Point, reach } from './clock.js';
import { type Context, perContext } from './context.js';
import { isDoneWithin, record } from './events.js';
import { waitForEvent, type WaitHandler } from './waiting.js';

const spareEvents = perContext((): CUevent[] => []);

function createEvent(): CUevent {
  return owned.cuEventCreate(CUevent_flags.CU_EVENT_DISABLE_TIMING);
}

/** An event for our own ordering, which is recorded as it is made and reused once it is released. */
export class PooledEvent implements Recorded, WaitHandler<void> {
  readonly event: CUevent;
  readonly order: number;
  readonly #context: Context;

  constructor(
    context: Context,
    readonly stream: CUstream,
    /** What it stands for in the stream's work, if that is known. */
    readonly point?: Point,
  ) {
    this.#context = context;
    this.event = spareEvents(context).pop() ?? context.run(createEvent);
    try {
      this.order = record(context, this.event, stream);
    } catch (error) {
      this.release();
      throw error;
    }
  }

  isDone(): boolean {
    return isDoneWithin(this.#context, this.event, 0);
  }

  *untilDone(): Steps<void> {
    yield* perform({
      block: () => this.#context.run(() => cuEventSynchronize(this.event)),
      start: (signal) => waitForEvent(this.#context, this, signal),
    });
    reach(this.point);
  }

  /** Call once. A stream that was told to wait for it still waits for this recording. */
  release(): void {
    spareEvents(this.#context).push(this.event);
  }

  onDone(): void {
    reach(this.point);
    this.release();
  }

  onFailure(): void {
    this.release();
  }
}

/** Makes later work on `waiter` wait for the work so far on `other`. It leaves their clocks alone. */
export function orderStreams(
  waiter: { readonly context: Context; readonly handle: bigint },
  other: { readonly context: Context; readonly handle: bigint },
): void {
  const recorded = new PooledEvent(other.context, other.handle as CUstream);
  try {
    waiter.context.run(() => cuStreamWaitEvent(waiter.handle as CUstream, recorded.event, 0));
  } finally {
    recorded.release();
  }
}
