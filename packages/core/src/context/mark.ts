import {
  type CUevent,
  CUevent_flags,
  cuEventCreate,
  cuEventSynchronize,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import { perform, type Steps } from '../common/steps.js';
import { type Context, perContext } from './context.js';
import { isReachedWithin, record, type Recorded } from './events.js';
import { type Ending, waitForEvent } from './waiting.js';

const spareEvents = perContext((): CUevent[] => []);

function createEvent(): CUevent {
  return cuEventCreate(CUevent_flags.CU_EVENT_DISABLE_TIMING);
}

/** A point in a stream's work, on a private event. A wait that ends with it releases it. */
export class Mark implements Recorded, Ending<void> {
  readonly event: CUevent;
  readonly order: number;
  readonly #context: Context;

  constructor(
    context: Context,
    readonly stream: CUstream,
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

  isReached(): boolean {
    return isReachedWithin(this.#context, this.event, 0);
  }

  reach(): Steps<void> {
    return perform({
      block: () => this.#context.run(() => cuEventSynchronize(this.event)),
      start: (signal) => waitForEvent(this.#context, this, signal),
    });
  }

  /** Call once. A stream that was told to wait for the event still waits for this point. */
  release(): void {
    spareEvents(this.#context).push(this.event);
  }

  reached(): void {
    this.release();
  }

  abandoned(): void {
    this.release();
  }
}
