// Each package's main job, which is its README's first example where that prints a result.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Device } from '@cuda-ts/core';
import { expect } from 'vitest';
import { printed, root } from '../support.js';
import { type newProject, ownNode, type Runtime, tool } from './project.js';

type Project = ReturnType<typeof newProject>;

const isOnGpu = process.env.CUDA_TS_REQUIRE_GPU === '1' || Device.count() > 0;

const firstExample = (name: string) =>
  /```ts\n([^]*?)```/.exec(readFileSync(join(root, `packages/${name}/README.md`), 'utf8'))[1];

export const programText = (name: string) =>
  readFileSync(new URL(`programs/${name}`, import.meta.url), 'utf8');

/** A program's command, with a module of this folder that stands in for hardware. */
export function commandOf({ command, preload }: Runtime, fakes: string | undefined, file: string) {
  return [...command, ...(fakes ? [preload, join(root, 'test/install', fakes)] : []), file];
}

/** The fake driver, where there is no GPU. */
export const driver = isOnGpu ? undefined : 'without-gpu.mjs';

/** A GPU computes the result. The fake leaves the array as it went up, and tells what it was asked. */
const saxpyResult = (launch: string) =>
  isOnGpu ? 'Float32Array(3) [ 12, 24, 36 ]' : `Float32Array(3) [ 10, 20, 30 ]\nLaunched ${launch}`;

const saxpy = { fakes: driver, stdout: saxpyResult('saxpy on 256 threads with 2 and 3') };

/** The tests' toolkits lack the math libraries and NCCL, so those are fakes even beside a GPU. */
export const jobs: Record<string, { text: string; fakes?: string; stdout: unknown }> = {
  pathfinder: {
    text: firstExample('pathfinder'),
    stdout: expect.stringMatching(/libnvrtc\.so[^]*\n-I\/.*include$/),
  },
  bindings: { text: programText('bindings-only.mjs'), ...saxpy },
  core: { text: firstExample('core'), ...saxpy },
  kernel: {
    text: firstExample('kernel'),
    fakes: driver,
    stdout: saxpyResult('a kernel on 256 threads'),
  },
  compute: {
    text: firstExample('compute'),
    fakes: driver,
    // On the fake, the array holds whatever its memory did.
    stdout: isOnGpu
      ? 'Float32Array(3) [ 1, 4, 9 ]'
      : expect.stringMatching(/^Float32Array\(3\) \[[^]*\]\nLaunched a kernel on \d+ threads$/),
  },
  math: {
    text: firstExample('math'),
    fakes: 'with-fake-math.mjs',
    stdout: 'Float32Array(4) [ 0, 0, 0, 0 ]\nLaunched small_product',
  },
  nccl: {
    text: firstExample('nccl'),
    fakes: 'with-fake-nccl.mjs',
    stdout: 'Float32Array(2) [ 1, 2 ]',
  },
};

/** What a package's job gives when all is well. */
export const resultOf = (name: string) => ({ ...printed(''), stdout: jobs[name].stdout });

/** Runs a package's job, which the project has as `<name>.mjs`. */
export function runJob({ run }: Project, name: string, runtime = ownNode, env: object = {}) {
  return run(commandOf(runtime, jobs[name].fakes, `${name}.mjs`), env);
}

/** Compiles core's kernel with the command, and has the project import the module and count its parameters. */
export async function precompile({ run, write }: Project, env: object = {}) {
  write('saxpy.cu', /`([^]*)`/.exec(jobs.core.text)[1]);
  const compile = ['compile', 'saxpy.cu', '--arch', 'sm_90', '--quiet', '--out', 'kernels.mjs'];
  const show = `console.log(require('./kernels.mjs').saxpy.parameters.length)`;
  return [
    await run(['npm', 'exec', '--no', '--', 'cuda-ts', ...compile], env),
    await run(['node', '-e', show], env),
  ];
}

/** A program that asserts for itself is told whether kernels run. */
export const kernelsRun = { KERNELS_RUN: isOnGpu ? '1' : '' };

/** Where a strict `tsc` finds errors, as `file:line`. It checks the packages' declarations too. */
export async function typeErrors({ run }: Project, args: string[]) {
  const nodeTypes = ['--typeRoots', join(root, 'node_modules/@types'), '--types', 'node'];
  const options = ['--strict', '--noEmit', '--target', 'es2022', '--lib', 'es2022', ...nodeTypes];
  const { stdout } = await run([...tool('tsc'), ...options, ...args]);
  return stdout
    .split('\n')
    .filter((line) => /^\S/.test(line))
    .map((line) => line.replace(/\((\d+),.*/, ':$1'));
}
