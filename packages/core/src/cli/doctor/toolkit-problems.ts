// What can be wrong with the toolkit, or between it and the driver or a GPU.
import type { SelectedToolkit } from '@cuda-ts/pathfinder';
import { archNumber } from '../../compiler/arch.js';
import { isOlder } from '../../compiler/backends/releases.js';
import { driverMajor, matchDriver, useRelease, useToolkit } from './cures.js';
import type { Facts, Failure, Problem } from './facts.js';
import { hasAllParts } from './parts.js';

function noToolkit(facts: Facts, { code, message }: Failure): Problem {
  if (code === 'ERR_INVALID_ARG_VALUE') {
    return { severity: 'error', code: 'bad-variable', message, cure: 'unset CUDA_TS_MAJOR' };
  }
  const isMisled = facts.problems.some(({ variable }) => variable === 'CUDA_TS_TOOLKIT');
  const cure = isMisled ? 'unset CUDA_TS_TOOLKIT' : useToolkit(facts);
  return { severity: 'error', code: 'no-toolkit', message, cure };
}

function gaps(facts: Facts, { version }: SelectedToolkit): Problem[] {
  const { missing } = facts;
  if (missing.length === 0) return [];
  return [
    {
      severity: missing.includes('NVRTC') ? 'error' : 'warning',
      code: 'toolkit-incomplete',
      message: `CUDA ${version} lacks ${missing.join(', ')}, and no other toolkit can make up for it.`,
      cure: useToolkit(facts),
    },
  ];
}

function againstDriver(facts: Facts, { version, major }: SelectedToolkit): Problem[] {
  const { driverRelease } = facts;
  const newest = driverMajor(facts) ?? major;
  // A driver that runs no supported major has its own entry, which no toolkit would cure.
  if (newest < 12) return [];
  if (newest < major) {
    const message = `CUDA ${version} is too new for the driver, which runs CUDA ${newest}.`;
    const other = facts.toolkits.find((each) => each.major === 12 && hasAllParts(each));
    const cure = other ? useRelease(facts, other.version) : useToolkit(facts, 12);
    return [{ severity: 'error', code: 'toolkit-too-new', message, cure }];
  }
  if (driverRelease === undefined || !isOlder(driverRelease, version)) return [];
  const message =
    `CUDA ${version} is newer than the driver's ${driverRelease}. Its cubins run, and they are ` +
    'the default. The driver will refuse its PTX, so change only if you load that.';
  return [
    { severity: 'note', code: 'ptx-too-new', message, cure: matchDriver(facts, driverRelease) },
  ];
}

function againstGpus(facts: Facts, { version }: SelectedToolkit): Problem[] {
  const { gpus, archs, driverRelease } = facts;
  if (archs === undefined) return [];
  // A GPU that the driver runs is known to the driver's own release, unless that has dropped it.
  const cureFor = (arch: string): string =>
    driverRelease !== undefined && archNumber(arch) > Math.min(...archs)
      ? matchDriver(facts, driverRelease)
      : useToolkit(facts);
  return (gpus?.value ?? [])
    .filter(({ arch }) => !archs.includes(archNumber(arch)))
    .map(({ ordinal, name, arch }) => ({
      severity: 'error',
      code: 'gpu-not-supported',
      message: `CUDA ${version} does not compile for GPU ${ordinal}, ${name}, which is ${arch}.`,
      cure: cureFor(arch),
    }));
}

export function toolkitProblems(facts: Facts): Problem[] {
  const { value: toolkit, failure } = facts.selected;
  if (failure) return [noToolkit(facts, failure)];
  return [gaps, againstDriver, againstGpus].flatMap((judge) => judge(facts, toolkit));
}
