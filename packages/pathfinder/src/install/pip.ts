import { mkdir, rm } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { programsOnPath } from '../programs.js';
import { onWindows } from '../search/system.js';
import { compareVersions } from '../version.js';
import type { Installer } from './environment.js';
import { InstallError } from './errors.js';
import { failureOf, runProgram, type Invocation } from './program.js';
import type { InstallControls } from './types.js';
import type { Wheel } from './wheels.js';

/** The first pip that knows the platform tags of NVIDIA's wheels. */
export const OLDEST_PIP = '20.3';

/**
 * Undoes the settings that say what to install, or where. pip's `--isolated` would drop the user's
 * indexes too. A variable beats a configuration file, so those that a file may hold are set.
 */
const ENVIRONMENT: NodeJS.ProcessEnv = {
  PIP_REQUIRE_VIRTUALENV: '0',
  PIP_REQUIRE_VENV: '0',
  PIP_DRY_RUN: '0',
  PIP_QUIET: '0',
  PIP_ROOT_USER_ACTION: 'ignore',
  PIP_REQUIREMENT: undefined,
  PIP_EDITABLE: undefined,
  PIP_PYTHON: undefined,
  PIP_PLATFORM: undefined,
  PIP_REPORT: undefined,
};

/** `python -m pip`, without the current folder on its path. Before 3.11 no option or variable does just that. */
const RUN_PIP = [
  'import sys',
  'sys.path[:] = filter(None, sys.path)',
  'import runpy',
  "runpy.run_module('pip', run_name='__main__', alter_sys=True)",
].join('; ');

const OPTIONS = [
  // A source package would run code, and some of these names have placeholders of that kind.
  '--only-binary=:all:',
  '--no-deps',
  '--no-compile',
  '--no-user',
  '--prefix=',
  '--progress-bar=off',
  '--disable-pip-version-check',
];

const NO_MATCH = /No matching distribution found for ([\w-]+)/;
/** Hidden from the progress: a missing wheel, as there may be a fallback, and every retry but the last. */
const NOISE = /^ERROR: (Could not find a version|No matching dist)|Retrying \(Retry\(total=[1-9]/;

async function isUsable(pip: Invocation, signal: AbortSignal | undefined): Promise<boolean> {
  try {
    const probe = { ...pip, args: [...pip.args, '--version'], env: ENVIRONMENT };
    const { status, lines } = await runProgram(probe, { signal });
    const version = /^pip (\d+\.\d+)/m.exec(lines.join('\n'))?.[1] ?? '0';
    return status === 0 && compareVersions(version, OLDEST_PIP) >= 0;
  } catch (error) {
    // Such as a script whose interpreter has gone.
    if (error instanceof InstallError) return false;
    throw error;
  }
}

/** The wheels to try once pip has found no match for one, if there is anything left to try. */
function nextChoice(wheels: readonly Wheel[], missed: Wheel): Wheel[] | undefined {
  const versions = missed.versions.slice(1);
  if (versions.length > 0) return wheels.with(wheels.indexOf(missed), { ...missed, versions });
  return missed.optional && wheels.filter((wheel) => wheel !== missed);
}

const requirementOf = ({ name, versions }: Wheel): string => `${name}${versions[0] ?? ''}`;

/** All wheels go in one run, since pip does not merge into a `nvidia` folder that is there. */
async function installWheels(
  pip: Invocation,
  folder: string,
  wheels: readonly Wheel[],
  controls: InstallControls,
): Promise<string[]> {
  const requirements = wheels.map(requirementOf);
  // pip moves all under this root, so on Windows it must be that of the folder's drive.
  const options = [...OPTIONS, `--root=${parse(folder).root}`];
  const args = [...pip.args, 'install', '--target', folder, ...options, ...requirements];
  const outcome = await runProgram({ ...pip, args, hidden: NOISE }, controls);
  if (outcome.status === 0) return requirements;

  const name = NO_MATCH.exec(outcome.lines.join('\n'))?.[1];
  const missed = wheels.find((wheel) => wheel.name === name);
  const next = missed && nextChoice(wheels, missed);
  if (missed === undefined || next === undefined) throw failureOf('pip', requirements, outcome);
  const step = next.length < wheels.length ? 'going on without it' : 'trying a later minor';
  controls.onProgress?.({ message: `pip found no wheel for ${requirementOf(missed)}: ${step}` });
  return installWheels(pip, folder, next, controls);
}

/** An installer of wheels, if there is a pip. An active venv may have none, so each is tried. */
export async function findPip(
  wheels: readonly Wheel[],
  signal: AbortSignal | undefined,
): Promise<Installer | undefined> {
  const candidates = [
    ...programsOnPath(['python3', 'python', ...(onWindows() ? ['py'] : [])]).map((program) => ({
      program,
      args: ['-c', RUN_PIP],
    })),
    ...programsOnPath(['pip3', 'pip']).map((program) => ({ program, args: [] })),
  ];
  for (const pip of candidates) {
    if (!(await isUsable(pip, signal))) continue;
    return {
      name: 'pip',
      embedsPath: false,
      async fill(folder, controls) {
        // A pip that is stopped leaves its temporary files, so they go where we will clean up.
        const scratch = join(folder, '.tmp');
        await mkdir(scratch, { recursive: true });
        const env = { ...ENVIRONMENT, TMPDIR: scratch };
        const installed = await installWheels({ ...pip, env }, folder, wheels, controls);
        await rm(scratch, { recursive: true, force: true });
        return installed;
      },
    };
  }
  return undefined;
}
