import * as nvml from '@cuda-ts/bindings/nvml';
import { type AbortOptions, checkInteger } from '../common/checks.js';
import { readFile } from '../common/file-steps.js';
import { platform } from '../common/platform/index.js';
import { call, ignoreErrors, runSync, type Steps } from '../common/steps.js';
import { startNvml, unsupported } from './library.js';
import type { NvmlDevice } from './nvml-device.js';
import { runChecked } from './run.js';
import { mapValues, namesOf, numberOf } from './values.js';

/** A process that has a context on a device. */
export interface ProcessUsage {
  /** In a container, it may be the number that the host knows the process by. */
  readonly pid: number;
  /** Undefined if the process has ended, or this one cannot see it. */
  readonly name?: string;
  /** How it uses the device. `'mps'` is through the Multi-Process Service. */
  readonly kinds: readonly ('compute' | 'graphics' | 'mps')[];
  /** The device's memory that it holds, in bytes. */
  readonly usedMemory?: number;
  /** Under MIG, the GPU instance that it runs in. */
  readonly gpuInstanceId?: number;
  /** Under MIG, the compute instance that it runs in. */
  readonly computeInstanceId?: number;
}

const lists = {
  compute: nvml.nvmlDeviceGetComputeRunningProcesses,
  graphics: nvml.nvmlDeviceGetGraphicsRunningProcesses,
  mps: nvml.nvmlDeviceGetMPSComputeRunningProcesses,
};

export function checkPid(pid: unknown): number {
  return checkInteger('pid', pid, 1, 2 ** 31 - 1);
}

function* nameOfProcess(pid: number): Steps<string | undefined> {
  const unseen = [...unsupported, 'NVML_ERROR_NOT_FOUND', 'NVML_ERROR_NO_PERMISSION'];
  return (yield* ignoreErrors(unseen, call(nvml.nvmlSystemGetProcessName, pid))) || undefined;
}

export function* readProcesses(gpu: NvmlDevice): Steps<ProcessUsage[] | undefined> {
  const listed = yield* mapValues(lists, (list) => gpu.query(list));
  if (!listed) return undefined;
  const found: ProcessUsage[] = [];
  for (const kind of namesOf(lists)) {
    for (const { pid, ...info } of listed[kind] ?? []) {
      const gpuInstanceId = numberOf(info.gpuInstanceId);
      // Two entries of one list are two processes, even if a container shows them under one pid.
      const known = found.find(
        (each) =>
          each.pid === pid && each.gpuInstanceId === gpuInstanceId && !each.kinds.includes(kind),
      );
      if (known) {
        found[found.indexOf(known)] = { ...known, kinds: [...known.kinds, kind] };
        continue;
      }
      const name = pid > 0 ? yield* nameOfProcess(pid) : undefined;
      const usedMemory = numberOf(info.usedGpuMemory);
      const computeInstanceId = numberOf(info.computeInstanceId);
      found.push({ pid, name, kinds: [kind], usedMemory, gpuInstanceId, computeInstanceId });
    }
  }
  return found;
}

/** NVML may know the names only of processes that it has listed on a GPU. */
function* nameFromKernel(pid: number): Steps<string | undefined> {
  const path = platform.commandLineFile(pid);
  if (!path) return undefined;
  const words = yield* ignoreErrors(['ENOENT', 'ESRCH', 'EACCES', 'EPERM'], readFile(path));
  return words?.toString().split('\0')[0] || undefined;
}

function* readName(pid: unknown): Steps<string | undefined> {
  const checked = checkPid(pid);
  yield* startNvml();
  return (yield* nameOfProcess(checked)) ?? (yield* nameFromKernel(checked));
}

/** The command of any process, or undefined if there is none that this one can see. */
export function processName(pid: number, options: AbortOptions = {}): Promise<string | undefined> {
  return runChecked('processName', readName(pid), options);
}

/** The blocking version of {@link processName}. */
export function processNameSync(pid: number): string | undefined {
  return runSync(readName(pid));
}
