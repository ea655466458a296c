import type { nvmlDevice_t } from '@cuda-ts/bindings/nvml';
import { type BlockingFunction, call, ignoreErrors, type Steps } from '../common/steps.js';
import { required, unsupported } from './library.js';
import { namesInMask, numberOf } from './values.js';

type DeviceFunction<A extends unknown[], T> = BlockingFunction<[nvmlDevice_t, ...A], T>;
type Maybe<T> = Steps<T | undefined>;

const invalid = 'NVML_ERROR_INVALID_ARGUMENT';

/** Calls NVML's functions on one device. A query that the device does not support gives undefined. */
export class NvmlDevice {
  /** The error codes that mean "not supported". */
  readonly lacking: string[];

  constructor(
    readonly handle: nvmlDevice_t,
    readonly isMig = false,
    alsoUnsupported: readonly string[] = [],
  ) {
    // A function that is only for whole GPUs rejects a MIG device's handle as invalid.
    this.lacking = [...unsupported, ...alsoUnsupported, ...(isMig ? [invalid] : [])];
  }

  /** For a query that names a sensor, a link or the like, which this device may not have. */
  get optional(): NvmlDevice {
    return this.ignoring(invalid, 'NVML_ERROR_NOT_FOUND');
  }

  /** The same device, with more error codes that mean "not supported". */
  ignoring(...codes: string[]): NvmlDevice {
    return new NvmlDevice(this.handle, this.isMig, codes);
  }

  query<A extends unknown[], T>(fn: DeviceFunction<A, T>, ...args: NoInfer<A>): Maybe<T> {
    return ignoreErrors(this.lacking, call(fn, this.handle, ...args));
  }

  *number<A extends unknown[]>(
    fn: DeviceFunction<A, number | bigint>,
    ...args: NoInfer<A>
  ): Maybe<number> {
    return numberOf(yield* this.query(fn, ...args));
  }

  *flag<A extends unknown[]>(fn: DeviceFunction<A, number>, ...args: NoInfer<A>): Maybe<boolean> {
    const value = yield* this.number(fn, ...args);
    return value === undefined ? undefined : value !== 0;
  }

  *text<A extends unknown[]>(fn: DeviceFunction<A, string>, ...args: NoInfer<A>): Maybe<string> {
    return (yield* this.query(fn, ...args)) || undefined;
  }

  /** The names of the bits that are set in the function's result. */
  *names<Name extends string>(
    bits: Record<Name, bigint>,
    fn: DeviceFunction<[], bigint>,
  ): Maybe<Name[]> {
    const mask = yield* this.number(fn);
    return mask === undefined ? undefined : namesInMask(bits, mask);
  }

  /** Throws where the queries give undefined. `action` completes "Cannot …". */
  required<A extends unknown[], T>(
    action: string,
    fn: DeviceFunction<A, T>,
    ...args: NoInfer<A>
  ): Steps<T> {
    return required(action, call(fn, this.handle, ...args), this.lacking);
  }
}

/** How to take each of a group of readings. */
export type Readers<Group> = {
  readonly [Name in keyof Group]: (gpu: NvmlDevice) => Steps<Group[Name] | undefined>;
};
