/**
 * Work that can take long is written once, as a generator of steps. `runAsync` and `runSync` make
 * of it a promise and its blocking twin.
 */
export type Steps<T> = Generator<Step<unknown>, T, unknown>;

/** One thing to wait for, in either manner. */
export interface Step<T> {
  block(): T;
  start(signal: AbortSignal | undefined): Promise<T>;
}

export function* perform<T>(step: Step<T>): Steps<T> {
  return (yield step) as T;
}

/** A function of the bindings that has an `.async` form. */
export interface BlockingFunction<Arguments extends unknown[], T> {
  (...args: Arguments): T;
  async(...args: Arguments): Promise<T>;
}

export function call<Arguments extends unknown[], T>(
  target: BlockingFunction<Arguments, T>,
  ...args: Arguments
): Steps<T> {
  return perform({ block: () => target(...args), start: () => target.async(...args) });
}

type Progress<T> = IteratorResult<Step<unknown>, T>;

function finishSync<T>(steps: Steps<T>, from: Progress<T>): T {
  let progress = from;
  while (!progress.done) {
    let result: unknown;
    try {
      result = progress.value.block();
    } catch (error) {
      progress = steps.throw(error);
      continue;
    }
    progress = steps.next(result);
  }
  return progress.value;
}

export function runSync<T>(steps: Steps<T>): T {
  return finishSync(steps, steps.next());
}

async function drive<T>(steps: Steps<T>, signal: AbortSignal | undefined): Promise<T> {
  let progress = steps.next();
  while (!progress.done) {
    let result: unknown;
    try {
      signal?.throwIfAborted();
      result = await progress.value.start(signal);
    } catch (error) {
      progress = steps.throw(error);
      continue;
    }
    progress = steps.next(result);
  }
  return progress.value;
}

/**
 * Runs up to the first step at once. An abort rejects without delay, but reaches the generator only
 * when its step has ended, so that it never cleans up under a running native call.
 */
export function runAsync<T>(steps: Steps<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return drive(steps, undefined);
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', abort);
    void drive(steps, signal)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Steps that run asynchronously until something cannot wait for them. Each must be abortable. */
export class Hurriable {
  readonly #steps: Steps<void>;
  readonly #hurried = new AbortController();
  #progress: Progress<void> | undefined;
  #failure: { error: unknown } | undefined;

  constructor(steps: Steps<void>) {
    this.#steps = steps;
  }

  *run(): Steps<void> {
    const hurried = this.#hurried.signal;
    this.#progress = this.#steps.next();
    while (!this.#progress.done) {
      const step = this.#progress.value;
      let resume: () => Progress<void>;
      try {
        const result = yield* perform({
          block: () => step.block(),
          start: (signal) => step.start(signal ? AbortSignal.any([signal, hurried]) : hurried),
        });
        resume = () => this.#steps.next(result);
      } catch (error) {
        resume = () => this.#steps.throw(error);
      }
      if (hurried.aborted) break;
      this.#progress = resume();
    }
    if (this.#failure) throw this.#failure.error;
  }

  /** Blocks until the steps are over. A failure is thrown both here and from `run`. */
  finishNow(): void {
    if (!this.#progress || this.#hurried.signal.aborted) return;
    this.#hurried.abort();
    try {
      finishSync(this.#steps, this.#progress);
    } catch (error) {
      this.#failure = { error };
      throw error;
    }
  }
}
