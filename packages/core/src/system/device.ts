import { inspect, isDeepStrictEqual } from 'node:util';
import type { AbortOptions } from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import { runSync, type Steps } from '../common/steps.js';
import type { Device } from '../device.js';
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
  nvmlDeviceOf,
} from './lookup.js';
import type { NvmlDevice } from './nvml-device.js';
import { read, type ReadingName, type ReadingsOf } from './readings/index.js';
import { findNearest, readTopology, type Topology, type TopologyLevel } from './topology.js';
import { runChecked, runCheckedSync } from './run.js';

/** Which devices to list. */
export interface ListOptions {
  /** Only those that are nearest to the CPU with this number. */
  readonly nearCpu?: number | undefined;
}

const devices = new Map<string, SystemDevice>();
const constructorKey = Symbol('SystemDevice');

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
    if (key !== constructorKey)
      throw wrongType('A SystemDevice', 'made by SystemDevice.get()', key);
    ({ index: this.index, uuid: this.uuid, name: this.name, pciBusId: this.pciBusId } = identity);
    this.parent = identity.parent && SystemDevice.#of(identity.parent);
    this.#identity = identity;
    Object.freeze(this);
  }

  /** The one object for an index, a UUID, a PCI address, or a `Device`, which is found by its UUID. */
  static get(
    which: number | string | Device = 0,
    options: AbortOptions = {},
  ): Promise<SystemDevice> {
    return runChecked('get', find(which), options).then(SystemDevice.#of);
  }

  /** The blocking version of {@link get}. */
  static getSync(which: number | string | Device = 0): SystemDevice {
    return SystemDevice.#of(runSync(find(which)));
  }

  /** Every GPU that this process may open, without their MIG devices. None without a driver. */
  static async all(options: ListOptions & AbortOptions = {}): Promise<SystemDevice[]> {
    const found = await runChecked('all', listDevices(options), options, ['nearCpu']);
    return found.map(SystemDevice.#of);
  }

  /** The blocking version of {@link all}. */
  static allSync(options: ListOptions = {}): SystemDevice[] {
    return runCheckedSync('allSync', listDevices(options), options, ['nearCpu']).map(
      SystemDevice.#of,
    );
  }

  /** The number of GPUs: 0 without a driver. A broken driver rejects. */
  static count(options: AbortOptions = {}): Promise<number> {
    return runChecked('count', countDevices(), options);
  }

  /** The blocking version of {@link count}. */
  static countSync(): number {
    return runSync(countDevices());
  }

  /** The `Device` with its UUID, or undefined if CUDA does not see it. This makes no context. */
  toCudaDevice(options: AbortOptions = {}): Promise<Device | undefined> {
    return runChecked('toCudaDevice', cudaDeviceOf(this.#identity), options);
  }

  /** The blocking version of {@link toCudaDevice}. */
  toCudaDeviceSync(): Device | undefined {
    return runSync(cudaDeviceOf(this.#identity));
  }

  /** Takes one of the {@link Readings}, or a list of them. */
  read<const Names extends ReadingName | readonly ReadingName[]>(
    names: Names,
    options: AbortOptions = {},
  ): Promise<ReadingsOf<Names>> {
    return runChecked('read', read(this.#identity, names), options);
  }

  /** The blocking version of {@link read}. */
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
    return runChecked('readFields', this.#onGpu(readFields, fields), options);
  }

  /** The blocking version of {@link readFields}. */
  readFieldsSync(fields: readonly Field[]): (FieldValue | undefined)[] {
    return runSync(this.#onGpu(readFields, fields));
  }

  /** Sets the counters among NVML's fields back to 0, for every process. */
  clearFields(fields: readonly Field[], options: AbortOptions = {}): Promise<void> {
    return runChecked('clearFields', this.#onGpu(clearFields, fields), options);
  }

  /** The blocking version of {@link clearFields}. */
  clearFieldsSync(fields: readonly Field[]): void {
    runSync(this.#onGpu(clearFields, fields));
  }

  /** How it is joined to another GPU. */
  topologyTo(other: SystemDevice, options: AbortOptions = {}): Promise<Topology> {
    return runChecked('topologyTo', this.#topologyTo(other), options);
  }

  /** The blocking version of {@link topologyTo}. */
  topologyToSync(other: SystemDevice): Topology {
    return runSync(this.#topologyTo(other));
  }

  /** The other GPUs that it reaches at this level. */
  async nearest(
    level: TopologyLevel,
    options: AbortOptions = {},
  ): Promise<SystemDevice[] | undefined> {
    const found = await runChecked('nearest', this.#onGpu(findNearest, level), options);
    return found?.map(SystemDevice.#of);
  }

  /** The blocking version of {@link nearest}. */
  nearestSync(level: TopologyLevel): SystemDevice[] | undefined {
    return runSync(this.#onGpu(findNearest, level))?.map(SystemDevice.#of);
  }

  /** The MIG devices that it is divided into, if any. */
  async migDevices(options: AbortOptions = {}): Promise<SystemDevice[]> {
    const found = await runChecked('migDevices', this.#onGpu(listMigDevices), options);
    return found.map(SystemDevice.#of);
  }

  /** The blocking version of {@link migDevices}. */
  migDevicesSync(): SystemDevice[] {
    return runSync(this.#onGpu(listMigDevices)).map(SystemDevice.#of);
  }

  /** Turns MIG on or off, which may reset the GPU. It needs root. */
  setMigMode(enabled: boolean, options: AbortOptions = {}): Promise<MigActivation> {
    return runChecked('setMigMode', this.#onGpu(setMigMode, enabled), options);
  }

  /** The blocking version of {@link setMigMode}. */
  setMigModeSync(enabled: boolean): MigActivation {
    return runSync(this.#onGpu(setMigMode, enabled));
  }

  /** Keeps the driver loaded while nothing uses the GPU, until the next boot. It needs root. */
  setPersistenceMode(enabled: boolean, options: AbortOptions = {}): Promise<void> {
    return runChecked('setPersistenceMode', this.#onGpu(setPersistenceMode, enabled), options);
  }

  /** The blocking version of {@link setPersistenceMode}. */
  setPersistenceModeSync(enabled: boolean): void {
    runSync(this.#onGpu(setPersistenceMode, enabled));
  }

  /**
   * Fixes the fans' speed, in percent, however hot the GPU gets and even after this process has
   * ended. `'automatic'` gives them back to the driver. It needs root.
   */
  setFanSpeed(speed: number | 'automatic', options: FanOptions & AbortOptions = {}): Promise<void> {
    return runChecked('setFanSpeed', this.#onGpu(setFanSpeed, speed, options), options, ['fan']);
  }

  /** The blocking version of {@link setFanSpeed}. */
  setFanSpeedSync(speed: number | 'automatic', options: FanOptions = {}): void {
    runCheckedSync('setFanSpeedSync', this.#onGpu(setFanSpeed, speed, options), options, ['fan']);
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

  /** @internal */
  static identityOf(what: string, device: unknown): Identity {
    if (typeof device === 'object' && device !== null && #identity in device)
      return device.#identity;
    throw wrongType(what, 'a SystemDevice', device);
  }

  /** A GPU that has been unbound and bound again has its old UUID, but is a new device to NVML. */
  static #of(this: void, identity: Identity): SystemDevice {
    const known = devices.get(identity.uuid);
    if (known && isDeepStrictEqual(known.#identity, identity)) return known;
    const device = new SystemDevice(constructorKey, identity);
    devices.set(identity.uuid, device);
    return device;
  }

  *#onGpu<Rest extends unknown[], T>(
    work: (gpu: NvmlDevice, ...rest: Rest) => Steps<T>,
    ...rest: Rest
  ): Steps<T> {
    return yield* work(yield* nvmlDeviceOf(this.#identity), ...rest);
  }

  *#topologyTo(other: unknown): Steps<Topology> {
    const identity = SystemDevice.identityOf('other', other);
    if (identity.uuid === this.uuid) throw wrongValue('other', 'another device', other);
    return yield* this.#onGpu(readTopology, yield* nvmlDeviceOf(identity));
  }
}
