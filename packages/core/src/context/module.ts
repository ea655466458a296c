import { CudaError } from '@cuda-ts/bindings';
import {
  type CUfunction,
  type CUkernel,
  cuKernelGetFunction,
  type CUlibrary,
  cuLibraryGetGlobal,
  cuLibraryGetKernel,
  cuLibraryGetManaged,
  cuLibraryGetModule,
  cuLibraryLoadData,
  cuLibraryUnload,
  type CUmodule,
} from '@cuda-ts/bindings/driver';
import { closedError, hasCode, withAdvice } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import type { Context } from './context.js';
import { letQueuesDrain } from './draining.js';
import { JitLog } from './jit-log.js';
import { areQuiet, queuesOf } from './queue.js';
import { releaseWhenIdle } from './release.js';

export interface LoadedKernel {
  readonly kernel: CUkernel;
  readonly function: CUfunction;
}

/** The open code of this thread that each kernel's handle comes from. */
const imagesByKernel = new Map<CUkernel, Image>();

/**
 * Code that is loaded in one context. To load a kernel or unload a library, the driver waits for
 * every running kernel, and meanwhile blocks each launch and allocation on any thread. So both are
 * put off until our queues have drained.
 */
export class Module {
  readonly #context: Context;
  readonly #image: Image;
  /** Null for a kernel that was borrowed, whose library is not our concern. */
  readonly #library: CUlibrary | null;
  readonly #kernels = new Map<string, LoadedKernel>();
  #lookUps = 0;

  constructor(context: Context, image: Image, library: CUlibrary | null) {
    this.#context = context;
    this.#image = image;
    this.#library = library;
  }

  get handle(): CUmodule {
    return this.#context.run(() => cuLibraryGetModule(this.#library));
  }

  /** Where a variable is. Undefined if the driver knows no such symbol. */
  findVariable(symbol: string): { address: bigint; byteLength: number } | undefined {
    for (const get of [cuLibraryGetManaged, cuLibraryGetGlobal]) {
      try {
        const { dptr, bytes } = this.#context.run(() => get(this.#library, symbol));
        return { address: dptr, byteLength: bytes };
      } catch (error) {
        if (!hasCode(error, 'CUDA_ERROR_NOT_FOUND')) throw error;
      }
    }
    return undefined;
  }

  /** The driver loads a kernel's code lazily, here. */
  *find(symbol: string): Steps<LoadedKernel> {
    const known = this.#kernels.get(symbol);
    if (known) return known;
    this.#lookUps++;
    try {
      yield* letQueuesDrain(this.#context);
      const kernel =
        this.#image.borrowed?.kernel ??
        this.#context.run(() => cuLibraryGetKernel(this.#library, symbol));
      const loaded = { kernel, function: yield* this.#context.call(cuKernelGetFunction, kernel) };
      this.#kernels.set(symbol, loaded);
      if (this.#library && !this.#image.closed) imagesByKernel.set(kernel, this.#image);
      return loaded;
    } finally {
      this.#lookUps--;
    }
  }

  unload(): void {
    if (!this.#library) return;
    for (const { kernel } of this.#kernels.values()) imagesByKernel.delete(kernel);
    releaseWhenIdle(
      this.#context,
      () => this.#lookUps === 0 && areQuiet(queuesOf(this.#context)),
      () => cuLibraryUnload(this.#library),
    );
  }
}

/** A kernel that someone else has loaded. */
export interface BorrowedKernel {
  readonly kernel: CUkernel;
  /** Kept from the collector. */
  readonly owner: unknown;
}

/** A cubin, PTX or a fatbin, which is loaded into each context that needs it. */
export class Image {
  closed = false;
  /** If set, it has no bytes of its own, and only stands for this. */
  borrowed: BorrowedKernel | undefined;
  readonly #bytes: Uint8Array;
  readonly #modules = new Map<Context, Module>();
  readonly #explain: (error: Error, deviceArch: string) => void;
  readonly #mayHavePtx: boolean;
  #log: JitLog | undefined;
  #retainers = 0;

  /** The image of ours that a raw kernel is in, or else one that never unloads it. */
  static around(borrowed: BorrowedKernel): Image {
    const own = imagesByKernel.get(borrowed.kernel);
    return own ?? Object.assign(new Image(new Uint8Array(), false, () => undefined), { borrowed });
  }

  /** `explain` adds to a refusal by the driver. Only PTX can have a log to add. */
  constructor(
    bytes: Uint8Array,
    mayHavePtx: boolean,
    explain: (error: Error, deviceArch: string) => void,
  ) {
    this.#bytes = bytes;
    this.#explain = explain;
    this.#mayHavePtx = mayHavePtx;
  }

  /** Loads the image and the kernels named, unless they are loaded. */
  *load(context: Context, symbols: readonly string[]): Steps<Module> {
    try {
      this.#checkOpen();
      const module = this.#modules.get(context) ?? (yield* this.#loadModule(context));
      for (const symbol of symbols) {
        yield* module.find(symbol);
        this.#checkOpen();
      }
      return module;
    } catch (error) {
      if (!(error instanceof CudaError)) throw error;
      this.#explain(error, context.gpu.arch);
      const log = hasCode(error, 'CUDA_ERROR_INVALID_PTX') && this.#log?.text.trimEnd();
      throw log ? withAdvice(error, `\n${log}`) : error;
    }
  }

  /** Keeps what is loaded, even if it is closed, until the returned function is called. */
  retain(): () => void {
    let held = true;
    this.#retainers++;
    return () => {
      if (held) this.#retainers--;
      held = false;
      this.#unloadIfUnused();
    };
  }

  close(): void {
    this.closed = true;
    this.#unloadIfUnused();
  }

  #unloadIfUnused(): void {
    if (!this.closed || this.#retainers > 0) return;
    for (const [context, module] of this.#modules) {
      this.#modules.delete(context);
      module.unload();
    }
  }

  *#loadModule(context: Context): Steps<Module> {
    if (this.#mayHavePtx) this.#log = new JitLog();
    const { options = [], values = [] } = this.#log ?? {};
    const library = this.borrowed
      ? null
      : yield* context.call(cuLibraryLoadData, this.#bytes, options, values, [], []);
    const module = new Module(context, this, library);
    // Meanwhile a launch may have loaded it too, or it may have been closed.
    const first = this.#modules.get(context);
    if (first || this.closed) module.unload();
    else this.#modules.set(context, module);
    this.#checkOpen();
    return first ?? module;
  }

  #checkOpen(): void {
    if (this.closed) throw closedError('The ObjectCode');
  }
}
