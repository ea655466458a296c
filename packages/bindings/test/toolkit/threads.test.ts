// The compilers' handles are made on one thread and used on others. A crash is the failure.
import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { onWindows } from '../../../../test/platform.mjs';
import { printed, root, runScript } from '../../../../test/support.js';
import { hasRelease } from '../release.js';

const prelude = `
  import { readdirSync } from 'node:fs';
  import * as fatbin from '@cuda-ts/bindings/nvfatbin';
  import * as link from '@cuda-ts/bindings/nvjitlink';
  import * as rtc from '@cuda-ts/bindings/nvrtc';
  import * as nvvm from '@cuda-ts/bindings/nvvm';

  async function compile(...options) {
    const program = rtc.nvrtcCreateProgram('__global__ void k(float* x) { *x = 1; }', null, [], []);
    await rtc.nvrtcCompileProgram.async(program, ['-arch=sm_80', '-rdc=true', ...options]);
    const outputs = { ptx: rtc.nvrtcGetPTX(program), cubin: rtc.nvrtcGetCUBIN(program), ltoir: rtc.nvrtcGetLTOIR(program) };
    rtc.nvrtcDestroyProgram(program);
    return outputs;
  }

  /** Runs a job in turn and then many at once, and prints how many results there were. */
  async function repeat(job) {
    const results = [];
    for (let i = 0; i < 12; i++) results.push(await job(i));
    results.push(...(await Promise.all(Array.from({ length: 12 }, (_, i) => job(i)))));
    console.log(results.filter(({ length }) => length > 100).length);
  }
`;

describe('one handle on several threads', () => {
  test.each([
    ['cubin', 1, ''],
    ['ptx', 2, ''],
    ['ltoir', 3, "'-dlto'"],
  ])('nvJitLink with %s, in every mix of blocking and not', (kind, type, option) => {
    const script = `
      const input = (await compile(${option})).${kind};
      await repeat(async (i) => {
        const form = (call, bit) => (i & bit ? call : call.async);
        const linker = link.nvJitLinkCreate(['-arch=sm_80', ${option && "'-lto'"}]);
        await form(link.nvJitLinkAddData, 1)(linker, ${type}, input, 'k');
        await form(link.nvJitLinkComplete, 2)(linker);
        const cubin = link.nvJitLinkGetLinkedCubin(linker);
        link.nvJitLinkDestroy(linker);
        return cubin;
      });`;
    expect(runScript(prelude + script)).toEqual(printed('24'));
  });

  test.skipIf(onWindows)("a linker's thread serves again once it is destroyed", () => {
    const script = `
      const threads = () => readdirSync('/proc/self/task').length;
      const before = threads();
      for (let i = 0; i < 200; i++) link.nvJitLinkDestroy(link.nvJitLinkCreate(['-arch=sm_80']));
      console.log(threads() - before < 50);`;
    expect(runScript(prelude + script)).toEqual(printed('true'));
  });

  test('NVRTC', () => {
    expect(runScript(`${prelude} await repeat(async () => (await compile()).cubin);`)).toEqual(
      printed('24'),
    );
  });

  test('NVVM', () => {
    const script = `
      const source = 'target triple = "nvptx64-nvidia-cuda"\\ntarget datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"\\ndefine void @f() { ret void }\\n!nvvmir.version = !{!0}\\n!0 = !{i32 2, i32 0}';
      await repeat(async () => {
        const program = nvvm.nvvmCreateProgram();
        nvvm.nvvmAddModuleToProgram(program, source, null);
        await nvvm.nvvmCompileProgram.async(program, []);
        const ptx = nvvm.nvvmGetCompiledResult(program);
        nvvm.nvvmDestroyProgram(program);
        return ptx;
      });`;
    expect(runScript(prelude + script)).toEqual(printed('24'));
  });

  test.runIf(hasRelease('12.4'))('nvFatbin', () => {
    const script = `
      const { ptx, cubin } = await compile();
      await repeat(async () => {
        const handle = fatbin.nvFatbinCreate([]);
        await fatbin.nvFatbinAddPTX.async(handle, ptx, '80', null, null);
        await fatbin.nvFatbinAddCubin.async(handle, cubin, '80', null);
        const packed = await fatbin.nvFatbinGet.async(handle);
        fatbin.nvFatbinDestroy(handle);
        return packed;
      });`;
    expect(runScript(prelude + script)).toEqual(printed('24'));
  });
});

test('a second copy of the modules has errors of its own', () => {
  const script = `
    import { createRequire } from 'node:module';
    import * as first from '@cuda-ts/bindings/nvrtc';
    first.nvrtcVersion();
    const { cache } = createRequire(process.execPath);
    for (const file in cache) delete cache[file];
    const second = await import('@cuda-ts/bindings/nvvm');
    try { second.nvvmCompileProgram(null, []); } catch (error) {
      console.log(error instanceof second.CudaError, error instanceof first.CudaError);
    }`;
  expect(runScript(script)).toEqual(printed('true false'));
});

test.skipIf(onWindows).each(['SIGINT', 'SIGTERM'])(
  '%s still ends the process after a compile',
  (name) => {
    const script = `${prelude}
    await compile();
    setTimeout(() => process.exit(1), 10_000);
    process.kill(process.pid, '${name}');`;
    // If the handler spins, no signal that can be caught would end it.
    const options = { cwd: root, timeout: 30_000, killSignal: 'SIGKILL' };
    expect(spawnSync(process.execPath, ['--input-type=module', '-e', script], options).signal).toBe(
      name,
    );
  },
);
