import type { NativeFunction, NativeThread } from './addon-types.js';
import { CudaError } from './errors.js';
import { type LibraryIdentity, OpenedLibrary } from './opened-library.js';
import { runnerOf, takeResult, tryFastCall } from './fast-calls.js';

/** For each function that `owned` accepts, how to make the function that it returns. */
export const owningForms = new WeakMap<object, () => object>();

type BackgroundForm = (
  args: unknown[],
  threadFor?: (library: OpenedLibrary) => NativeThread,
) => Promise<unknown>;

/** For each function that a `CallThread` accepts, how to call it on another thread. */
export const backgroundForms = new WeakMap<object, BackgroundForm>();

/** Makes an entry point's functions. Nothing is opened or resolved until one is called. */
export class Library {
  readonly #identity: LibraryIdentity;
  readonly #isOwned: boolean;
  #opened: OpenedLibrary | undefined;

  /** With `isOwned`, what its functions make is released when this worker ends. */
  constructor(identity: LibraryIdentity, isOwned = false) {
    this.#identity = identity;
    this.#isOwned = isOwned;
  }

  open(): OpenedLibrary {
    return (this.#opened ??= OpenedLibrary.of(this.#identity));
  }

  /**
   * The generated declaration that receives the result gives it its type. `onCuda12` is the
   * revision that has this signature there.
   */
  function<Signature>(name: string, onCuda12 = name): Signature {
    let native: NativeFunction | undefined;
    let run: (() => void) | undefined;
    let fastCall = -1;
    const call = (...args: unknown[]): unknown => {
      if (!native) {
        native = this.#bind(name, onCuda12);
        ({ fastCall } = native);
        if (fastCall >= 0) run = runnerOf(this.open().addon);
      }
      return run && tryFastCall(run, fastCall, args) ? takeResult() : native(...args);
    };
    if (this.#identity.hasThreadState)
      backgroundForms.set(call, this.#inBackground(name, onCuda12));
    return Object.defineProperty(call, 'name', { value: name }) as Signature;
  }

  blockingFunction<Signature>(name: string, onCuda12 = name): Signature {
    const call = this.function<object>(name, onCuda12);
    const inBackground = this.#inBackground(name, onCuda12);
    backgroundForms.set(call, inBackground);
    const async = (...args: unknown[]): Promise<unknown> => inBackground(args);
    return Object.assign(call, { async }) as Signature;
  }

  /** Lets `owned` accept a function of this library's. */
  maker<Signature extends object>(made: Signature): Signature {
    const { name } = made as { name: string };
    owningForms.set(made, () => {
      const owning = new Library(this.#identity, true);
      return 'async' in made
        ? owning.blockingFunction<object>(name)
        : owning.function<object>(name);
    });
    return made;
  }

  #inBackground(name: string, onCuda12: string): BackgroundForm {
    return async (args, threadFor) => {
      try {
        const library = this.open();
        const served = library.major === 12 ? onCuda12 : name;
        return await library.callAsync(served, this.#isOwned, args, threadFor?.(library));
      } catch (error) {
        // The error was created when the result arrived, so its stack has no frame of the caller's.
        if (error instanceof CudaError) Error.captureStackTrace(error);
        throw error;
      }
    };
  }

  #bind(name: string, onCuda12: string): NativeFunction {
    const library = this.open();
    return library.function(library.major === 12 ? onCuda12 : name, this.#isOwned);
  }
}
