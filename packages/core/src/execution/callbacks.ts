import { cuLaunchHostFunc } from '@cuda-ts/bindings/driver';
import { checkBigAddress, checkOptions, isRecord } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import { reach } from '../context/clock.js';
import type { DriverStream } from '../context/driver-stream.js';
import { watch } from '../context/events.js';
import { checkedWaitOf } from '../context/failures.js';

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
    address: checkBigAddress('callback.address', address),
    userData: checkBigAddress('callback.userData', userData),
  };
}

export function queueHostFunction(stream: DriverStream, value: unknown): void {
  const hostFunction = readHostFunction(value);
  stream.checkUsable();
  stream.context.run(() => cuLaunchHostFunc(stream.handle, hostFunction));
}

/**
 * Calls `callback` after the work queued so far. It always goes by the watching thread, whose
 * messages come in the stream's order, and after those of a graph's earlier callbacks.
 */
export function callAfterWork<T>(
  stream: DriverStream,
  callback: () => T,
  signal: AbortSignal | undefined,
): Promise<Awaited<T>> {
  const { context, callbacks: earlier } = stream;
  const event = stream.recordPoint();
  const reached = context.settle(watch(context, event, signal)).finally(() => event.release());
  const result = reached.then(() => {
    reach(event.point);
    return callback();
  });
  // What the callback returns is not awaited here, so that it can itself wait for the stream.
  const over = (): Promise<void> | undefined => {
    if (signal?.aborted) return earlier;
    if (stream.callbacks === called) stream.callbacks = undefined;
    return undefined;
  };
  const called: Promise<void> = (stream.callbacks = reached.then(over, over));
  return result as Promise<Awaited<T>>;
}

/** As {@link callAfterWork}, but a kernel's failure rejects in place of the call. */
export function callUnlessFailed<T>(
  stream: DriverStream,
  callback: () => T,
  signal: AbortSignal | undefined,
): Promise<Awaited<T>> {
  let hasEnded = false;
  const call = (): T => {
    // It has rejected ahead of the work, and nobody hears of this.
    if (hasEnded) throw new Error('The work before the callback has failed');
    checked?.finish();
    return callback();
  };
  const result = callAfterWork(stream, call, signal);
  const checked = checkedWaitOf(stream);
  if (!checked) return result;
  return checked.race(result).finally(() => {
    hasEnded = true;
    checked.end();
  });
}
