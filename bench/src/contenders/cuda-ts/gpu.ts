import { Device, Program, type Stream } from '@cuda-ts/core';
import { benchPath } from '../../harness/processes.js';

export const device = Device.get();
export const stream = device.createStream();
export const code = await Program.fromFile(benchPath('native/kernels.cu')).compile();
const counter = stream.empty(1, 'uint32');

/** Runs one of the kernels that prepare and check. */
export function help(name: string, ...args: unknown[]): void {
  stream.launch(code.getKernel(name), { grid: 128, block: 256 }, ...args);
}

/** The kernels that have counted themselves since the last time. */
export function count(on: Stream = stream): number {
  on.launch(code.getKernel('takeCount'), { grid: 1, block: 1 }, counter);
  return on.downloadSync(counter)[0] ?? 0;
}
