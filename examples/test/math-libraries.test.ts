// What `npm run example` does on a machine that lacks an example's library.
import { findToolkits } from '@cuda-ts/pathfinder';
import { describe, expect, test } from 'vitest';
import { folderWith, runNode } from '../../test/support.js';

const [toolkit] = findToolkits();
const script = `
  import { anyMathLibrary } from './scripts/lib/math-libraries.js';
  await anyMathLibrary('cufft').catch((error) => console.error(error.message));`;

/** With no installer in sight, so that nothing is downloaded. */
function run(variables) {
  const bare = {
    PATH: folderWith(),
    CUDA_TS_CACHE_DIR: folderWith(),
    MAMBA_EXE: '',
    CONDA_EXE: '',
  };
  const env = { ...bare, ...variables };
  return runNode(['--import', 'tsx', '--input-type=module', '--eval', script], { env });
}

describe.skipIf(toolkit.components.includes('cufft'))('a missing library', () => {
  test('is installed for the release in use', ({ skip }) => {
    const { stdout, stderr } = run({ CUDA_TS_TOOLKIT: '', CUDA_PATH: toolkit.root });
    skip(stdout + stderr === '', 'Another toolkit on this machine has cuFFT');
    expect(stdout).toBe(`This machine has no cufft for CUDA ${toolkit.version}.`);
    expect(stderr).toContain('Install micromamba');
  });

  test('is not added to a toolkit that the user named, and the command is given', () => {
    const { stdout, stderr } = run({ CUDA_TS_TOOLKIT: toolkit.root });
    expect(stdout).toBe('');
    expect(stderr).toMatch(/install.*cufft/);
  });
});
