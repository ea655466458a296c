// What `cuda-ts devices` finds out. One GPU that has failed must not hide the others.
import type { Coded } from '../../common/errors.js';
import { SystemDevice } from '../../system/device.js';
import type { Readings } from '../../system/readings/index.js';
import { type Versions, versions } from '../../system/versions.js';

const names = [
  'identity',
  'memory',
  'utilization',
  'temperature',
  'power',
  'clocks',
  'performanceState',
  'throttleReasons',
  'fans',
  'pcieLink',
  'nvlinks',
  'ecc',
  'persistenceMode',
  'computeMode',
  'migMode',
  'migInstance',
  'processes',
] as const;

export interface ListedDevice
  extends
    Pick<SystemDevice, 'index' | 'uuid' | 'name' | 'pciBusId'>,
    Partial<Pick<Readings, (typeof names)[number]>> {
  readonly migDevices: readonly ListedDevice[];
}

interface Failure extends Coded {
  /** Its index, or for a MIG device its GPU's and its own, as in `1:0`. */
  readonly device: string;
  readonly message: string;
}

export interface Inventory {
  readonly versions: Versions;
  readonly devices: readonly ListedDevice[];
  readonly errors: readonly Failure[];
}

export async function takeInventory(): Promise<Inventory> {
  const errors: Failure[] = [];

  /** Records each error code once for a device, since a lost GPU fails every call alike. */
  function record(device: string, error: unknown): undefined {
    if (!(error instanceof Error && 'code' in error)) throw error;
    const code = String(error.code);
    if (errors.some((each) => each.device === device && each.code === code)) return;
    errors.push({ device, code, message: error.message });
  }

  async function readDevice(device: SystemDevice): Promise<ListedDevice> {
    const { index, uuid, name, pciBusId, parent } = device;
    const label = parent ? `${parent.index}:${index}` : String(index);
    const onError = (error: unknown): undefined => record(label, error);
    const readings: Record<string, unknown> = {};
    for (const each of names) readings[each] = await device.read(each).catch(onError);
    const parts = (await device.migDevices().catch(onError)) ?? [];
    const migDevices = await Promise.all(parts.map(readDevice));
    return { index, uuid, name, pciBusId, ...readings, migDevices };
  }

  // First, since its error says why there is no driver.
  const found = await versions();
  const devices = await Promise.all(
    Array.from({ length: await SystemDevice.count() }, (_, index) =>
      SystemDevice.get(index).then(readDevice, (error: unknown) => record(String(index), error)),
    ),
  );
  errors.sort((a, b) => a.device.localeCompare(b.device, 'en', { numeric: true }));
  return { versions: found, devices: devices.filter((each) => each !== undefined), errors };
}
