import { nvmlDeviceGetSupportedEventTypes } from '@cuda-ts/bindings/nvml';
import { checkArray, checkKeyOf } from '../../common/checks.js';
import type { Steps } from '../../common/steps.js';
import { type DeviceEventType, deviceEventTypes } from '../events/types.js';
import { type Identity, nvmlDeviceOf } from '../lookup.js';
import type { Readers } from '../nvml-device.js';
import { namesOf } from '../values.js';
import { type BoardReadings, boardReaders } from './board.js';
import { type LinkReadings, linkReaders } from './links.js';
import { type PerformanceReadings, performanceReaders } from './performance.js';
import { type ThermalReadings, thermalReaders } from './thermal.js';
import { type UsageReadings, usageReaders } from './usage.js';

/** All that can be read of a device. A reading or a part that it does not support is `undefined`. */
export interface Readings
  extends BoardReadings, UsageReadings, ThermalReadings, PerformanceReadings, LinkReadings {
  /** The events that it can report. */
  readonly eventTypes: readonly DeviceEventType[];
}

/** The name of a reading. */
export type ReadingName = keyof Readings;

/** One reading for a name, and an object of them for a list of names. */
export type ReadingsOf<Names extends ReadingName | readonly ReadingName[]> =
  Names extends readonly (infer Name extends ReadingName)[]
    ? { readonly [Each in Name]: Readings[Each] | undefined }
    : Readings[Names & ReadingName] | undefined;

const readers: Readers<Readings> = {
  ...boardReaders,
  ...usageReaders,
  ...thermalReaders,
  ...performanceReaders,
  ...linkReaders,
  eventTypes: (gpu) => gpu.names(deviceEventTypes, nvmlDeviceGetSupportedEventTypes),
};

/** The names of all the readings. */
export const readingNames: readonly ReadingName[] = Object.freeze(namesOf(readers));

export function* read<Names extends ReadingName | readonly ReadingName[]>(
  identity: Identity,
  names: Names,
): Steps<ReadingsOf<Names>> {
  const check = (what: string, name: unknown): ReadingName => checkKeyOf(what, name, readers);
  const isList = Array.isArray(names);
  const wanted = isList ? checkArray('names', names, check) : [check('names', names)];
  const gpu = yield* nvmlDeviceOf(identity);
  const readings: Record<string, unknown> = {};
  for (const name of wanted) readings[name] = yield* readers[name](gpu);
  return (isList ? readings : Object.values(readings)[0]) as ReadingsOf<Names>;
}
