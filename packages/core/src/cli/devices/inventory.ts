// What `cuda-ts devices` finds out. One GPU that has failed must not hide the others.
import type { Coded } from '../../common/errors.js';
import { type Readings, SystemDevice, type Versions, versions } from '../../system/index.js';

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

/** Notes each kind of failure once for a device, since a lost GPU fails every call alike. */
async function noting<T>(
  errors: Failure[],
  device: string,
  pending: Promise<T>,
): Promise<T | undefined> {
  try {
    return await pending;
  } catch (error) {
    if (!(error instanceof Error && 'code' in error)) throw error;
    const code = String(error.code);
    if (!errors.some((each) => each.device === device && each.code === code)) {
      errors.push({ device, code, message: error.message });
    }
    return undefined;
  }
}

async function readDevice(device: SystemDevice, errors: Failure[]): Promise<ListedDevice> {
  const { index, uuid, name, pciBusId, parent } = device;
  const label = parent ? `${parent.index}:${index}` : String(index);
  const readings: Record<string, unknown> = {};
  for (const each of names) readings[each] = await noting(errors, label, device.read(each));
  const parts = (await noting(errors, label, device.migDevices())) ?? [];
  const migDevices = await Promise.all(parts.map((part) => readDevice(part, errors)));
  return { index, uuid, name, pciBusId, ...readings, migDevices };
}

export async function takeInventory(): Promise<Inventory> {
  // First, since this is what says why there is no driver.
  const found = await versions();
  const errors: Failure[] = [];
  const devices = await Promise.all(
    Array.from({ length: await SystemDevice.count() }, async (_, index) => {
      const device = await noting(errors, String(index), SystemDevice.get(index));
      return device ? [await readDevice(device, errors)] : [];
    }),
  );
  errors.sort((a, b) => a.device.localeCompare(b.device, 'en', { numeric: true }));
  return { versions: found, devices: devices.flat(), errors };
}
