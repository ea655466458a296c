// A large library is loaded by its first call, on that call's thread.
import { execFileSync } from 'node:child_process';
import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { folderWith, printed, runScript } from '../../../../test/support.js';

const recorded = fileURLToPath(
  new URL(`../recorder/build/${process.env.CUDA_TS_MAJOR}/lib`, import.meta.url),
);

/** Loading it lasts until the file `GATE` exists. Its one function says whether that came to be. */
const gated = `
  #include <stdlib.h>
  #include <unistd.h>
  static int isOpen;
  __attribute__((constructor)) static void Load() {
    for (int i = 0; i < 10000 && !(isOpen = access(getenv("GATE"), F_OK) == 0); ++i) usleep(1000);
  }
  extern "C" int cufftEstimateMany(int, int* n, int*, int, int, int*, int, int, int, int, size_t* size) {
    *size = n[0];
    return isOpen ? 0 : 5;
  }`;

/** Runs a script on the recorder, but with the cuFFT that `write` makes. */
function withCufft(write, script) {
  const toolkit = folderWith({ 'lib/.keep': '' });
  for (const name of readdirSync(recorded)) {
    const path = join(toolkit, 'lib', name);
    if (name.startsWith('libcufft.')) write(path);
    else symlinkSync(join(recorded, name), path);
  }
  const prelude = `
    import { writeFileSync } from 'node:fs';
    import { readHostMemory, writeHostMemory } from '@cuda-ts/bindings';
    import * as fft from '@cuda-ts/bindings/cufft';
    import { recorder } from ${JSON.stringify(new URL('../recorder/load.mjs', import.meta.url))};
    process.env.CUDA_TS_TOOLKIT = ${JSON.stringify(toolkit)};
    const openGate = () => writeFileSync(process.env.GATE, '');`;
  return runScript(prelude + script, { GATE: join(toolkit, 'gate') });
}

const compileGated = (path) =>
  execFileSync('c++', ['-shared', '-fPIC', '-x', 'c++', '-', '-o', path], { input: gated });

test('the event loop turns meanwhile, and the arguments and the context are those of the call', () => {
  const script = `
    const word = (address) => readHostMemory(address, new BigUint64Array(1))[0];
    let current = 77n;
    const set = [];
    recorder.setHandler((symbol, _result, first) => {
      if (symbol === 'cuCtxGetCurrent') writeHostMemory(word(first), BigUint64Array.of(current));
      if (symbol === 'cuCtxSetCurrent') set.push(word(first));
    });
    const n = [8];
    const size = fft.cufftEstimateMany.async(n, null, 1, 1, null, 1, 1, 41, 1);
    [n[0], current] = [9, 78n];
    setTimeout(openGate, 20);
    console.log(await size, set[0], fft.cufftEstimateMany(n, null, 1, 1, null, 1, 1, 41, 1));`;
  expect(withCufft(compileGated, script)).toEqual(printed('8 77n 9'));
});

test.each([
  ['a function that it lacks', compileGated, 'ERR_CUDA_FUNCTION_NOT_FOUND'],
  ['a file that is no library', (path) => writeFileSync(path, 'text'), 'ERR_CUDA_LIBRARY_LOAD'],
])('%s rejects with the usual error', (_, write, code) => {
  const script = `
    openGate();
    await fft.cufftCreate.async().catch((error) => console.log(error.code));`;
  expect(withCufft(write, script)).toEqual(printed(code));
});
