import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CompileError, Linker, ObjectCode, Program } from '@cuda-ts/core';
import { findBitcode, findStaticLibrary } from '@cuda-ts/pathfinder';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  folderWith,
  printed,
  rejectionOf,
  runScript,
  seeded,
  thrownBy,
} from '../../../../test/support.js';
import {
  arithmetic,
  caller,
  hasRelease,
  includes,
  irArithmetic,
  irCalling,
  irModule,
  parentAndChild,
} from '../sources.js';

const arch = 'sm_90';
const ptx = new Program(arithmetic, { arch: 'sm_80' }).compileSync('ptx').text;
const nvvm = (source, options = {}) => new Program(source, { arch, language: 'nvvm', ...options });
const libdevice = readFileSync(findBitcode('device').path);

describe.each([
  ['ptx', 'k.ptx', ptx, ['cubin', 'ptx', 'fatbin'], 'nvJitLink', '//'],
  ['nvvm', 'k.ll', irArithmetic, ['cubin', 'ptx', 'ltoir', 'fatbin'], 'NVVM', ';'],
])('a Program in %s', (language, file, source, targets, backend, comment) => {
  test.each(targets)('compiles to %s', async (target) => {
    const program = new Program(source, { arch, language });
    const code = await program.compile(target);
    expect([program.backend, code.type]).toEqual([backend, target]);
    expect(ObjectCode.from(code.bytes).type).toBe(target);
    expect(code.getKernel('k').parameters).toEqual([expect.objectContaining({ size: 8 })]);
  });

  test('is the same from a file, however that was saved', () => {
    const { bytes } = new Program(source, { arch, language }).compileSync();
    for (const saved of [
      `\uFEFF${source}`,
      source.replaceAll('\n', '\r\n'),
      `${source}\0`,
      `${comment} Größe\n${source}`,
    ]) {
      const path = join(folderWith({ [`my files/${file}`]: saved }), 'my files', file);
      expect(Program.fromFile(path, { arch }).compileSync().bytes).toEqual(bytes);
    }
    const utf16 = join(folderWith({ [file]: Buffer.from(source, 'utf16le') }), file);
    expect(() => Program.fromFile(utf16, { arch })).toThrow('UTF-16');
  });

  test.each(['cubin', 'ptx'])('fails for %s with the file and the line', async (target) => {
    const lines = source.split('\n');
    const line = lines.findIndex((each) => /\bret\b/.test(each)) + 1;
    const wrong = lines.with(line - 1, 'wrong;').join('\n');
    const error = await rejectionOf(
      new Program(wrong, { arch, language, name: file }).compile(target),
    );
    expect(error).toBeInstanceOf(CompileError);
    expect(error.diagnostics[0]).toMatchObject({ file, line, severity: 'error' });
  });

  test('has no name expressions, and is no empty text', () => {
    const compile = () =>
      new Program(source, { arch, language }).compileSync('cubin', { nameExpressions: ['k'] });
    expect(thrownBy(compile).code).toBe('ERR_UNSUPPORTED_OPTION');
    expect(() => new Program('', { arch, language }).compileSync()).toThrow(CompileError);
  });
});

describe('PTX', () => {
  test('cannot become LTO-IR', () => {
    expect(() => new Program(ptx, { arch, language: 'ptx' }).compileSync('ltoir')).toThrow(
      'target must be',
    );
  });

  test('that calls what another unit defines stays PTX, and makes no cubin', () => {
    const { text } = new Program(caller, { arch, relocatableDeviceCode: true }).compileSync('ptx');
    const program = new Program(text, { arch, language: 'ptx' });
    expect(program.compileSync('ptx').text).toBe(text);
    expect(() => program.compileSync()).toThrow('triple');
  });

  test('that is newer than the linker names both versions', () => {
    const newer = new Program(ptx.replace(/\.version .*/, '.version 9.9'), {
      arch,
      language: 'ptx',
    });
    expect(() => newer.compileSync()).toThrow(
      /is PTX 9\.9, from CUDA 13\.9, .* nvJitLink of CUDA 1[23]\.\d/,
    );
  });
});

