import { cuLaunchHostFunc } from '@cuda-ts/bindings/driver';
import { checkOptions, isRecord } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import { watch } from '../context/events.js';
import type { Queue } from '../context/queue.js';
import { checkAddress } from '../memory/foreign.js';

/** A C function, `void (*)(void*)`. It runs on the driver's thread, and must not call CUDA. */
export interface HostFunction {
  /** Its address. */
  readonly address: bigint;
  /** Its argument, by default null. */
  readonly userData?: bigint | undefined;
}

export function readHostFunction(value: unknown): { address: bigint; userData: bigint } {
  if (!isRecord(value)) {
    throw wrongType('callback', 'a function, or a C function as { address, userData }', value);
  }
  checkOptions('callback', value, ['address', 'userData']);
  const { address, userData = 0n } = value;
  if (address === 0n) throw wrongValue('callback.address', 'other than null', address);
  return {
    address: checkAddress('callback.address', address),
    userData: checkAddress('callback.userData', userData),
  };
}

export function queueHostFunction(queue: Queue, value: unknown): void {
  const hostFunction = readHostFunction(value);
  queue.checkUsable();
  queue.context.run(() => cuLaunchHostFunc(queue.handle, hostFunction));
}

/**
 * Calls `callback` after the work queued so far. It always goes by the watching thread, whose
 * messages come in the stream's order, and after those of a graph's earlier callbacks.
 */
export function callAfterWork<T>(
  queue: Queue,
  callback: () => T,
  signal: AbortSignal | undefined,
): Promise<Awaited<T>> {
  const { context, callbacks: earlier } = queue;
  const mark = queue.mark();
  const reached = context.settle(watch(context, mark, signal)).finally(() => mark.release());
  const result = reached.then(() => callback());
  // What the callback returns is not awaited here, so that it can itself wait for the stream.
  const over = (): Promise<void> | undefined => {
    if (signal?.aborted) return earlier;
    if (queue.callbacks === called) queue.callbacks = undefined;
    return undefined;
  };
  const called: Promise<void> = (queue.callbacks = reached.then(over, over));
  return result as Promise<Awaited<T>>;
}
