// From facts to problems, each with its cure.
import { basename } from 'node:path';
import type { SearchProblem } from '@cuda-ts/pathfinder';
import { shellWord } from '@cuda-ts/bindings/support';
import { installDriver, rebuild, remove, useToolkit } from './cures.js';
import { driverProblems } from './driver-problems.js';
import type { Check, Facts, Problem } from './facts.js';
import { toolkitProblems } from './toolkit-problems.js';

function passedOver(facts: Facts, { kind, path, variable, message }: SearchProblem): Problem[] {
  const warning = (cure: string): Problem => ({ severity: 'warning', code: kind, message, cure });
  switch (kind) {
    case 'stale-variable':
      return [warning(`unset ${variable}`)];
    case 'conflicting-variables': {
      const isHomeInUse = facts.selected.value?.foundVia === 'CUDA_HOME';
      const cure = isHomeInUse ? 'export CUDA_PATH="$CUDA_HOME"' : 'export CUDA_HOME="$CUDA_PATH"';
      return [{ ...warning(cure), severity: 'note' }];
    }
    case 'broken-link':
      return [warning(remove(path))];
    case 'unreadable':
      return [warning(`sudo setfacl -m "u:$(id -u):rX" ${shellWord(path)}`)];
    case 'truncated':
    case 'stub':
    case 'copied-stub': {
      // NVIDIA's own stubs have no number in their names, and the loader never takes those.
      if (path.endsWith('.so')) return [];
      const problem = warning(remove(path));
      const standsForDriver = !facts.driver && basename(path).startsWith('libcuda.');
      return [standsForDriver ? { ...problem, severity: 'error' } : problem];
    }
  }
}

function cureOfLaunch({ host }: Facts, code: string | undefined): string {
  if (code === 'CUDA_ERROR_OUT_OF_MEMORY' || code === 'CUDA_ERROR_DEVICE_UNAVAILABLE') {
    return 'npx cuda-ts devices  # then end the processes that hold the GPU';
  }
  return host.kind === 'machine' ? 'sudo reboot' : installDriver(host);
}

function failedCheck(facts: Facts, { name, target, detail, code }: Check): Problem {
  const own = name === 'launch' ? cureOfLaunch(facts, code) : useToolkit(facts);
  return {
    severity: 'error',
    code: `${name}-failed`,
    message: `The ${name} ${name === 'launch' ? 'on' : 'for'} ${target} failed. ${detail}`,
    cure: code === 'ERR_CUDA_ADDON_LOAD' ? rebuild : own,
  };
}

const severities = ['error', 'warning', 'note'];

/** The gravest first. */
export function diagnose(facts: Facts): Problem[] {
  const causes = [...driverProblems(facts), ...toolkitProblems(facts)];
  // These explain a launch that fails, and have the cure for it.
  const isExplained = causes.some(({ code }) => /^(toolkit-too-new|driver-too-old)$/.test(code));
  const failures = facts.checks
    .filter(({ name, status }) => status === 'failed' && !(name === 'launch' && isExplained))
    .map((check) => failedCheck(facts, check));
  const others = facts.problems.flatMap((problem) => passedOver(facts, problem));
  return [...others, ...causes, ...failures].toSorted(
    (a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity),
  );
}
