import { inspect, isDeepStrictEqual } from 'node:util';
import type { AbortOptions } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import { runSync, type Steps } from '../common/steps.js';
import type { Device } from '../device/device.js';
import {
  changeAffinity,
  type FanOptions,
  type MigActivation,
  setFanSpeed,
  setMigMode,
  setPersistenceMode,
} from './controls.js';
import { clearFields, type Field, type FieldValue, readFields } from './fields.js';
import {
  countDevices,
  cudaDeviceOf,
  find,
  type Identity,
  listDevices,
  listMigDevices,
  probeOf,
} from './lookup.js';
import type { Probe } from './probe.js';
import { read, type ReadingName, type ReadingsOf } from './readings/index.js';
import { findNearest, readTopology, type Topology, type TopologyLevel } from './topology.js';
import { blocking, promised } from './twins.js';

/** Which devices to list. */
export interface ListOptions {
  /** Only those that are nearest to the CPU with this number. */
  readonly nearCpu?: number | undefined;
}

const identities = new WeakMap<object, Identity>();
const devices = new Map<string, SystemDevice>();
const permit = Symbol('SystemDevice');

export function identityOf(what: string, device: unknown): Identity {
  const identity = identities.get(device as object);
  if (!identity) throw wrongType(what, 'a SystemDevice', device);
  return identity;
}

/**
 * A GPU or a MIG device, as the driver's monitoring library sees it. It needs no context and no
 * toolkit, and `CUDA_VISIBLE_DEVICES` does not hide it.
 * @example
 * ```ts
 * for (const gpu of await SystemDevice.all()) {
 *   console.log(gpu.name, (await gpu.read('memory'))?.used);
 * }
 * ```
 * @see docs/monitoring.md
 */
export class SystemDevice {
  /** Its number in `nvidia-smi`, which need not be its CUDA ordinal. A MIG device's is within its GPU. */
  readonly index: number;
  /** With its prefix, `GPU-` or `MIG-`, as `CUDA_VISIBLE_DEVICES` takes it. */
  readonly uuid: string;
  /** The product's name. */
  readonly name: string;
  /** Its PCI address, such as `'0000:3B:00.0'`. A MIG device has its GPU's. */
  readonly pciBusId: string | undefined;
  /** For a MIG device, the GPU that it is a part of. */
  readonly parent: SystemDevice | undefined;
  readonly #identity: Identity;

  private constructor(key: symbol, identity: Identity) {
    if (key !== permit) throw wrongType('A SystemDevice', 'made by SystemDevice.get()', key);
    ({ index: this.index, uuid: this.uuid, name: this.name, pciBusId: this.pciBusId } = identity);
    this.parent = identity.parent && SystemDevice.#of(identity.parent);
    this.#identity = identity;
    identities.set(this, identity);
    Object.freeze(this);
  }

