import * as cu from '@cuda-ts/bindings/driver';
import * as rt from '@cuda-ts/bindings/runtime';
import { beforeAll, expect, test, vi } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { pattern, thrownBy } from '../../../../test/support.js';
import { compileKernels, hostInts, pair } from './kernels.js';

const { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost } = rt.cudaMemcpyKind;
const dim = (x) => ({ x, y: 1, z: 1 });

describeOnGpu('the runtime', () => {
  let library, out;
  const kernel = (name) => rt.cudaLibraryGetKernel(library, name);

  function download(target, from = out) {
    rt.cudaMemcpy(target, from, target.byteLength, cudaMemcpyDeviceToHost);
    return [...target];
  }

  beforeAll(async () => {
    await rt.cudaInitDevice.async(0, 0, 0);
    rt.cudaSetDevice(0);
    library = rt.cudaLibraryLoadData(compileKernels('cubin').bytes, [], [], [], []);
    out = await rt.cudaMalloc.async(256);
  });

  test("describes the driver's device, and its own memory", () => {
    expect(rt.cudaGetDeviceProperties(0)).toMatchObject({
      name: cu.cuDeviceGetName(0),
      uuid: cu.cuDeviceGetUuid(0),
      totalGlobalMem: cu.cuDeviceTotalMem(0),
    });
    expect(rt.cudaPointerGetAttributes(out)).toEqual({
      type: 2,
      device: 0,
      devicePointer: out,
      hostPointer: 0n,
    });
    expect(rt.cudaIpcGetMemHandle(out)).toEqual(cu.cuIpcGetMemHandle(out));
  });

  test('launches with dim3 by value, checks the arguments, and leaves no last error', () => {
    rt.cudaLaunchKernel(kernel('fill'), dim(1), dim(3), [out, Int32Array.of(5)], 0, null);
    expect(download(new Int32Array(3))).toEqual([5, 6, 7]);
    rt.cudaLaunchKernelExC({ gridDim: dim(1), blockDim: dim(1) }, kernel('scale'), [
      out,
      Int8Array.of(2),
      pair(0.5, 8),
    ]);
    expect(download(new Float64Array(1))).toEqual([9]);
    expect(() => rt.cudaLaunchKernel(kernel('fill'), dim(1), dim(1), [out], 0, null)).toThrow(
      'args must have 2 elements',
    );
    expect(rt.cudaGetLastError()).toBe(rt.cudaError_t.cudaSuccess);
    expect(rt.cudaFuncGetAttributes(kernel('fill')).maxThreadsPerBlock).toBe(1024);
    expect(download(new Int32Array(1), rt.cudaLibraryGetGlobal(library, 'counter').dptr)).toEqual([
      41,
    ]);
  });

  test('a failure is thrown, explained and remembered', () => {
    expect(thrownBy(() => rt.cudaSetDevice(9999))).toMatchObject({
      code: 'cudaErrorInvalidDevice',
      library: 'runtime',
      message: expect.stringContaining('invalid device ordinal'),
    });
    expect([rt.cudaGetLastError(), rt.cudaGetLastError()]).toEqual([101, 0]);
  });

  test('pitched memory takes structs by value, and rows from a buffer', async () => {
    const extent = { width: 4, height: 2, depth: 1 };
    const pitched = rt.cudaMalloc3D(extent);
    rt.cudaMemset3D(pitched, 9, extent);
    rt.cudaMemcpy2D(
      pitched.ptr,
      pitched.pitch,
      Uint8Array.of(1, 2, 0, 3, 4),
      3,
      2,
      2,
      cudaMemcpyHostToDevice,
    );
    const rows = new Uint8Array(9);
    await rt.cudaMemcpy2D.async(rows, 5, pitched.ptr, pitched.pitch, 4, 2, cudaMemcpyDeviceToHost);
    expect([...rows]).toEqual([1, 2, 9, 9, 0, 3, 4, 9, 9]);
  });

  test('a texture is sampled', () => {
    const format = rt.cudaCreateChannelDesc(
      32,
      0,
      0,
      0,
      rt.cudaChannelFormatKind.cudaChannelFormatKindFloat,
    );
    const array = rt.cudaMallocArray(format, 2, 1, 0);
    expect(rt.cudaArrayGetInfo(array)).toEqual({
      desc: format,
      extent: { width: 2, height: 1, depth: 0 },
      flags: 0,
    });
    rt.cudaMemcpy2DToArray(array, 0, 0, Float32Array.of(10, 20), 8, 8, 1, cudaMemcpyHostToDevice);
    const texture = rt.cudaCreateTextureObject(
      { res: { array: { array } } },
      { addressMode: [1, 1, 1], filterMode: 1 },
      null,
    );
    rt.cudaLaunchKernel(
      kernel('sample'),
      dim(1),
      dim(1),
      [out, texture, Float32Array.of(1.25)],
      0,
      null,
    );
    expect(download(new Float32Array(1))).toEqual([17.5]);
  });

  test('a graph runs a kernel, a copy and a host function', async () => {
    const [graph, stream, pinned] = [
      rt.cudaGraphCreate(0),
      rt.cudaStreamCreate(),
      rt.cudaMallocHost(8),
    ];
    const parameters = {
      func: kernel('fill'),
      gridDim: dim(1),
      blockDim: dim(2),
      kernelParams: [out, Int32Array.of(70)],
    };
    const fill = rt.cudaGraphAddNode(graph, [], null, { type: 0, kernel: parameters }).pGraphNode;
    const copy = rt.cudaGraphAddMemcpyNode1D(graph, [fill], pinned, out, 8, cudaMemcpyDeviceToHost);
    const host = vi.fn(() => hostInts(pinned, 2));
    const last = rt.cudaGraphAddHostNode(graph, [copy], { fn: host });
    expect(rt.cudaGraphGetEdges(graph)).toMatchObject({ from: [fill, copy], to: [copy, last] });
    rt.cudaGraphLaunch(await rt.cudaGraphInstantiate.async(graph, 0), stream);
    rt.cudaLaunchHostFunc(stream, host);
    await rt.cudaStreamSynchronize.async(stream);
    expect(host.mock.results.map(({ value }) => value)).toEqual([
      [70, 71],
      [70, 71],
    ]);
  });

  test("a call on another thread is made in the caller's context", async () => {
    const context = cu.cuCtxCreate(null, 0, 0);
    const address = await rt.cudaMalloc.async(64);
    expect(cu.cuPointerGetAttribute(1, address)).toBe(context);
    await rt.cudaMemcpy.async(address, pattern(64), 64, cudaMemcpyHostToDevice);
    expect(download(new Uint8Array(64), address)).toEqual([...pattern(64)]);
    cu.cuCtxDestroy(context);
  });
});
