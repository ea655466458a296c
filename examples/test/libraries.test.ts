// What `npm run example` does on a machine that lacks an example's library.
import { findToolkits } from '@cuda-ts/pathfinder';
import { beforeEach, describe, expect, test } from 'vitest';
import { folderWith, runNode } from '../../test/support.js';

const [toolkit] = findToolkits();
const script = `
  import { anyLibrary } from './scripts/lib/libraries.js';
  await anyLibrary(process.argv[1]).catch((error) => console.error(error.message));`;

/** With no installer in sight, so that nothing is downloaded. */
function run(name, variables) {
  const bare = {
    PATH: folderWith(),
    CUDA_TS_CACHE_DIR: folderWith(),
    MAMBA_EXE: '',
    CONDA_EXE: '',
  };
  const env = { ...bare, ...variables };
  return runNode(['--import', 'tsx', '--input-type=module', '--eval', script, name], { env });
}

describe.each(['cufft', 'nccl'] as const)('a missing %s', (name) => {
  beforeEach(({ skip }) => skip(toolkit.components.includes(name), 'The toolkit has it'));

  test('is installed for the release in use', ({ skip }) => {
    const { stdout, stderr } = run(name, { CUDA_TS_TOOLKIT: '', CUDA_PATH: toolkit.root });
    skip(stdout + stderr === '', 'This machine has it elsewhere');
    expect(stdout).toBe(`This machine has no ${name} for CUDA ${toolkit.version}.`);
    expect(stderr).toContain('Install micromamba');
  });

  test('is not added to a toolkit that the user named, and the command is given', () => {
    const { stdout, stderr } = run(name, { CUDA_TS_TOOLKIT: toolkit.root });
    expect(stdout).toBe('');
    expect(stderr).toMatch(new RegExp(`install.*${name}`));
  });
});