describe('NVVM IR', () => {
  test.each(['cubin', 'ptx', 'ltoir'])('needs useLibdevice for __nv_sinf in %s', (target) => {
    const source = irCalling('__nv_sinf');
    expect(() => nvvm(source).compileSync(target)).toThrow(
      'calls __nv_sinf, which needs { useLibdevice: true }',
    );
    const code = nvvm(source, { useLibdevice: true }).compileSync(target);
    const cubin = target === 'cubin' ? code : new Linker([code], { arch }).linkSync();
    expect(cubin.kernelNames).toEqual(['k']);
  });

  test('is taken as bitcode, as the source or beside it', async () => {
    const text = irCalling('__nv_sinf');
    const codes = await Promise.all([
      nvvm(libdevice, { extraSources: { 'k.ll': text } }).compile('ptx'),
      nvvm(text, { extraSources: { 'math.bc': libdevice } }).compile('ptx'),
    ]);
    for (const code of codes) expect(code.text).toMatch(/\.entry k\b[^]*fma\.rn/);
  });

  test('as bitcode that is damaged or cut short never takes the process down', async () => {
    const damage = fc.tuple(fc.integer({ min: 8, max: 20_000 }), fc.boolean());
    for (const [at, isCut] of fc.sample(damage, { ...seeded, numRuns: 4 })) {
      const bitcode = isCut
        ? libdevice.subarray(0, at)
        : Buffer.from(libdevice).fill(at, at, at + 64);
      // Some damage makes some releases hang.
      const signal = AbortSignal.timeout(8000);
      const program = nvvm(irCalling('__nv_sinf'), { extraSources: { bitcode } });
      expect((await rejectionOf(program.compile('ptx', { signal }))).name).toMatch(
        /^(Compile|Timeout)Error$/,
      );
    }
  });

  test('whose kernel a link would drop is refused as LTO-IR', () => {
    const program = nvvm(irCalling('llvm.nvvm.sqrt.f', false));
    expect(program.compileSync().kernelNames).toEqual(['k']);
    expect(() => program.compileSync('ltoir')).toThrow(/would drop k.*@llvm\.used/);
  });

  test('links with CUDA C++, which it is inlined into', () => {
    const units = [
      nvvm(irCalling('constant')).compileSync('ltoir'),
      new Program('extern "C" __device__ float constant(float) { return 2; }', {
        arch,
      }).compileSync('ltoir'),
    ];
    expect(new Linker(units, { arch }).linkSync('ptx').text).not.toContain('call');
  });

  test.each([
    [irModule({}).replace(/target datalayout.*/, ''), 'data layout'],
    [irModule({}).replace(/!nvvmir.*/, ''), 'IR version'],
    [irCalling('elsewhere'), 'elsewhere'],
  ])('that is incomplete says how (%#)', (source, words) => {
    expect(thrownBy(() => nvvm(source).compileSync())).toMatchObject({
      code: 'ERR_COMPILE',
      message: expect.stringContaining(words),
    });
  });
});

describe('a fatbin', () => {
  const archs = ['sm_80', 'sm_90a', 'compute_90'];

  test('has a cubin or PTX for each architecture, with one symbol for each kernel', async () => {
    const source = `__global__ void first() {}
      namespace { __global__ void hidden(short*) {} }
      template <class T> __global__ void t(T* p) { *p = __CUDA_ARCH__; }
      #if __CUDA_ARCH__ >= 900
      __global__ void late() {}
      #endif`;
    const code = await new Program(source, { arch: archs }).compile('fatbin', {
      nameExpressions: ['t<int>'],
    });
    expect(code.kernelNames.map((name) => code.getKernel(name).toString())).toEqual([
      'first()',
      'hidden(int16*)',
      'late()',
      't<int>(int32*)',
    ]);
    expect(includes(code.bytes, '.target sm_90\n')).toBe(true);
    expect(ObjectCode.from(code.bytes).kernelNames).toEqual(code.kernelNames);
    expect(() => new Linker([code], { arch: 'sm_75' }).linkSync()).toThrow(
      'it holds cubin for sm_80, cubin for sm_90a, ptx for sm_90',
    );
  });

  test('refuses a kernel whose parameters depend on the architecture', () => {
    const source = `#if __CUDA_ARCH__ >= 900
      typedef float T;
      #else
      typedef int T;
      #endif
      extern "C" __global__ void k(T) {}`;
    expect(() => new Program(source, { arch: archs }).compileSync('fatbin')).toThrow(
      'k(int32) for sm_80, but k(float32) for sm_90a',
    );
  });

  test('names the entry that cannot have an option', () => {
    const program = new Program(arithmetic, { arch: archs, maxRegisterCount: 32 });
    expect(() => program.compileSync('fatbin')).toThrow('entry compute_90, which is PTX');
  });

  test('is the only target that takes a list', () => {
    expect(() => new Program(arithmetic, { arch: archs }).compileSync()).toThrow("'fatbin'");
  });
});

