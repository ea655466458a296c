// Whole processes that take saxpy from the cache on disk, upload, launch and download.
import { readdirSync } from 'node:fs';
import { selectToolkit, toolkitsDirectory } from '@cuda-ts/pathfinder';
import { benchPath, scratchFolder } from '../harness/processes.js';
import { type Batch, type Contender, localContender, ours, type Suite } from '../harness/suite.js';
import {
  type Command,
  nodeModule,
  pythonVersionOf,
  succeeded,
  timeOf,
} from '../harness/whole-process.js';

/** What both libraries have to wait for: a process that only starts the driver and a context. */
function driverAlone(): Contender {
  const command = nodeModule(`
    import { cuDeviceGet, cuDevicePrimaryCtxRetain, cuInit } from '@cuda-ts/bindings/driver';
    cuInit(0);
    if (cuDevicePrimaryCtxRetain(cuDeviceGet(0))) process.exitCode = ${succeeded};`);
  return localContender('a context alone', { firstResult: () => timeOf(command) });
}

/** Only the first process, which is a warm-up, may add to the cache that `variable` names. */
function withCache(
  command: Command,
  variable: string,
  env?: NodeJS.ProcessEnv,
): Record<string, () => Batch> {
  const folder = scratchFolder();
  const countFiles = (): number => readdirSync(folder, { recursive: true }).length;
  return {
    firstResult() {
      const before = countFiles();
      const batch = timeOf(command, { env: { ...env, [variable]: folder } });
      const after = countFiles();
      return after > 0 && (before === 0 || after === before) ? batch : { ...batch, confirmed: 0 };
    },
  };
}

function cudaTs(): Contender {
  const command = [process.execPath, benchPath('dist/contenders/first-result.js')] as const;
  // A toolkit in the usual cache folder has to be named. Any other is searched for, as CuPy's is.
  const { root } = selectToolkit();
  const env = {
    CUDA_TS_CACHE: undefined,
    ...(root.startsWith(toolkitsDirectory()) && { CUDA_TS_TOOLKIT: root }),
  };
  return localContender(ours, withCache(command, 'CUDA_TS_CACHE_DIR', env));
}

async function cupy(): Promise<Contender | undefined> {
  const version = await pythonVersionOf('cupy');
  const command = ['python3', benchPath('python/first_result.py')] as const;
  return version
    ? localContender('CuPy', withCache(command, 'CUPY_CACHE_DIR'), version)
    : undefined;
}

export const starting: Suite = {
  name: 'starting',
  title: 'Starting',
  needsGpu: true,
  cases: [
    {
      name: 'firstResult',
      title: 'Start to first result, cached kernel',
      unit: 'ms',
      calls: 1,
      warmUpBatches: 1,
      timedBatches: 7,
      targets: [{ of: 'CuPy', times: 0.5 }],
    },
  ],
  start: () => [Promise.resolve(driverAlone()), Promise.resolve(cudaTs()), cupy()],
};