  /** The one object for an index, a UUID, a PCI address, or a `Device`, which is found by its UUID. */
  static get(
    which: number | string | Device = 0,
    options: AbortOptions = {},
  ): Promise<SystemDevice> {
    return promised('get', find(which), options).then(SystemDevice.#of);
  }

  /** The blocking twin of {@link get}. */
  static getSync(which: number | string | Device = 0): SystemDevice {
    return SystemDevice.#of(runSync(find(which)));
  }

  /** Every GPU that this process may open, without their MIG devices. None without a driver. */
  static async all(options: ListOptions & AbortOptions = {}): Promise<SystemDevice[]> {
    return (await promised('all', listDevices(options), options, ['nearCpu'])).map(
      SystemDevice.#of,
    );
  }

  /** The blocking twin of {@link all}. */
  static allSync(options: ListOptions = {}): SystemDevice[] {
    return blocking('allSync', listDevices(options), options, ['nearCpu']).map(SystemDevice.#of);
  }

  /** The number of GPUs: 0 without a driver. A broken driver rejects. */
  static count(options: AbortOptions = {}): Promise<number> {
    return promised('count', countDevices(), options);
  }

  /** The blocking twin of {@link count}. */
  static countSync(): number {
    return runSync(countDevices());
  }

  /** The `Device` with its UUID, or undefined if CUDA does not see it. This makes no context. */
  toCudaDevice(options: AbortOptions = {}): Promise<Device | undefined> {
    return promised('toCudaDevice', cudaDeviceOf(this.#identity), options);
  }

  /** The blocking twin of {@link toCudaDevice}. */
  toCudaDeviceSync(): Device | undefined {
    return runSync(cudaDeviceOf(this.#identity));
  }

  /** Takes one of the {@link Readings}, or a list of them. */
  read<const Names extends ReadingName | readonly ReadingName[]>(
    names: Names,
    options: AbortOptions = {},
  ): Promise<ReadingsOf<Names>> {
    return promised('read', read(this.#identity, names), options);
  }

  /** The blocking twin of {@link read}. */
  readSync<const Names extends ReadingName | readonly ReadingName[]>(
    names: Names,
  ): ReadingsOf<Names> {
    return runSync(read(this.#identity, names));
  }

  /** Reads NVML's fields in one call. One that the device does not support is undefined. */
  readFields(
    fields: readonly Field[],
    options: AbortOptions = {},
  ): Promise<(FieldValue | undefined)[]> {
    return promised('readFields', this.#probed(readFields, fields), options);
  }

  /** The blocking twin of {@link readFields}. */
  readFieldsSync(fields: readonly Field[]): (FieldValue | undefined)[] {
    return runSync(this.#probed(readFields, fields));
  }

  /** Sets the counters among NVML's fields back to 0, for every process. */
  clearFields(fields: readonly Field[], options: AbortOptions = {}): Promise<void> {
    return promised('clearFields', this.#probed(clearFields, fields), options);
  }

  /** The blocking twin of {@link clearFields}. */
  clearFieldsSync(fields: readonly Field[]): void {
    runSync(this.#probed(clearFields, fields));
  }

  /** How it is joined to another GPU. */
  topologyTo(other: SystemDevice, options: AbortOptions = {}): Promise<Topology> {
    return promised('topologyTo', this.#topologyTo(other), options);
  }

  /** The blocking twin of {@link topologyTo}. */
  topologyToSync(other: SystemDevice): Topology {
    return runSync(this.#topologyTo(other));
  }

  /** The other GPUs that it reaches at this level. */
  async nearest(
    level: TopologyLevel,
    options: AbortOptions = {},
  ): Promise<SystemDevice[] | undefined> {
    const found = await promised('nearest', this.#probed(findNearest, level), options);
    return found?.map(SystemDevice.#of);
  }

  /** The blocking twin of {@link nearest}. */
  nearestSync(level: TopologyLevel): SystemDevice[] | undefined {
    return runSync(this.#probed(findNearest, level))?.map(SystemDevice.#of);
  }

  /** The MIG devices that it is divided into, if any. */
  async migDevices(options: AbortOptions = {}): Promise<SystemDevice[]> {
    const found = await promised('migDevices', this.#probed(listMigDevices), options);
    return found.map(SystemDevice.#of);
  }

  /** The blocking twin of {@link migDevices}. */
  migDevicesSync(): SystemDevice[] {
    return runSync(this.#probed(listMigDevices)).map(SystemDevice.#of);
  }

  /** Turns MIG on or off, which may reset the GPU. It needs root. */
  setMigMode(enabled: boolean, options: AbortOptions = {}): Promise<MigActivation> {
    return promised('setMigMode', this.#probed(setMigMode, enabled), options);
  }

  /** The blocking twin of {@link setMigMode}. */
  setMigModeSync(enabled: boolean): MigActivation {
    return runSync(this.#probed(setMigMode, enabled));
  }

  /** Keeps the driver loaded while nothing uses the GPU, until the next boot. It needs root. */
  setPersistenceMode(enabled: boolean, options: AbortOptions = {}): Promise<void> {
    return promised('setPersistenceMode', this.#probed(setPersistenceMode, enabled), options);
  }

  /** The blocking twin of {@link setPersistenceMode}. */
  setPersistenceModeSync(enabled: boolean): void {
    runSync(this.#probed(setPersistenceMode, enabled));
  }

  /**
   * Fixes the fans' speed, in percent, however hot the GPU gets and even after this process has
   * ended. `'automatic'` gives them back to the driver. It needs root.
   */
  setFanSpeed(speed: number | 'automatic', options: FanOptions & AbortOptions = {}): Promise<void> {
    return promised('setFanSpeed', this.#probed(setFanSpeed, speed, options), options, ['fan']);
  }

  /** The blocking twin of {@link setFanSpeed}. */
  setFanSpeedSync(speed: number | 'automatic', options: FanOptions = {}): void {
    blocking('setFanSpeedSync', this.#probed(setFanSpeed, speed, options), options, ['fan']);
  }

  /** Keeps this thread, and those that it starts later, on the CPUs that are nearest to the GPU. */
  setCpuAffinity(): void {
    changeAffinity('set', this.#identity);
  }

  /** Lets this thread run on any CPU again. */
  clearCpuAffinity(): void {
    changeAffinity('clear', this.#identity);
  }

  /** @internal */
  [inspect.custom](): string {
    const place = this.parent ? `${this.parent.index}:${this.index}` : this.index;
    return `SystemDevice ${place} (${this.name}, ${this.uuid})`;
  }

  /** A GPU that has been unbound and bound again has its old UUID, but is a new device to NVML. */
  static #of(this: void, identity: Identity): SystemDevice {
    const known = devices.get(identity.uuid);
    if (known && isDeepStrictEqual(known.#identity, identity)) return known;
    const device = new SystemDevice(permit, identity);
    devices.set(identity.uuid, device);
    return device;
  }

  *#probed<Rest extends unknown[], T>(
    work: (probe: Probe, ...rest: Rest) => Steps<T>,
    ...rest: Rest
  ): Steps<T> {
    return yield* work(yield* probeOf(this.#identity), ...rest);
  }

  *#topologyTo(other: unknown): Steps<Topology> {
    const identity = identityOf('other', other);
    if (identity.uuid === this.uuid) throw wrongValue('other', 'another device', other);
    return yield* this.#probed(readTopology, yield* probeOf(identity));
  }
}
