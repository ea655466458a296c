import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Linker, Program } from '@cuda-ts/core';
import { afterAll, describe, expect, test } from 'vitest';
import { onWindows } from '../../../../test/platform.mjs';
import { folderWith, thrownBy } from '../../../../test/support.js';
import { rows, useOf } from '../../dist/compiler/options/table.js';
import { arithmetic, hasRelease, irArithmetic } from '../sources.js';
import { samplesIn } from './option-samples.js';

const arch = 'sm_80';
const folder = mkdtempSync(join(tmpdir(), 'cuda-ts-'));
writeFileSync(join(folder, 'n.h'), '#define N 557');
afterAll(() => rmSync(folder, { recursive: true }));

const samples = samplesIn(folder);
const sourceIn = (language) => (language === 'nvvm' ? irArithmetic : arithmetic);

function linker(options, { language = 'c++', source = sourceIn(language), input = 'ltoir' } = {}) {
  const relocatable = language === 'c++' && { relocatableDeviceCode: true };
  const unit = new Program(source, { arch, language, ...relocatable }).compileSync(input);
  return new Linker([unit], { arch, ...options });
}

const builders = {
  NVRTC: (options, { source = arithmetic }) => new Program(source, { arch, ...options }),
  NVVM: (options, { source = irArithmetic }) =>
    new Program(source, { arch, language: 'nvvm', ...options }),
  nvJitLink: linker,
};

/** The name, log and code as one text, or the backend's complaint. */
function outcomeOf(build, target) {
  try {
    const { name, log, bytes } = build.linkSync?.(target) ?? build.compileSync(target);
    return [name, log, Buffer.from(bytes).toString('latin1')].join('\n');
  } catch (error) {
    if (!['ERR_COMPILE', 'ERR_LINK'].includes(error.code)) throw error;
    return error.message;
  }
}

function refusalOf(name) {
  return { code: 'ERR_UNSUPPORTED_OPTION', message: expect.stringContaining(name) };
}

test('deviceInt128 reaches NVRTC except on Windows, which has no such type', () => {
  const flags = new Program(arithmetic, { arch, deviceInt128: true }).flags('ptx');
  expect(flags.includes('--device-int128')).toBe(!onWindows);
});

describe.each(Object.keys(builders))('the whole table on %s', (backend) => {
  const own = rows.filter(([name, row]) => row[backend] && !(onWindows && name === 'deviceInt128'));
  const isTooOld = ([, row]) => {
    const { since } = useOf(row, backend);
    return typeof since === 'string' && !hasRelease(since);
  };

  test.each(own.filter((row) => !isTooOld(row)))('%s takes effect', (name, row) => {
    const sample = samples[backend][name];
    const { value, target = 'ptx', shows, hides, changes, writes } = sample;
    const without = builders[backend]({ ...sample.with }, sample);
    const build = builders[backend]({ ...sample.with, [name]: value }, sample);
    const before = shows || hides || changes ? outcomeOf(without, target) : undefined;
    const after = outcomeOf(build, target);

    const { flag = '' } = useOf(row, backend);
    const pattern = shows ?? hides;
    expect(
      {
        flagIsGiven: build.flags(target).some((each) => each.startsWith(flag.split('*')[0])),
        matches: pattern
          ? [pattern.test(before), pattern.test(after)]
          : [Boolean(hides), Boolean(shows)],
        differs: after !== before,
        succeeds:
          shows?.source === 'did not compile' ||
          name === 'name' ||
          !/ did not | refused /.test(after),
        wrote: !writes || 'traceEvents' in JSON.parse(readFileSync(value, 'utf8')),
      },
      JSON.stringify(after.slice(0, 400)),
    ).toEqual({
      flagIsGiven: true,
      matches: [Boolean(hides), Boolean(shows)],
      differs: true,
      succeeds: true,
      wrote: true,
    });
  });

  test('an option of another backend, or of a later release, throws by name', () => {
    const lacking = rows.filter((row) => !row[1][backend] || isTooOld(row));
    expect(lacking.length).toBeGreaterThan(5);
    for (const [name] of lacking) {
      const sample = [backend, ...Object.keys(samples)]
        .map((each) => samples[each][name])
        .find(Boolean);
      const options = { ...(name in samples[backend] && sample.with), [name]: sample.value };
      const input = { input: backend === 'nvJitLink' ? 'ptx' : undefined };
      const error = thrownBy(() => builders[backend](options, input).flags('cubin'));
      expect(error).toMatchObject(refusalOf(name));
      expect(error.message).toContain(backend);
    }
  });
});

