import { Device } from '@cuda-ts/core';
import { CudaProcess, SystemDevice } from '@cuda-ts/core/system';

export { execFileSync } from 'node:child_process';
export { CudaProcess, SystemDevice };
export const gpu = await SystemDevice.get();
export const { signal } = new AbortController();

export const device = Device.get(0);
// The checkpoints run only on the fake driver, which has two GPUs and touches no process.
export const [a, b] = Device.all() as [Device, Device];
export const pid = process.ppid;
export const job = new CudaProcess(pid);
