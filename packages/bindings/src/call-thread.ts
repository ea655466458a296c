import type { NativeThread } from './addon-types.js';
import { backgroundForms } from './library.js';
import type { OpenedLibrary } from './opened-library.js';

/**
 * Makes calls in order on one native thread of its own, for a library that keeps state in the
 * calling thread, as NCCL does for its groups. The thread starts with the first call.
 * @see docs/bindings.md#calls-on-one-thread
 */
export class CallThread {
  #native: NativeThread | undefined;
  #close: (() => void) | undefined;
  #isClosed = false;

  /**
   * Does what `fn.async(...args)` does, but on this thread, after the calls that it already has.
   * `fn` is any function that has `.async`, or any of NCCL's.
   */
  async call<Args extends unknown[], Result>(
    fn: (...args: Args) => Result,
    ...args: NoInfer<Args>
  ): Promise<Result> {
    const inBackground = backgroundForms.get(fn);
    if (!inBackground) {
      const given = typeof fn === 'function' ? fn.name || 'another function' : typeof fn;
      const message = `CallThread.call: fn must be a function that has .async, or one of NCCL's, but got ${given}`;
      throw Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_TYPE' });
    }
    return (await inBackground(args, (library) => this.#open(library))) as Result;
  }

  /** Ends the thread once its calls are over, without waiting for that. Later calls reject. */
  close(): void {
    this.#isClosed = true;
    this.#close?.();
  }

  /** Calls `close`. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** A thread that one major's addon has made serves the other's too. */
  #open({ addon }: OpenedLibrary): NativeThread {
    if (this.#isClosed) {
      throw Object.assign(new TypeError('The CallThread has been closed'), { code: 'ERR_CLOSED' });
    }
    if (this.#native) return this.#native;
    const native = addon.createCallThread();
    this.#close = () => addon.closeCallThread(native);
    return (this.#native = native);
  }
}
