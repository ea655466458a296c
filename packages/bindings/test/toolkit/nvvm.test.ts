import { readFileSync } from 'node:fs';
import * as nvvm from '@cuda-ts/bindings/nvvm';
import { findBitcode } from '@cuda-ts/pathfinder';
import { expect, onTestFinished, test } from 'vitest';
import { thrownBy } from '../../../../test/support.js';
import { hasRelease } from '../release.js';

function program(body) {
  const { majorIR, minorIR } = nvvm.nvvmIRVersion();
  const handle = nvvm.nvvmCreateProgram();
  onTestFinished(() => nvvm.nvvmDestroyProgram(handle));
  const source = `
    target triple = "nvptx64-nvidia-cuda"
    target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
    declare float @__nv_sqrtf(float)
    define void @root(float* %p) {
      ${body}
      ret void
    }
    !nvvm.annotations = !{!0}
    !0 = !{void (float*)* @root, !"kernel", i32 1}
    !nvvmir.version = !{!1}
    !1 = !{i32 ${majorIR}, i32 ${minorIR}}`;
  nvvm.nvvmAddModuleToProgram(handle, source, null);
  return handle;
}

test('compiles IR text with libdevice as a lazy module', async () => {
  const handle = program(`
    %x = load float, float* %p
    %y = call float @__nv_sqrtf(float %x)
    store float %y, float* %p`);
  nvvm.nvvmLazyAddModuleToProgram(handle, readFileSync(findBitcode('device').path), 'libdevice');
  nvvm.nvvmVerifyProgram(handle, ['-arch=compute_90']);
  await nvvm.nvvmCompileProgram.async(handle, ['-arch=compute_90']);
  const result = nvvm.nvvmGetCompiledResult(handle);
  expect(result).toHaveLength(nvvm.nvvmGetCompiledResultSize(handle));
  expect(Buffer.from(result).toString()).toMatch(/\.entry root[^]*sqrt\.rn\.f32/);
});

test('a failed compile has its log', () => {
  const handle = program('nonsense');
  expect(thrownBy(() => nvvm.nvvmCompileProgram(handle, [])).code).toBe('NVVM_ERROR_COMPILATION');
  expect(nvvm.nvvmGetProgramLog(handle)).toContain('expected instruction opcode');
});

test.runIf(hasRelease('13.2'))('tells the LLVM version for an architecture', () => {
  expect(nvvm.nvvmLLVMVersion('compute_90')).toBe(7);
});
