import { basename } from 'node:path';
import { isProgram, programsOnPath } from '../programs.js';
import { variable } from '../settings.js';
import type { Installer } from './environment.js';
import { failureOf, runProgram } from './program.js';

const CHANNEL = ['--override-channels', '--channel', 'conda-forge'];
/** The client's advice on activating, which is hidden: it names the staging folder, and is not needed. */
const ACTIVATION_ADVICE = /activate |execute a single command| run -p /;

/** An installer of conda-forge packages, if there is a client. */
export function findConda(packages: readonly string[], noDeps = false): Installer | undefined {
  // Where the client is a shell function, its set-up names the program in one of these.
  const named = ['MAMBA_EXE', 'CONDA_EXE'].flatMap((name) => variable(name) ?? []);
  const program = programsOnPath(['micromamba', 'mamba', 'conda'])[0] ?? named.find(isProgram);
  if (program === undefined) return undefined;
  const name = basename(program);
  return {
    name,
    embedsPath: true,
    async fill(folder, controls) {
      const flags = [...CHANNEL, ...(noDeps ? ['--no-deps'] : [])];
      const args = ['create', '--yes', '--prefix', folder, ...flags, ...packages];
      const outcome = await runProgram({ program, args, hidden: ACTIVATION_ADVICE }, controls);
      if (outcome.status !== 0) throw failureOf(name, packages, outcome);
      return packages;
    },
  };
}
