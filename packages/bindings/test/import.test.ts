import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { driverFile, onWindows } from '../../../test/platform.mjs';
import { folderWith, printed, root, runNode, runScript } from '../../../test/support.js';
import { libraries } from '../api/index.js';

const entryPoints = ['', '12/', '13/'].flatMap((major) =>
  libraries.map(({ name }) => `@cuda-ts/bindings/${major}${name}`),
);

test('require() works on every entry point and on core, and loads no native code', () => {
  const script = `
    for (const name of ${JSON.stringify([...entryPoints, '@cuda-ts/core'])}) require(name);
    console.log(/cuda1[23].node|libcu|libnv|nvcuda|nvrtc/.test(process.report.getReport().sharedObjects.map((file) => path.basename(file))));`;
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
  const folder = folderWith({ [driverFile]: 'not a library' });
  const script = `
    import { cuInit } from '@cuda-ts/bindings/driver';
    try { cuInit(0); } catch (error) { console.log(error.code, error.message); }`;
  const [variable, reason] = onWindows ? ['PATH', 'is damaged'] : ['LD_LIBRARY_PATH', 'too short'];
  expect(
    runScript(`process.env.${variable} = ${JSON.stringify(folder)}; ${script}`).stdout,
  ).toMatch(new RegExp(`^ERR_CUDA_LIBRARY_LOAD .*${driverFile} could not be loaded: .*${reason}`));
});

test("an addon that cannot be loaded keeps the loader's error as its cause", () => {
  const script = `
    import { addressOf } from '@cuda-ts/bindings/support';
    process.dlopen = () => { throw new Error("version 'GLIBC_9' not found"); };
    try { addressOf(new Uint8Array(1)); } catch (error) { console.log(error.code, error.cause.message); }`;
  expect(runScript(script)).toEqual(printed("ERR_CUDA_ADDON_LOAD version 'GLIBC_9' not found"));
});

test.runIf(onWindows).each([12, 13])(
  "the addon of CUDA %i names only Windows' own DLLs",
  (major) => {
    const bytes = readFileSync(
      `${root}packages/bindings/prebuilds/win32-x64/cuda${major}.node`,
      'latin1',
    );
    const names = bytes.toLowerCase().match(/[\w+-]+\.(dll|exe)(?=\0)/g);
    expect(names).toContain('kernel32.dll');
    expect(
      names.filter((name) => !/^(kernel32|ntdll|msvcrt|api-ms-win-.*)\.dll$/.test(name)),
    ).toEqual([]);
  },
);

test.skipIf(onWindows).each([12, 13])(
  'the addon of CUDA %i needs only Node-API and the C library',
  (major) => {
    const file = `${root}packages/bindings/prebuilds/linux-${process.arch}/cuda${major}.node`;
    const read = (flag) => execFileSync('readelf', ['--wide', flag, file], { encoding: 'utf8' });
    const needed = [...read('--dynamic').matchAll(/Shared library: \[(.*)]/g)].map(
      ([, name]) => name,
    );
    const imported = [...read('--dyn-syms').matchAll(/GLOBAL +DEFAULT +UND (\S+)/g)].map(
      ([, name]) => name,
    );
    expect(imported).toContain('napi_create_function');
    expect(imported.filter((name) => !/^(napi|node_api)_|@GLIBC_/.test(name))).toEqual([]);
    expect(needed.filter((name) => !/^(lib(c|m|dl|rt|pthread)\.so|ld-linux)/.test(name))).toEqual(
      [],
    );
  },
);

test.each([
  ['1.3.11', 'ERR_UNSUPPORTED_RUNTIME'],
  ['1.4.5', 'loaded'],
  ['1.10.0', 'loaded'],
])('under Bun %s: %s', (version, outcome) => {
  const script = `
    process.versions.bun = '${version}';
    const { demangle } = await import('@cuda-ts/bindings/support');
    try {
      demangle('_Z1fv');
      console.log('loaded');
    } catch (error) {
      console.log(error.code);
    }`;
  expect(runScript(script)).toEqual(printed(outcome));
});
