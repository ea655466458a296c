import { expect, test } from 'vitest';
import { folderWith, printed, runNode, runScript } from '../../../test/support.js';
import { libraries } from '../api/index.js';

const entryPoints = ['', '12/', '13/'].flatMap((major) =>
  libraries.map(({ name }) => `@cuda-ts/bindings/${major}${name}`),
);

test('require() works on every entry point and on core, and loads no native code', () => {
  const script = `
    for (const name of ${JSON.stringify([...entryPoints, '@cuda-ts/core'])}) require(name);
    console.log(/cuda1[23].node|libcu|libnv/.test(fs.readFileSync('/proc/self/maps', 'utf8')));`;
  expect(runNode(['--eval', script])).toEqual(printed('false'));
});

test('a missing toolkit is an error at the call, with the places searched', () => {
  const script = `
    import { nvrtcVersion } from '@cuda-ts/bindings/nvrtc';
    try { nvrtcVersion(); } catch (error) { console.log(error.code, error.searched.length > 0); }`;
  expect(runScript(script, { CUDA_TS_TOOLKIT: folderWith() })).toEqual(
    printed('ERR_CUDA_NOT_FOUND true'),
  );
});

test("a driver file that cannot be loaded gives its path and the loader's words", () => {
  const folder = folderWith({ 'libcuda.so.1': 'not a library' });
  const script = `
    import { cuInit } from '@cuda-ts/bindings/driver';
    try { cuInit(0); } catch (error) { console.log(error.code, error.message); }`;
  expect(runScript(script, { LD_LIBRARY_PATH: folder }).stdout).toMatch(
    /^ERR_CUDA_LIBRARY_LOAD .*libcuda.so.1 could not be loaded: .*too short/,
  );
});
