// nvcc's column of the option table. Each run takes a second, so options share one where they can.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Program } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { folderWith, thrownBy } from '../../../../test/support.js';
import { rows } from '../../dist/compiler/options/table.js';
import { hasRelease } from '../sources.js';
import { overflowing, reordered, samplesIn, switching } from './option-samples.js';

const program = (source, options) =>
  new Program(source, { arch: 'sm_80', ...options, backend: 'nvcc' });

// With no parameters, a kernel needs no second compile.
const pointer = 'auto p = (volatile float*)64;';
const kernel = (body) => `__global__ void k() { ${pointer} ${body}; }`;
const arithmetic = kernel('p[0] = p[1] / p[2]; p[3] = sqrtf(p[4]); p[5] = p[6] * p[7] + p[8]');
const hungry = kernel(`float held[48];
  _Pragma("unroll") for (int i = 0; i < 48; ++i) held[i] = p[i];
  _Pragma("unroll") for (int i = 0; i < 48; ++i) p[i] = held[47 - i]`);
const unused = kernel('int unused; *p = 1');

/** The options, the source, what the outcome must match, what it must not, and the target. */
const runs = [
  [
    { ftz: true, precDiv: false, precSqrt: false, fma: false, lineinfo: true, arch: 'sm_86' },
    arithmetic,
    [/div\.full\.ftz/, /sqrt\.approx\.ftz/, /\.loc\s/, /\.target sm_86/],
    [/fma\./],
  ],
  [
    { useFastMath: true, relocatableDeviceCode: true, frandomSeed: 0x77 },
    `namespace { ${arithmetic} }`,
    [/div\.approx\.ftz/, /__nv_static_\w+_00000077/],
  ],
  [{ debug: true, deviceCodeOptimize: true, name: 'k.cu' }, arithmetic, [/\.loc\s/, /fma\.rn/]],
  [
    { ofastCompile: 'max', time: true, extensibleWholeProgram: true, splitCompile: 2 },
    arithmetic,
    [/phase name/],
    [/fma\.rn/],
  ],
  [{ maxRegisterCount: 32, ptxasOptions: '-v' }, hungry, [/Used 32 registers/], [], 'cubin'],
  [
    { restrict: true, optimizationInfo: 'inline' },
    `__device__ int f() { return threadIdx.x; }
    __global__ void k(int* to, const int* from) { to[f()] = from[f()]; }`,
    [/ld\.global\.nc/, /inlined/],
  ],
  [
    {
      std: 'c++20',
      headers: { h: '#define H 1' },
      preInclude: 'h',
      defineMacro: { D: 20, U: 1 },
      undefineMacro: 'U',
      extraFlags: ['-D', 'E=300'],
      diagSuppress: 177,
      diagWarn: 20200,
    },
    `#ifndef U\n#pragma message("hello")\n${kernel('int unused; *(volatile int*)p = __cplusplus + H + D + E')}\n#endif`,
    [/202323/, /warning #20200/],
    [/unused/],
  ],
  [
    { diagError: 177, noDisplayErrorNumber: true, briefDiagnostics: true },
    unused,
    [/did not compile[^]*"unused"/],
    [/177|int unused/],
  ],
  [
    { jumpTableDensity: 0, warnReorder: true },
    `${switching} namespace n { ${reordered} }`,
    [/brx\.idx/, /warning #1719/],
  ],
  [{ warningAsError: 'all-warnings' }, unused, [/did not compile[^]*"unused"/]],
  [
    { deviceStackProtector: true, ptxasOptions: '-v' },
    overflowing,
    [hasRelease('13.2') ? /136 bytes stack/ : /from CUDA 13\.2/],
    [],
    'cubin',
  ],
  [{ disableWarnings: true, fdeviceSyntaxOnly: true }, unused, [], [/warning|\.entry/]],
  [
    { linkTimeOptimization: true, genOptLto: true, extraDeviceVectorization: true },
    arithmetic,
    [/^\xedCN/],
    [],
    'ltoir',
  ],
];

test.concurrent.for(runs)('%j take effect', async (run) => {
  const [options, source, shown, hidden = [], target = 'ptx'] = run;
  const outcome = await Promise.resolve()
    .then(() => program(source, options).compile(target))
    .then(({ log, bytes }) => log + Buffer.from(bytes).toString('latin1'), String);
  for (const pattern of shown) expect(outcome).toMatch(pattern);
  for (const pattern of hidden) expect(outcome).not.toMatch(pattern);
  expect(outcome.includes('Error')).toBe(/did not compile|from CUDA/.test(shown.join()));
});

test('a trace is written', async () => {
  const fdeviceTimeTrace = join(folderWith(), 'trace.json');
  await program(arithmetic, { fdeviceTimeTrace }).compile('ptx');
  expect(JSON.parse(readFileSync(fdeviceTimeTrace, 'utf8'))).toHaveProperty('traceEvents');
});

test("every option of CUDA C++ is tried above, or throws by name for being NVRTC's alone", () => {
  const tried = new Set(runs.flatMap(([options]) => Object.keys(options)));
  const untried = rows.filter(([name, row]) => row.nvcc && !tried.has(name));
  // These have tests of their own.
  expect(untried.map(([name]) => name)).toEqual([
    'backend',
    'noCache',
    'includePath',
    'fdeviceTimeTrace',
  ]);

  const samples = samplesIn(folderWith()).NVRTC;
  for (const [name] of rows.filter(([, row]) => row.NVRTC && !row.nvcc)) {
    expect(thrownBy(() => program('', { [name]: samples[name].value }))).toMatchObject({
      code: 'ERR_UNSUPPORTED_OPTION',
      message: `${name} cannot take effect here: nvcc has no such setting`,
    });
  }
});

test('flags() has what nvcc is given', () => {
  expect(program('', { fma: false }).flags('ptx')).toEqual([
    '--gpu-architecture=compute_80',
    '--extended-lambda',
    '--expt-relaxed-constexpr',
    '--Wno-deprecated-gpu-targets',
    '--fmad=false',
    expect.stringMatching(/^-idirafter=.*\/core\/include$/),
  ]);
});
