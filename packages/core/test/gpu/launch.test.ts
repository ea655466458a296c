import {
  array,
  Device,
  Linker,
  ObjectCode,
  pointer,
  Program,
  StridedMemoryView,
  struct,
} from '@cuda-ts/core';
import { beforeAll, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { thrownBy } from '../../../../test/support.js';

const one = { grid: 1, block: 1 };
const saxpy = `
  extern "C" __global__ void saxpy(float a, const float* x, float* y, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  }`;

describeOnGpu('launching', () => {
  let stream;
  beforeAll(() => {
    stream = Device.get().createStream();
  });

  async function runSaxpy(kernel) {
    using x = await stream.upload(new Float32Array([1, 2, 3]));
    using y = await stream.upload(new Float32Array([10, 20, 30]));
    stream.launch(kernel, { grid: 1, block: 256 }, 2, x, y, 3);
    return [...(await stream.download(y))];
  }

  test.each(['cubin', 'ptx'])('%s runs, also after serialize()', async (target) => {
    const code = await new Program(saxpy).compile(target);
    expect(await runSaxpy(code.getKernel('saxpy'))).toEqual([12, 24, 36]);
    const restored = ObjectCode.deserialize(code.serialize());
    await restored.load(Device.get());
    expect(await runSaxpy(restored.getKernel('saxpy'))).toEqual([12, 24, 36]);
  });

  test('foreign PTX runs on what PTX tells', async () => {
    const { bytes } = await new Program(saxpy).compile('ptx');
    expect(await runSaxpy(ObjectCode.from(bytes).getKernel('saxpy'))).toEqual([12, 24, 36]);
  });

  test('a foreign cubin needs a signature, whose sizes the driver checks', async () => {
    const code = ObjectCode.from((await new Program(saxpy).compile()).bytes);
    await expect(runSaxpy(code.getKernel('saxpy'))).rejects.toMatchObject({
      code: 'ERR_UNKNOWN_SIGNATURE',
    });
    const wrong = code.getKernel('saxpy', ['float32', 'const float32*', 'float32*', 'uint32']);
    await expect(runSaxpy(wrong)).rejects.toMatchObject({ code: 'ERR_SIGNATURE_MISMATCH' });
    const right = code.getKernel('saxpy', ['float32', 'const float32*', 'float32*', 'uint64']);
    expect(await runSaxpy(right)).toEqual([12, 24, 36]);
  });

  test.each([
    ['ltoir', {}],
    ['cubin', { relocatableDeviceCode: true }],
    ['ptx', { relocatableDeviceCode: true }],
  ])('two units linked as %s call each other', async (target, options) => {
    const units = [
      '__device__ int triple(int x) { return 3 * x; }',
      '__device__ int triple(int); __global__ void k(int* out, int x) { *out = triple(x); }',
    ].map((source) => new Program(source, options).compileSync(target));
    const code = await new Linker(units).link();
    const out = stream.empty(1, 'int32');
    stream.launch(code.getKernel('k'), one, out, -14);
    expect(await stream.download(out)).toEqual(Int32Array.of(-42));
  });

  test.each([
    ['bool', 'bool', [true, false]],
    ['signed char', 'int8', [-128, 127]],
    ['unsigned char', 'uint8', [0, 255]],
    ['short', 'int16', [-32768, 32767]],
    ['unsigned short', 'uint16', [65535]],
    ['int', 'int32', [-(2 ** 31), 2 ** 31 - 1]],
    ['unsigned', 'uint32', [2 ** 32 - 1]],
    ['long long', 'int64', [-(2n ** 63n), 2n ** 63n - 1n]],
    ['size_t', 'uint64', [2n ** 64n - 1n]],
    ['float', 'float32', [Math.fround(0.1), -0, Infinity, NaN, 2 ** -149]],
    ['double', 'float64', [Math.PI, Number.MIN_VALUE]],
    ['__half', 'float16', [65504, 2 ** -24]],
    ['__nv_bfloat16', 'bfloat16', [-3.140625]],
    ['float4', 'float32x4', [[1, 2, 3, 4]]],
    ['uchar3', 'uint8x3', [[1, 2, 255]]],
  ])('%s arrives exactly', async (type, dtype, values) => {
    const code = await new Program(`#include <cuda_fp16.h>
      #include <cuda_bf16.h>
      __global__ void k(char, ${type} value, ${type}* out) { *out = value; }`).compile();
    using out = stream.empty(1, dtype);
    for (const value of values) {
      stream.launch(code.getKernel('k'), one, 0, value, out);
      const host = StridedMemoryView.from(await stream.download(out.buffer), { dtype });
      expect(host.get(0)).toEqual(value);
    }
  });

  test('numbers become 64-bit integers and halves as the GPU itself would have them', async () => {
    const code = await new Program(`#include <cuda_fp16.h>
      #include <cuda_bf16.h>
      __global__ void k(int* wrong, double d, __half h, __nv_bfloat16 b, long long i) {
        *wrong += __half_as_ushort(h) != __half_as_ushort(__double2half(d));
        *wrong += __bfloat16_as_ushort(b) != __bfloat16_as_ushort(__double2bfloat16(d));
        *wrong += i != (long long)(d * 1e11);
      }`).compile();
    const wrong = stream.zeros(1, 'int32');
    for (let i = 1; i < 4000; i++) {
      const d = Math.sin(i) * 2 ** ((i % 42) - 26);
      stream.launch(code.getKernel('k'), one, wrong, d, d, d, Math.trunc(d * 1e11));
    }
    expect(await stream.download(wrong)).toEqual(Int32Array.of(0));
  });

  test('structs go by value and by pointer, over-aligned ones too', async () => {
    const code = await new Program(`
      struct alignas(128) Job { char tag; const float* data; short picks[3]; double scale; };
      __global__ void k(Job job, char offset, const Job* other, double* out) {
        *out = job.tag + offset + job.scale * job.data[job.picks[2]] + other[1].scale;
      }`).compile();
    const Job = struct(
      {
        tag: 'int8',
        data: pointer('float32', { const: true }),
        picks: array('int16', 3),
        scale: 'float64',
      },
      { align: 128 },
    );
    const data = await stream.upload(Float32Array.of(1, 2, 4));
    const job = { tag: 7, data: data.address, picks: [0, 0, 2], scale: 0.5 };
    const jobs = StridedMemoryView.from(new Uint8Array(256), { dtype: Job });
    jobs.set({ ...job, scale: 100 }, 1);
    const [others, out] = [await stream.upload(jobs), stream.empty(1, 'float64')];

    const typed = code.getKernel('k', [Job, 'int8', pointer(Job, { const: true }), 'float64*']);
    stream.launch(typed, one, job, 10, others, out);
    expect(await stream.download(out)).toEqual(Float64Array.of(119));
    stream.launch(code.getKernel('k'), one, jobs.slice(1), 10, others, out);
    expect(await stream.download(out)).toEqual(Float64Array.of(517));
    expect((await stream.download(others)).get(1)).toEqual({ ...job, scale: 100 });
  });

  test('a long list keeps its gaps, and the place of an over-aligned struct', async () => {
    const groups = Array.from({ length: 12 }, (_, i) => i);
    const parameters = groups.map((i) => `char a${i}, double b${i}, short c${i}`);
    const code = await new Program(`struct alignas(128) Wide { double value; };
      __global__ void k(char first, Wide wide, ${parameters.join()}, double* out, char last) {
        ${groups.map((i) => `out[${i}] = a${i} + b${i} * c${i};`).join('')}
        out[12] = first + wide.value * last;
      }`).compile();
    const dtype = struct({ value: 'float64' }, { align: 128 });
    const wide = StridedMemoryView.from(new Uint8Array(128), { dtype });
    wide.set({ value: 0.25 }, 0);
    using out = stream.empty(13, 'float64');
    const args = groups.flatMap((i) => [i, i + 0.5, -3]);
    stream.launch(code.getKernel('k'), one, 1, wide, ...args, out, 10);
    expect([...(await stream.download(out))]).toEqual([...groups.map((i) => -2 * i - 1.5), 3.5]);
  });

  test('a loop of temporary arrays, which share blocks, computes each round by itself', async () => {
    const kernel = (await new Program(saxpy).compile()).getKernel('saxpy');
    using other = Device.get().createStream();
    using x = await stream.upload(Float32Array.of(1, 2));
    const rounds = Array.from({ length: 200 }, (_, i) => {
      using y = stream.zeros(2, 'float32');
      stream.launch(kernel, { grid: 1, block: 2 }, i, x, y, 2);
      if (i % 7 > 0) return stream.download(y);
      other.wait(stream);
      return other.download(y);
    });
    expect(await Promise.all(rounds)).toEqual(rounds.map((_, i) => Float32Array.of(i, 2 * i)));
  });

  test('512 arguments each reach their place', async () => {
    const indices = Array.from({ length: 512 }, (_, i) => i);
    const code =
      await new Program(`__global__ void k(int* out, ${indices.map((i) => `int a${i}`).join()}) {
      ${indices.map((i) => `out[${i}] = a${i};`).join('')} }`).compile();
    const out = stream.empty(512, 'int32');
    stream.launch(code.getKernel('k'), one, out, ...indices.map((i) => i * i));
    expect([...(await stream.download(out))]).toEqual(indices.map((i) => i * i));
  });

  test('grid and block arrive on three axes, and a grid of 0 does nothing', async () => {
    const code = await new Program(`__global__ void k(uint3* out, int* threads) {
      out[0] = gridDim; out[1] = blockDim; atomicAdd(threads, 1); }`).compile();
    const [out, threads] = [stream.zeros(2, 'uint32x3'), stream.zeros(1, 'int32')];
    stream.launch(code.getKernel('k'), { grid: [2, 3, 4], block: [5, 6, 7] }, out, threads);
    stream.launch(code.getKernel('k'), { grid: [9, 0], block: 1 }, out, threads);
    const shapes = await stream.download(out);
    expect([shapes.get(0), shapes.get(1)].flat()).toEqual([2, 3, 4, 5, 6, 7]);
    expect(await stream.download(threads)).toEqual(Int32Array.of(5040));
  });

  test('templates, overloads and file-local kernels are each the right one', async () => {
    const code = await new Program(`
      namespace ns { template <class T> __global__ void size(int* out) { *out = sizeof(T); } }
      __global__ void over(int* out, int) { *out = 10; }
      __global__ void over(int* out, float) { *out = 20; }
      static __global__ void local(int* out) { *out = 30; }
      namespace { __global__ void hidden(int* out) { *out = 40; } }
    `).compile('cubin', { nameExpressions: ['ns::size<short>', 'ns::size<size_t>'] });
    const out = stream.empty(1, 'int32');
    const run = (name, ...rest) => {
      stream.launch(code.getKernel(name), one, out, ...rest);
      return stream.downloadSync(out)[0];
    };
    expect([run('ns::size<short>'), run('ns::size<size_t>')]).toEqual([2, 8]);
    expect([run('over(int*, int)', 0), run('over(int*, float)', 0)]).toEqual([10, 20]);
    expect([run('local'), run('hidden')]).toEqual([30, 40]);
  });

  test("shared memory can go up to the device's limit, and the error names it", async () => {
    const code = await new Program(`__global__ void k(int* out, int last) {
      extern __shared__ volatile int cells[]; cells[last] = last; *out = cells[last]; }`).compile();
    const most = Device.get().properties.maxSharedMemoryPerBlockOptin;
    const out = stream.empty(1, 'int32');
    const launch = (sharedMemory) =>
      stream.launch(code.getKernel('k'), { ...one, sharedMemory }, out, sharedMemory / 4 - 1);
    launch(most);
    expect(await stream.download(out)).toEqual(Int32Array.of(most / 4 - 1));
    expect(launch.bind(null, most + 4)).toThrow(`at most ${most}`);
  });

  test("a block beyond the kernel's bounds names them", async () => {
    const code = await new Program('__global__ void __launch_bounds__(64) k() {}').compile();
    expect(() => stream.launch(code.getKernel('k'), { grid: 1, block: 65 })).toThrow('at most 64');
  });

  test('code for another architecture says so, and the device goes on working', async () => {
    const arch = Device.get().arch.startsWith('sm_7') ? 'sm_80' : 'sm_75';
    const code = await new Program('__global__ void k() {}', { arch }).compile();
    const error = thrownBy(() => stream.launch(code.getKernel('k'), one));
    expect(error.code).toBe('CUDA_ERROR_NO_BINARY_FOR_GPU');
    expect(error.message).toContain(Device.get().arch);
    const good = await new Program(saxpy).compile();
    expect(await runSaxpy(good.getKernel('saxpy'))).toEqual([12, 24, 36]);
  });
});
