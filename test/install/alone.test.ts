// Each package with what it needs, and without those above it.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { printed, root } from '../support.js';
import { commandOf, jobs, programText, resultOf, runJob } from './job.js';
import { newProject, ownNode, packageNames, platforms, runtimes, tarball } from './project.js';

const needs = {
  pathfinder: [],
  bindings: ['pathfinder'],
  core: ['pathfinder', 'bindings'],
  kernel: ['pathfinder', 'bindings', 'core'],
  compute: ['pathfinder', 'bindings', 'core', 'kernel'],
  math: ['pathfinder', 'bindings', 'core'],
  nccl: ['pathfinder', 'bindings', 'core'],
};

const toolkits = Object.entries<string>(platforms.toolkits);

/** A project with one package, and the tests that every package has. */
function installedAlone(name: keyof typeof needs, itsToolkits = toolkits) {
  const project = newProject();
  const ours = [...needs[name], name];

  beforeAll(async () => {
    await project.install(ours.map(tarball));
    project.write(`${name}.mjs`, jobs[name].text);
  });

  test('brings no other package of ours, and one copy of each', () => {
    const files = readdirSync(project.folder, { recursive: true, encoding: 'utf8' });
    const found = files.flatMap((file) => /(?<=@cuda-ts\/)[\w-]+$/.exec(file) ?? []);
    expect(found.toSorted()).toEqual(ours.toSorted());
  });

  test.each(runtimes)('runs its job on $name', async (runtime) => {
    const result = await runJob(project, name, runtime, { PATH: project.bareTools });
    expect(result).toEqual(resultOf(name));
  });

  // The runtimes have had the newest.
  test.each(itsToolkits.slice(0, -1))('runs its job on CUDA %s', async (_, CUDA_TS_TOOLKIT) => {
    expect(await runJob(project, name, ownNode, { CUDA_TS_TOOLKIT })).toEqual(resultOf(name));
  });

  return project;
}

test('every package is tested here', () => {
  expect(Object.keys(needs).toSorted()).toEqual(packageNames.toSorted());
});

describe('pathfinder', () => {
  const { run } = installedAlone('pathfinder');

  test.each(toolkits)('finds CUDA %s from CommonJS', async (version, CUDA_TS_TOOLKIT) => {
    const program = `console.log(require('@cuda-ts/pathfinder').selectToolkit().version)`;
    expect(await run(['node', '-e', program], { CUDA_TS_TOOLKIT })).toEqual(printed(version));
  });
});

describe('bindings', () => {
  const project = installedAlone('bindings');
  const { folder, run, bareTools } = project;
  const job = (env = {}) => runJob(project, 'bindings', ownNode, env);

  test("and pathfinder bring no one else's package", () => {
    const modules = readdirSync(join(folder, 'node_modules'));
    expect(modules.filter((name) => !name.startsWith('.'))).toEqual(['@cuda-ts']);
  });

  test("with no addon for the platform, builds one by the load error's command", async () => {
    rmSync(join(folder, 'node_modules/@cuda-ts/bindings/prebuilds'), { recursive: true });
    const { stderr } = await job();
    expect(stderr).toContain('ERR_CUDA_ADDON_LOAD');
    const [, command] = /from source.*\n(.*)/.exec(stderr);

    expect(await run(['sh', '-c', command], { PATH: bareTools })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/cmake could not be run[^]*needs g\+\+/),
    });

    const built = await run(['sh', '-c', command]);
    expect(built.status, built.stderr).toBe(0);
    for (const [, CUDA_TS_TOOLKIT] of toolkits) {
      expect(await job({ CUDA_TS_TOOLKIT })).toEqual(resultOf('bindings'));
    }
  });
});

describe('core', () => void installedAlone('core'));

describe('kernel', () => void installedAlone('kernel'));

describe('compute', () => {
  const [[, oldest], ...others] = toolkits;
  const project = installedAlone('compute', others);

  test('says on CUDA 12.1 which release its sort needs', async () => {
    const result = await runJob(project, 'compute', ownNode, { CUDA_TS_TOOLKIT: oldest });
    const stderr = expect.stringMatching(/need CUDA 12\.8 or later[^]*ERR_NOT_SUPPORTED/);
    expect(result).toMatchObject({ status: 1, stderr });
  });
});

describe('math', () => {
  const { run, write } = installedAlone('math');

  test.each(toolkits)('calls cuBLASLt on CUDA %s', async (_, CUDA_TS_TOOLKIT) => {
    // A product over its operand is not one for the package's own kernel.
    write('gelu.mjs', jobs.math.text.replace('a, a)', "a, a, { activation: 'gelu', into: a })"));
    const result = await run(commandOf(ownNode, jobs.math.fakes, 'gelu.mjs'), { CUDA_TS_TOOLKIT });
    const stdout = 'Float32Array(4) [ 1, 2, 3, 4 ]\nQueued cublasLtMatmul\nLaunched epilogue';
    expect(result).toEqual(printed(stdout));
  });
});

describe('nccl', () => {
  const { parent, run, write } = installedAlone('nccl');

  test('runs two ranks with the command', async () => {
    write('ranks.mjs', programText('ranks.mjs'));
    const command = ['node_modules/.bin/cuda-ts', 'run', '-n', '2', '--share-gpu', 'ranks.mjs'];
    const NODE_OPTIONS = `--import=${pathToFileURL(join(root, 'test/install', jobs.nccl.fakes)).href}`;
    const { stdout, ...ending } = await run(['node', ...command], { NODE_OPTIONS, TMPDIR: parent });
    expect(ending).toEqual({ status: 0, stderr: '' });
    expect(stdout.split('\n').sort()).toEqual(['[0] The sum is 3', '[1] The sum is 3']);
  });
});
