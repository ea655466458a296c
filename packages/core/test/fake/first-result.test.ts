// Most of core is loaded when it is first used.
import { expect, test } from 'vitest';
import { loadedBy } from '../../../../test/shipped.js';
import { printed, runScript } from '../../../../test/support.js';

const importing = `
  import './test/fake-driver/load.mjs';
  import { Device, Program } from '@cuda-ts/core';`;

const firstResult = `
  const code = await new Program('__global__ void twice(float* x) { *x *= 2; }').compile();
  const stream = Device.get().createStream();
  const x = await stream.upload(new Float32Array([1]));
  stream.launch(code.getKernel('twice'), { grid: 1, block: 1 }, x);
  await stream.download(x);`;

test('a kernel from the cache is run without the compiler or any other subject', () => {
  const loaded = () => loadedBy(importing + firstResult, { CUDA_TS_CACHE: '1' });
  expect(loaded()).toContain('core/compiling');
  expect(loaded()).toEqual([
    'bindings/errors',
    'bindings/generated/driver',
    'bindings/index',
    'bindings/library',
    'bindings/support',
    'core/classes',
    'core/index',
    'core/running',
    'pathfinder/errors',
    'pathfinder/index',
    'pathfinder/searching',
  ]);
});

test('the rest is found from another working folder, and is not held up by fake timers', () => {
  const script = `${importing}
    import { mock } from 'node:test';
    process.chdir('/');
    mock.timers.enable({ apis: ['setImmediate', 'setTimeout'] });
    ${firstResult}
    const large = await stream.upload(new Uint8Array(2 ** 26).fill(7));
    console.log((await stream.download(large)).at(-1));`;
  expect(runScript(script, { NODE_NO_WARNINGS: '1' })).toEqual(printed('7'));
});

test('fake timers that come between require() and the first use hold nothing up', () => {
  const script = `
    import './test/fake-driver/load.mjs';
    import { createRequire } from 'node:module';
    import { mock } from 'node:test';
    const cuda = createRequire(import.meta.url)('@cuda-ts/core');
    mock.timers.enable({ apis: ['setImmediate', 'setTimeout'] });
    const stream = cuda.Device.get().createStream();
    const large = await stream.upload(new Uint8Array(2 ** 26).fill(7));
    console.log((await stream.download(large)).at(-1));`;
  expect(runScript(script, { NODE_NO_WARNINGS: '1' })).toEqual(printed('7'));
});
