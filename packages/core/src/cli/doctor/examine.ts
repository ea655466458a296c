// Gathers the facts. This process loads no CUDA library.
import { existsSync, readFileSync } from 'node:fs';
import { release } from 'node:os';
import { parseEnv } from 'node:util';
import {
  findBitcode,
  findHeaders,
  findLibrary,
  type SelectedToolkit,
  selectToolkit,
  survey,
} from '@cuda-ts/pathfinder';
import { hasCode } from '../../common/errors.js';
import { archNumber } from '../../compiler/arch.js';
import { unlessMissing } from '../../compiler/backends/releases.js';
import type { Check, Facts, GpuFacts, Host, Outcome } from './facts.js';
import type { RunTrial } from './run-trial.js';

/** Every release of both majors compiles for it. */
const defaultArch = 'sm_80';

function describeHost(): Host {
  const text = existsSync('/etc/os-release') ? readFileSync('/etc/os-release', 'utf8') : '';
  const { ID = '', ID_LIKE = '' } = parseEnv(text) as Record<string, string | undefined>;
  const isContainer = ['/.dockerenv', '/run/.containerenv'].some((path) => existsSync(path));
  return {
    kind: isContainer ? 'container' : /microsoft/i.test(release()) ? 'wsl' : 'machine',
    distributions: [ID, ...ID_LIKE.split(' ')],
    env: process.env,
  };
}

function select(): Outcome<SelectedToolkit> {
  try {
    return { value: selectToolkit() };
  } catch (error) {
    if (!hasCode(error, 'ERR_CUDA_NOT_FOUND', 'ERR_INVALID_ARG_VALUE')) throw error;
    return { failure: { code: error.code, message: error.message.split('\n', 1).join() } };
  }
}

/** What core takes from a toolkit. nvFatbin is left out, as releases before 12.4 have none. */
function missingParts(): string[] {
  const parts = {
    NVRTC: () => findLibrary('nvrtc'),
    nvJitLink: () => findLibrary('nvJitLink'),
    NVVM: () => findLibrary('nvvm'),
    libdevice: () => findBitcode('device'),
    "the runtime's headers": () => findHeaders('cudart'),
    "CCCL's headers": () => findHeaders('cccl'),
  };
  return Object.entries(parts).flatMap(([name, find]) => (unlessMissing(find) ? [] : [name]));
}

function toCheck(name: Check['name'], target: string, { value, failure }: Outcome<string>): Check {
  return failure
    ? { name, target, status: 'failed', detail: failure.message, code: failure.code }
    : { name, target, status: 'passed', detail: value };
}

const skipped = (name: Check['name'], detail: string): Check => ({
  name,
  status: 'skipped',
  detail,
});

async function runChecks(
  run: RunTrial,
  gpus: readonly GpuFacts[],
  archs: Outcome<number[]> | undefined,
  missing: readonly string[],
): Promise<Check[]> {
  const usable = gpus.filter(({ arch }) => archs?.value?.includes(archNumber(arch)));
  const arch = usable[0]?.arch ?? defaultArch;
  const compile =
    archs === undefined
      ? skipped('compile', 'there is no NVRTC')
      : toCheck('compile', arch, archs.failure ? archs : await run('compile', arch));
  if (compile.status !== 'passed') {
    return [compile, skipped('link', 'nothing compiles'), skipped('launch', 'nothing compiles')];
  }
  const launch = async (gpu: GpuFacts): Promise<Check> => {
    const target = `GPU ${gpu.ordinal}`;
    if (usable.includes(gpu)) return toCheck('launch', target, await run('launch', gpu.ordinal));
    return { ...skipped('launch', `the toolkit does not compile for ${gpu.arch}`), target };
  };
  const link = missing.includes('nvJitLink')
    ? skipped('link', 'there is no nvJitLink')
    : toCheck('link', arch, await run('link', arch));
  const launches = await Promise.all(gpus.map(launch));
  return [compile, link, ...(gpus.length > 0 ? launches : [skipped('launch', 'there is no GPU')])];
}

export async function examine(run: RunTrial): Promise<Facts> {
  const { driver, kernelModule, toolkits, problems } = survey();
  const selected = select();
  const missing = selected.value ? missingParts() : [];
  const canCompile = selected.value !== undefined && !missing.includes('NVRTC');
  // The bindings refuse a bad CUDA_TS_MAJOR too, which says nothing about the driver.
  const canTryDriver = driver !== undefined && selected.failure?.code !== 'ERR_INVALID_ARG_VALUE';
  const [driverRelease, gpus, archs] = await Promise.all([
    canTryDriver ? run('release') : undefined,
    canTryDriver ? run('gpus') : undefined,
    canCompile ? run('archs') : undefined,
  ]);
  return {
    host: describeHost(),
    driver,
    kernelModule,
    driverRelease: driverRelease?.value,
    gpus,
    toolkits,
    selected,
    missing,
    problems,
    archs: archs?.value,
    checks: await runChecks(run, gpus?.value ?? [], archs, missing),
  };
}