describe('dynamic parallelism', () => {
  test.each(['cubin', 'fatbin'])('links the device runtime into a %s by itself', async (target) => {
    const code = await new Program(parentAndChild, { arch }).compile(target);
    expect(code.kernelNames).toEqual(['child', 'parent']);
    expect(code.getKernel('parent').toString()).toBe('parent(int32*, int32)');
    expect(includes(code.bytes, '.text.__cudaCDP2LaunchDevice')).toBe(true);
  });

  test.each(['cubin', 'ptx', 'ltoir'])('and into a link of %s', (target) => {
    const unit = new Program(parentAndChild, { arch, relocatableDeviceCode: true }).compileSync(
      target,
    );
    expect(new Linker([unit], { arch }).linkSync().kernelNames).toEqual(['child', 'parent']);
  });

  test('but not where it is among the inputs', () => {
    const unit = new Program(parentAndChild, { arch, relocatableDeviceCode: true }).compileSync();
    const runtime = ObjectCode.fromFile(findStaticLibrary('cudadevrt').path);
    expect(new Linker([unit, runtime], { arch }).linkSync().kernelNames).toEqual([
      'child',
      'parent',
    ]);
  });

  test('says what PTX needs, and shows only the real error beside a launch', () => {
    expect(() => new Program(parentAndChild, { arch }).compileSync('ptx')).toThrow(
      'relocatableDeviceCode',
    );
    const error = thrownBy(() =>
      new Program(`${parentAndChild}\nwrong x;`, { arch }).compileSync(),
    );
    expect(error.diagnostics.filter(({ line }) => line !== 4)).toEqual([]);
  });
});

test('a source with nothing in it is an error, unless it is one unit of a link', () => {
  for (const source of [' \n', '// nothing', `#if 0\n${arithmetic}\n#endif`]) {
    expect(() => new Program(source, { arch }).compileSync()).toThrow('program.cu is empty');
  }
  expect(new Program('', { arch }).compileSync('ltoir').kernelNames).toEqual([]);
});

test('exit during compiles and links of every kind keeps its code', () => {
  const script = `import { Linker, ObjectCode, Program } from '@cuda-ts/core';
    const [arch, [cpp, ptx, nvvm]] = ['sm_90', ${JSON.stringify([arithmetic, ptx, irArithmetic])}];
    const unit = new Program(cpp, { arch }).compileSync('ltoir');
    const repeat = async (start) => { for (;;) await start(); };
    void repeat(() => new Program(cpp, { arch: ['sm_80', arch] }).compile('fatbin'));
    void repeat(() => new Program(ptx, { arch, language: 'ptx' }).compile());
    void repeat(() => new Program(nvvm, { arch, language: 'nvvm', useLibdevice: true }).compile());
    void repeat(() => new Linker([unit], { arch }).link());
    void repeat(() => new Linker([ObjectCode.from(unit.bytes)], { arch }).link());
    setTimeout(() => process.exit(3), 300);`;
  expect(runScript(script)).toEqual(printed('', 3));
});

// A cancel crashes NVRTC 13.2 at about one in a hundred of the points where it asks.
test('an abort stops the compiler itself, unless that could crash it', () => {
  const folder = folderWith();
  const script = `import { Program } from '@cuda-ts/core';
    const source = '#include <cooperative_groups.h>\\n__global__ void k() {}';
    const compile = (name, signal) =>
      new Program(source, { arch: 'sm_90', time: ${JSON.stringify(folder)} + name }).compile('cubin', { signal });
    await compile('/first.csv');
    const start = performance.now();
    await compile('/whole.csv');
    const controller = new AbortController();
    setTimeout(() => controller.abort('enough'), (performance.now() - start) / 5);
    await compile('/aborted.csv', controller.signal).catch(console.log);`;
  expect(runScript(script)).toEqual(printed('enough'));
  const reachedTheEnd = (name) =>
    existsSync(join(folder, name)) && readFileSync(join(folder, name), 'utf8').includes('PTX');
  expect(['whole.csv', 'aborted.csv'].map(reachedTheEnd)).toEqual([true, hasRelease('13.1')]);
});