describe('an option that would be ignored throws', () => {
  const ptx = new Program(arithmetic, { arch }).compileSync('ptx').text;

  test.each([
    ['c++', 'ptx', { maxRegisterCount: 32 }],
    ['c++', 'ptx', { ptxasOptions: '-v' }],
    ['c++', 'ltoir', { ptxasOptions: '-v' }],
    ['c++', 'ltoir', { relocatableDeviceCode: false }],
    ['c++', 'ltoir', { linkTimeOptimization: false }],
    ['c++', 'cubin', { genOptLto: true }],
    ['c++', 'cubin', { deviceCodeOptimize: false }],
    ['c++', 'cubin', { numbaDebug: true }],
    ['c++', 'cubin', { deviceFloat128: true }],
    ['c++', 'cubin', { pchDir: '/tmp' }],
    ['c++', 'cubin', { useLibdevice: true }],
    ['c++', 'cubin', { useLibdevice: false }],
    ['c++', 'fatbin', { time: true, arch: ['sm_80', 'sm_90'] }],
    ['c++', 'fatbin', { maxRegisterCount: 32, arch: ['sm_80', 'compute_90'] }],
    ['ptx', 'cubin', { useLibdevice: true }],
    ['ptx', 'cubin', { ftz: true }],
    ['ptx', 'cubin', { fma: false }],
    ['ptx', 'cubin', { optimizationLevel: 2 }],
    ['ptx', 'cubin', { time: '/tmp/times.csv' }],
    ['ptx', 'cubin', { noCache: true, backend: 'driver' }],
    ['ptx', 'ptx', { lineinfo: true }],
    ['nvvm', 'cubin', { noCache: true }],
    ['nvvm', 'ptx', { maxRegisterCount: 32 }],
    ['nvvm', 'ptx', { deviceCodeOptimize: true, optimizationLevel: 0 }],
    ['nvvm', 'ptx', { debug: true }],
    ['nvvm', 'ptx', { lineinfo: true }],
  ])('on %s to %s: %j', (language, target, options) => {
    const source = language === 'ptx' ? ptx : sourceIn(language);
    const compile = () => new Program(source, { arch, language, ...options }).compileSync(target);
    expect(thrownBy(compile)).toMatchObject(refusalOf(Object.keys(options)[0]));
  });

  test.each([
    ['ptx', 'cubin', { ftz: true }],
    ['ptx', 'cubin', { precDiv: false }],
    ['ptx', 'cubin', { variablesUsed: 'a' }],
    ['ptx', 'cubin', { optimizeUnusedVariables: true }],
    ['ptx', 'cubin', { splitCompileExtended: 2 }],
    ['cubin', 'cubin', { maxRegisterCount: 32 }],
    ['cubin', 'cubin', { lineinfo: true }],
    ['cubin', 'cubin', { optimizationLevel: 0 }],
    ['ltoir', 'cubin', { incremental: true }],
    ['ltoir', 'cubin', { precSqrt: false }],
    ['ltoir', 'ptx', { ptxasOptions: '-v' }],
  ])('in a link of %s to %s: %j', (input, target, options) => {
    const link = () => linker(options, { input }).linkSync(target);
    expect(thrownBy(link)).toMatchObject(refusalOf(Object.keys(options)[0]));
  });

  test('but not one that asks for nothing', () => {
    const options = { lineinfo: false, ptxasOptions: [], ftz: undefined, pch: undefined };
    expect(linker(options, { input: 'cubin' }).flags()).toEqual(['-arch=sm_80']);
  });
});

test('nvJitLink gets booleans and counts as numbers', () => {
  const options = { ftz: true, fma: false, splitCompile: 0, splitCompileExtended: 4 };
  expect(linker(options).flags()).toEqual([
    '-arch=sm_80',
    '-lto',
    '-ftz=1',
    '-fma=0',
    '-split-compile=0',
    '-split-compile-extended=4',
  ]);
});

test.each([
  [{ splitCompile: true }, 'splitCompile must be a number'],
  [{ splitCompileExtended: -1 }, 'an integer from 0'],
  [{ splitCompile: 1.5 }, 'an integer from 0'],
  [{ ftz: 1 }, 'ftz must be a boolean'],
  [{ maxRegisterCount: 999 }, 'from 16 to 255'],
  [{ ptxasOptions: ['-v\n-O0'] }, 'one line of text'],
  [{ max_register_count: 32 }, "Did you mean 'maxRegisterCount'?"],
  [{ flushToZero: true }, "no option 'flushToZero'. Its options are"],
  [{ arch: [] }, 'one or more'],
  [{ arch: ['sm_80', 'sm_90'] }, 'a single one'],
])('%j is refused', (options, words) => {
  expect(() => linker(options).flags()).toThrow(words);
});

test("the driver's cache is bypassed where it would give other code, or no log", () => {
  const bypasses = (build) => build.flags().some((flag) => flag.endsWith('-no-cache'));
  const programs = [{}, { noCache: false }].map((options) => new Program('', { arch, ...options }));
  expect([...programs, linker({ verbose: true }), linker({})].map(bypasses)).toEqual([
    true,
    false,
    true,
    false,
  ]);
});

test('a value with a $ in it reaches the flag as it is', () => {
  const flags = new Program('', { arch, defineMacro: { A: "$& $' *" } }).flags();
  expect(flags).toContain("--define-macro=A=$& $' *");
});

test('a trace is written afresh each time, and times are not those of the second compile', () => {
  const files = folderWith();
  const [time, fdeviceTimeTrace] = [join(files, 'times.csv'), join(files, 'trace.json')];
  const overloads = '__global__ void k(int) {} __global__ void k(float) {}';
  for (let i = 0; i < 2; i++)
    new Program(overloads, { arch, time, fdeviceTimeTrace }).compileSync();
  expect(readFileSync(time, 'utf8').match(/Frontend/g)).toHaveLength(2);
  expect(JSON.parse(readFileSync(fdeviceTimeTrace, 'utf8'))).toHaveProperty('traceEvents');
});

test('fdeviceSyntaxOnly finds errors, and what it gives cannot be taken for code', () => {
  const check = (source) => new Program(source, { arch, fdeviceSyntaxOnly: true }).compileSync();
  expect(() => check('wrong')).toThrow('did not compile');
  const code = check('__global__ void k() { int unused; }');
  expect(code.log).toContain('unused');
  expect(() => code.getKernel('k')).toThrow('fdeviceSyntaxOnly');
  expect(() => new Linker([code], { arch })).toThrow('fdeviceSyntaxOnly');
});
