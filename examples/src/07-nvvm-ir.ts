// Compiles a kernel from NVVM IR, with its math functions from libdevice.
//
// This is the way in for a compiler of your own: it emits LLVM IR, and no C++. The IR has no sine
// or exponential, so it calls libdevice's, which `useLibdevice` links. The pointers are typed, as
// in LLVM 7, because libNVVM reads nothing newer for GPUs before sm_100.
import assert from 'node:assert/strict';
import { Device, Program } from '@cuda-ts/core';

const source = `
  target triple = "nvptx64-nvidia-cuda"
  target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"

  declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  declare float @__nv_expf(float)
  declare float @__nv_sinf(float)

  ; heights[i] = exp(-times[i]) * sin(8 * times[i])
  define void @ring(float* %times, float* %heights, i32 %n) {
  entry:
    %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
    %blockSize = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
    %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
    %first = mul i32 %block, %blockSize
    %i = add i32 %first, %thread
    %inRange = icmp slt i32 %i, %n
    br i1 %inRange, label %compute, label %done

  compute:
    %from = getelementptr float, float* %times, i32 %i
    %time = load float, float* %from
    %exponent = fmul float %time, -1.0
    %phase = fmul float %time, 8.0
    %decay = call float @__nv_expf(float %exponent)
    %wave = call float @__nv_sinf(float %phase)
    %height = fmul float %decay, %wave
    %to = getelementptr float, float* %heights, i32 %i
    store float %height, float* %to
    br label %done

  done:
    ret void
  }

  !nvvm.annotations = !{!0}
  !0 = !{void (float*, float*, i32)* @ring, !"kernel", i32 1}
  !nvvmir.version = !{!1}
  !1 = !{i32 2, i32 0}`;

using code = await new Program(source, { language: 'nvvm', useLibdevice: true }).compile();
// Compiled IR tells only its parameters' widths. With a signature, arrays are checked too.
const ring = code.getKernel('ring', ['const float32*', 'float32*', 'int32']);

const n = 10_007;
const times = new Float32Array(n).map((_, i) => (5 * i) / n);
using stream = Device.get().createStream();
using timesOnGpu = await stream.upload(times);
using heightsOnGpu = stream.empty(n, 'float32');
stream.launch(ring, { grid: Math.ceil(n / 256), block: 256 }, timesOnGpu, heightsOnGpu, n);
const heights = await stream.download(heightsOnGpu);

// Both factors are at most 1, and are good to 2 units in the last place, or 2.4e-7.
const tolerance = 1e-6;
for (const [i, time] of times.entries()) {
  const [actual, expected] = [heights[i], Math.exp(-time) * Math.sin(8 * time)];
  const isClose = Math.abs(actual - expected) <= tolerance;
  assert(isClose, `Mismatch: height ${i} is ${actual}, and ${expected} on the CPU`);
}
console.log(`Checked ${n} points of a damped wave: all are within ${tolerance} of the CPU's.`);
