import {
  type CUevent,
  CUevent_flags,
  cuEventCreate,
  cuEventQuery,
  cuEventSynchronize,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import type { Recorded } from '@cuda-ts/bindings/support';
import { perform, type Steps } from '../common/steps.js';
import { type Context, perContext } from './context.js';
import { record, waitForEvent } from './waiting.js';

const spareEvents = perContext((): CUevent[] => []);

/** A point in a stream's work, on a private event. */
export class Mark implements Recorded {
  readonly event: CUevent;
  readonly order: number;
  readonly #context: Context;

  constructor(
    context: Context,
    readonly stream: CUstream,
  ) {
    this.#context = context;
    const recorded = context.run(() => {
      const spare = spareEvents(context);
      if (spare.length === 0) spare.push(cuEventCreate(CUevent_flags.CU_EVENT_DISABLE_TIMING));
      const made = record(spare.at(-1) as CUevent, stream);
      spare.pop();
      return made;
    });
    this.event = recorded.event;
    this.order = recorded.order;
  }

  isReached(): boolean {
    return this.#context.run(() => cuEventQuery(this.event));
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
}
