// All the tarballs in one project, installed with no compiler on the PATH.
import { beforeAll, describe, expect, test } from 'vitest';
import { printed } from '../support.js';
import {
  driver,
  jobResult,
  kernelJob,
  kernelJobResult,
  kernelsRun,
  mainJob,
  ncclFakes,
  ncclJob,
  ncclJobResult,
  programText,
  typeErrors,
} from './job.js';
import { newProject, packageNames, platforms, tarball } from './project.js';

const project = newProject();
const { run, write, bareTools } = project;
const bare = { PATH: bareTools, ...kernelsRun };

beforeAll(async () => {
  await project.install(packageNames.map(tarball));
  write('job.mjs', mainJob);
  write('kernel.mjs', kernelJob);
  write('nccl.mjs', ncclJob);
  const [, names, body] = /^import (.*) from '@cuda-ts\/core';\n([^]*)/.exec(mainJob);
  write('job.cjs', `const ${names} = require('@cuda-ts/core');\n(async () => {${body}})();`);
  for (const name of ['services.mjs', 'worker.mjs']) write(name, programText(name));
});

describe.each(Object.entries<string>(platforms.nodes))('Node %s', (_, node) => {
  test.each(Object.entries(platforms.toolkits))('runs the job on CUDA %s', async (_, toolkit) => {
    const env = { ...bare, CUDA_TS_TOOLKIT: toolkit };
    expect(await run([node, ...driver(), 'job.mjs'], env)).toEqual(jobResult);
  });

  test('runs a kernel that is a function', async () => {
    expect(await run([node, ...driver(), 'kernel.mjs'], bare)).toEqual(kernelJobResult);
  });

  test('reduces with NCCL', async () => {
    expect(await run([node, ...ncclFakes(), 'nccl.mjs'], bare)).toEqual(ncclJobResult);
  });

  test('runs the job from CommonJS', async () => {
    expect(await run([node, ...driver(), 'job.cjs'], bare)).toEqual(jobResult);
  });

  test('serves the rest of core', async () => {
    const result = await run([node, ...driver(), 'services.mjs'], bare);
    expect(result).toMatchObject({ status: 0, stderr: '' });
  });
});

// docs/installing.md lists what each of them lacks.
describe.each([
  ...Object.entries(platforms.buns).map(([version, bun]) => ({
    name: `Bun ${version}`,
    runtime: [bun],
    leftOut: [],
  })),
  ...Object.entries(platforms.denos).map(([version, deno]) => ({
    name: `Deno ${version}`,
    runtime: [deno, 'run', '--allow-all'],
    leftOut: ['workers'],
  })),
])('$name', ({ runtime, leftOut }) => {
  const command = [...runtime, ...driver('--preload')];
  const env = { ...bare, NO_COLOR: '1', DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };

  test('runs the job', async () => {
    expect(await run([...command, 'job.mjs'], env)).toEqual(jobResult);
  });

  test('runs a kernel that is a function', async () => {
    expect(await run([...command, 'kernel.mjs'], env)).toEqual(kernelJobResult);
  });

  test('reduces with NCCL', async () => {
    expect(await run([...runtime, ...ncclFakes('--preload'), 'nccl.mjs'], env)).toEqual(
      ncclJobResult,
    );
  });

  test('serves the rest of core, and refuses what it cannot', async () => {
    const { status, stderr } = await run([...command, 'services.mjs', ...leftOut], env);
    expect({ status, stderr: stderr.replaceAll(/\n +at .*/g, '') }).toEqual({
      status: 0,
      stderr: expect.stringMatching(/^blocking foreign links: .*Use the async call$/),
    });
  });
});

describe('TypeScript', () => {
  const wrong = `
    import { cuMemAlloc } from '@cuda-ts/bindings/12/driver';
    import { Device } from '@cuda-ts/core';
    import * as system from '@cuda-ts/core/system';
    import { kernelSync } from '@cuda-ts/kernel';
    import { findLibrary } from '@cuda-ts/pathfinder';
    export const text: string = cuMemAlloc(1);
    Device.get().createStream().zeros(1, 'float31');
    system.noSuchThing();
    findLibrary(7);
    kernelSync(['const float32[]'], (_, x) => (x[0] = 1));`;

  test.each([
    ['mts', 'nodenext', 'nodenext'],
    ['cts', 'nodenext', 'nodenext'],
    ['ts', 'preserve', 'bundler'],
  ])('checks a .%s file under %s', async (extension, module, resolution) => {
    const [imports, body] = mainJob.split(/\n\n([^]*)/);
    write(`job.${extension}`, `${imports}\nexport async function main() {\n${body}}`);
    write(`wrong.${extension}`, wrong);
    const files = [`job.${extension}`, `wrong.${extension}`];
    expect(
      await typeErrors(project, ['--module', module, '--moduleResolution', resolution, ...files]),
    ).toEqual([7, 8, 9, 10, 11].map((line) => `wrong.${extension}:${line}`));
  });
});

test('the command compiles a module that the project can import', async () => {
  write('saxpy.cu', /`([^]*)`/.exec(mainJob)[1]);
  const compile = ['compile', 'saxpy.cu', '--arch', 'sm_90', '--quiet', '--out', 'kernels.mjs'];
  expect(await run(['npm', 'exec', '--no', '--', 'cuda-ts', ...compile], bare)).toEqual(
    printed(''),
  );
  const show = `console.log(require('./kernels.mjs').saxpy.parameters.length)`;
  expect(await run(['node', '-e', show], bare)).toEqual(printed('4'));
});
