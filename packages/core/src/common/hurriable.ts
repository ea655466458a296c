import { untilSettled } from './abort.js';
import { finishSync, perform, type Progress, type Step, type Steps } from './steps.js';

/** Steps that run asynchronously until something cannot wait for them. Each must be abortable. */
export class Hurriable {
  readonly #steps: Steps<void>;
  /** Ends the step in progress, for the caller's signal or for `finishNow`. */
  readonly #interrupt = new AbortController();
  #callersSignal: AbortSignal | undefined;
  #progress: Progress<void> | undefined;
  #hurried = false;
  #failure: { error: unknown } | undefined;

  constructor(steps: Steps<void>) {
    this.#steps = steps;
  }

  *run(): Steps<void> {
    this.#progress = this.#steps.next();
    while (!this.#progress.done) {
      let resume: () => Progress<void>;
      try {
        const result = yield* perform(this.#interruptible(this.#progress.value));
        this.#callersSignal?.throwIfAborted();
        resume = () => this.#steps.next(result);
      } catch (error) {
        resume = () => this.#steps.throw(error);
      }
      if (this.#hurried) break;
      this.#progress = resume();
    }
    if (this.#failure) throw this.#failure.error;
  }

  /**
   * Blocks until the steps are over. A failure is thrown both here and from `run`. Steps that have
   * been aborted are only wound up.
   */
  finishNow(): void {
    if (!this.#progress) return;
    this.#hurried = true;
    this.#interrupt.abort();
    const aborted = this.#callersSignal?.aborted;
    try {
      finishSync(
        this.#steps,
        aborted ? this.#steps.throw(this.#callersSignal?.reason) : this.#progress,
      );
    } catch (error) {
      this.#failure = { error };
      if (!aborted) throw error;
    }
  }

  #interruptible(step: Step<unknown>): Step<unknown> {
    return {
      block: () => step.block(),
      start: (signal) => {
        this.#callersSignal = signal;
        const interrupt = (): void => this.#interrupt.abort(signal?.reason);
        return untilSettled(step.start(this.#interrupt.signal), signal, interrupt);
      },
    };
  }
}
