// All the tarballs in one project, installed with no compiler on the PATH.
import { beforeAll, describe, expect, test } from 'vitest';
import { printed } from '../support.js';
import {
  commandOf,
  driver,
  jobs,
  kernelsRun,
  precompile,
  programText,
  resultOf,
  runJob,
  typeErrors,
} from './job.js';
import { buns, denos, newProject, nodes, packageNames, platforms, tarball } from './project.js';

const mainJob = jobs.core.text;
const project = newProject();
const { run, write, bareTools } = project;
const bare = { PATH: bareTools, ...kernelsRun };

beforeAll(async () => {
  await project.install(packageNames.map(tarball));
  write('core.mjs', mainJob);
  const [, names, body] = /^import (.*) from '@cuda-ts\/core';\n([^]*)/.exec(mainJob);
  write('job.cjs', `const ${names} = require('@cuda-ts/core');\n(async () => {${body}})();`);
  for (const name of ['services.mjs', 'worker.mjs']) write(name, programText(name));
});

describe.each(nodes)('$name', (node) => {
  test.each(Object.entries(platforms.toolkits))('runs the job on CUDA %s', async (_, toolkit) => {
    const result = await runJob(project, 'core', node, { ...bare, CUDA_TS_TOOLKIT: toolkit });
    expect(result).toEqual(resultOf('core'));
  });

  test('runs the job from CommonJS', async () => {
    expect(await run(commandOf(node, driver, 'job.cjs'), bare)).toEqual(resultOf('core'));
  });

  test('serves the rest of core', async () => {
    const result = await run(commandOf(node, driver, 'services.mjs'), bare);
    expect(result).toMatchObject({ status: 0, stderr: '' });
  });
});

// docs/installing.md lists what each of them lacks.
test.each([...buns, ...denos])(
  '$name serves the rest of core, and refuses what it cannot',
  async (runtime) => {
    const leftOut = denos.includes(runtime) ? ['workers'] : [];
    const command = [...commandOf(runtime, driver, 'services.mjs'), ...leftOut];
    const { status, stderr } = await run(command, bare);
    expect({ status, stderr: stderr.replaceAll(/\n +at .*/g, '') }).toEqual({
      status: 0,
      stderr: expect.stringMatching(/^blocking foreign links: .*Use the async call$/),
    });
  },
);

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
  expect(await precompile(project, bare)).toEqual([printed(''), printed('4')]);
});
