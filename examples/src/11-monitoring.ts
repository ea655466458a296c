// Reads a GPU's memory, load, temperature and power, as nvidia-smi does.
//
// The readings come from NVML, which needs only the driver. One that a GPU lacks is `undefined`.
// No CPU can compute them, so they are checked against what CUDA says of the same GPU, and against
// an allocation made here.
import assert from 'node:assert/strict';
import { Device, DeviceMemoryResource } from '@cuda-ts/core';
import { SystemDevice } from '@cuda-ts/core/system';

const GiB = 2 ** 30;
const show = (value: number | undefined, unit: string): string =>
  value === undefined ? `? ${unit}` : `${Math.round(value)} ${unit}`;

// NVML numbers GPUs in another order than CUDA, so this matches them by UUID.
const device = Device.get();
const gpu = await SystemDevice.get(device);
// Under MIG, that is a part of a GPU, and the sensors belong to the whole.
const board = gpu.parent ?? gpu;

async function report(when: string): Promise<{ total: number; used: number }> {
  const { total, used } = (await gpu.read('memory')) ?? {};
  assert(total !== undefined && used !== undefined, `${gpu.name} does not report its memory`);
  const now = await board.read(['utilization', 'temperature', 'power']);
  const readings = [
    show(used / 2 ** 20, 'MiB used'),
    show(now.utilization?.gpu, '% busy'),
    show(now.temperature?.gpu, '°C'),
    show(now.power?.watts, 'W'),
  ];
  console.log(`${gpu.name}, ${when}: ${readings.join(', ')}`);
  return { total, used };
}

await report('at first');

// A pool might have had the memory in reserve already.
using resource = new DeviceMemoryResource(device, { pooled: false });
using stream = device.createStream();
using buffer = stream.allocate(GiB, { resource });
await stream.done();
const { total, used } = await report('with 1 GiB allocated');

// Other processes allocate and free too, so the difference between two readings proves nothing.
assert(used >= buffer.byteLength, `Mismatch: NVML sees only ${used} bytes in use`);
// CUDA's total leaves out the few percent that the driver reserves.
const { totalMemory } = device.properties;
const isClose = Math.abs(total - totalMemory) <= 0.1 * total;
assert(isClose, `Mismatch: NVML counts ${total} bytes in all, and CUDA ${totalMemory}`);
console.log("Checked NVML's readings: the total matches CUDA's, and 1 GiB or more is in use.");
