import type { nvmlDevice_t } from '@cuda-ts/bindings/nvml';
import { type BlockingFunction, call, type Steps } from '../common/steps.js';
import { demand, unless, unsupported } from './library.js';
import { numberOf } from './values.js';

type DeviceFunction<Rest extends unknown[], T> = BlockingFunction<[nvmlDevice_t, ...Rest], T>;

const invalid = 'NVML_ERROR_INVALID_ARGUMENT';

/** Puts questions to one device. What it does not support is undefined. */
export class Probe {
  /** The codes that mean as much. */
  readonly lacking: string[];

  constructor(
    readonly handle: nvmlDevice_t,
    readonly isMig: boolean,
    tolerated: readonly string[] = [],
  ) {
    // A function that is only for whole GPUs calls a MIG device's handle invalid.
    this.lacking = [...unsupported, ...tolerated, ...(isMig ? [invalid] : [])];
  }

  /** For a question that names a sensor, a link or the like, which this device may not have. */
  get guessing(): Probe {
    return this.tolerating(invalid, 'NVML_ERROR_NOT_FOUND');
  }

  tolerating(...codes: string[]): Probe {
    return new Probe(this.handle, this.isMig, codes);
  }

  ask<Rest extends unknown[], T>(
    query: DeviceFunction<Rest, T>,
    ...rest: NoInfer<Rest>
  ): Steps<T | undefined> {
    return unless(this.lacking, call(query, this.handle, ...rest));
  }

  *number<Rest extends unknown[]>(
    query: DeviceFunction<Rest, number | bigint>,
    ...rest: NoInfer<Rest>
  ): Steps<number | undefined> {
    return numberOf(yield* this.ask(query, ...rest));
  }

  *flag<Rest extends unknown[]>(
    query: DeviceFunction<Rest, number>,
    ...rest: NoInfer<Rest>
  ): Steps<boolean | undefined> {
    const value = yield* this.number(query, ...rest);
    return value === undefined ? undefined : value !== 0;
  }

  *text<Rest extends unknown[]>(
    query: DeviceFunction<Rest, string>,
    ...rest: NoInfer<Rest>
  ): Steps<string | undefined> {
    return (yield* this.ask(query, ...rest)) || undefined;
  }

  /** Throws where the others give undefined. `action` completes "Cannot …". */
  demand<Rest extends unknown[], T>(
    action: string,
    command: DeviceFunction<Rest, T>,
    ...rest: NoInfer<Rest>
  ): Steps<T> {
    return demand(action, call(command, this.handle, ...rest), this.lacking);
  }
}

/** How to take each of a group of readings. */
export type Readers<Group> = {
  readonly [Name in keyof Group]: (probe: Probe) => Steps<Group[Name] | undefined>;
};
