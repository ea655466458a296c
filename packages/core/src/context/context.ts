import { type CUcontext, cuCtxGetCurrent, cuCtxSetCurrent } from '@cuda-ts/bindings/driver';
import { hasCode, withCode } from '../common/errors.js';
import { type BlockingFunction, perform, type Steps } from '../common/steps.js';
import type { Gpu } from './gpu.js';

/** The statuses after which a context can do nothing more. */
const faults = [
  'ASSERT',
  'CONTAINED',
  'ECC_UNCORRECTABLE',
  'EXTERNAL_DEVICE',
  'HARDWARE_STACK_ERROR',
  'ILLEGAL_ADDRESS',
  'ILLEGAL_INSTRUCTION',
  'INVALID_ADDRESS_SPACE',
  'INVALID_PC',
  'LAUNCH_FAILED',
  'LAUNCH_TIMEOUT',
  'MISALIGNED_ADDRESS',
  'MPS_CLIENT_TERMINATED',
  'NVLINK_UNCORRECTABLE',
  'TENSOR_MEMORY_LEAK',
].map((name) => `CUDA_ERROR_${name}`);

/** A CUDA context. Every driver call that needs one goes through here. */
export class Context {
  /** The first error that made it unusable. */
  fault: Error | undefined;

  constructor(
    readonly handle: CUcontext,
    readonly gpu: Gpu,
  ) {}

  /** Runs `work` with this context current, and restores the caller's. */
  run<T>(work: () => T): T {
    this.throwIfLost();
    const previous = cuCtxGetCurrent();
    const switches = previous !== this.handle;
    try {
      if (switches) cuCtxSetCurrent(this.handle);
      return work();
    } catch (error) {
      throw this.interpret(error);
    } finally {
      if (switches) cuCtxSetCurrent(previous);
    }
  }

  /** A blocking driver call in this context, as a step. */
  call<Arguments extends unknown[], T>(
    target: BlockingFunction<Arguments, T>,
    ...args: Arguments
  ): Steps<T> {
    return perform({
      block: () => this.run(() => target(...args)),
      start: () => this.settle(this.run(() => target.async(...args))),
    });
  }

  /** Watches a pending driver call for a fault. */
  async settle<T>(pending: Promise<T>): Promise<T> {
    try {
      return await pending;
    } catch (error) {
      throw this.interpret(error);
    }
  }

  /** For a release whose failure its caller can mend. It is quiet once the context is lost. */
  cleanUp(work: () => void): void {
    try {
      if (!this.fault) this.run(work);
    } catch (error) {
      if (!this.fault) throw error;
    }
  }

  throwIfLost(): void {
    if (this.fault) throw this.#lost(this.fault);
  }

  /** Takes note of a fault, and returns the error to throw. */
  interpret(error: unknown): unknown {
    return hasCode(error, ...faults) ? this.#lost((this.fault ??= error)) : error;
  }

  #lost(cause: Error): Error {
    const message =
      `Device ${this.gpu.ordinal} has faulted, and only a new process can use it again. ` +
      `The fault comes from work queued before this report: ${cause.message}`;
    return withCode('ERR_CONTEXT_LOST', new Error(message, { cause }));
  }
}

/** Makes one value for each context, when it is first asked for. */
export function perContext<T>(create: (context: Context) => T): (context: Context) => T {
  const values = new Map<Context, T>();
  let last: { readonly context: Context; readonly value: T } | undefined;
  return (context) => {
    if (last?.context === context) return last.value;
    const value = values.get(context) ?? create(context);
    values.set(context, value);
    last = { context, value };
    return value;
  };
}
