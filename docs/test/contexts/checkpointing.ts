import { Device } from '@cuda-ts/core';
import { CudaProcess } from '@cuda-ts/core/system';

export { execFileSync } from 'node:child_process';
export { CudaProcess };
export const device = Device.get(0);
export const [a, b] = [device, Device.get(1)];
// This page runs only on the fake driver, which touches no process.
export const pid = process.ppid;
export const job = new CudaProcess(pid);
