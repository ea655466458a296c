import {
  type CUevent,
  CUevent_flags,
  cuEventCreate,
  cuEventQuery,
  cuEventRecord,
  cuEventSynchronize,
  type CUstream,
} from '@cuda-ts/bindings/driver';
import { perform, type Steps } from '../common/steps.js';
import { type Context, perContext } from './context.js';
import { waitForEvent } from './waiting.js';

const spareEvents = perContext((): CUevent[] => []);

/** A point in a stream's work, on a private event. */
export class Mark {
  readonly event: CUevent;
  readonly #context: Context;

  constructor(context: Context, stream: CUstream) {
    this.#context = context;
    this.event = context.run(() => {
      const spare = spareEvents(context);
      if (spare.length === 0) spare.push(cuEventCreate(CUevent_flags.CU_EVENT_DISABLE_TIMING));
      cuEventRecord(spare.at(-1) as CUevent, stream);
      return spare.pop() as CUevent;
    });
  }

  isReached(): boolean {
    return this.#context.run(() => cuEventQuery(this.event));
  }

  reach(): Steps<void> {
    return perform({
      block: () => this.#context.run(() => cuEventSynchronize(this.event)),
      start: (signal) => waitForEvent(this.#context, this.event, signal),
    });
  }

  /** Call once. A stream that was told to wait for the event still waits for this point. */
  release(): void {
    spareEvents(this.#context).push(this.event);
  }
}
