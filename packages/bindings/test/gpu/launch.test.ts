import { Program } from '@cuda-ts/core';
import { beforeAll, expect, test } from 'vitest';
import { thrownBy } from '../../../../test/support.js';
import { compileKernels, pair } from './kernels.js';
import { describeOnBothAddons, download } from './majors.js';

describeOnBothAddons('modules and launches', (cu) => {
  let module, out;
  const find = (name) => cu.cuModuleGetFunction(module, name);
  const launch = (kernel, threads, args) =>
    cu.cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, null, args, null);
  const isHopper = () => cu.cuDeviceComputeCapability(0).major >= 9;

  beforeAll(async () => {
    module = await cu.cuModuleLoadData.async(compileKernels('cubin').bytes);
    out = cu.cuMemAlloc(256);
  });

  test('arguments arrive, for a function and for a kernel', () => {
    const library = cu.cuLibraryLoadData(compileKernels('cubin').bytes, [], [], [], []);
    for (const [i, kernel] of [find('scale'), cu.cuLibraryGetKernel(library, 'scale')].entries()) {
      launch(kernel, 1, [out, Int8Array.of(3), pair(1.5, i)]);
      expect(download(cu, out, new Float64Array(1))).toEqual([4.5 + i]);
      expect(() => launch(kernel, 1, [out, Int8Array.of(3)])).toThrow('must have 3 elements');
      expect(() => launch(kernel, 1, [out, Int8Array.of(3), 1n])).toThrow('[2] must have 16 bytes');
    }
    for (const kernel of [find('nothing'), cu.cuLibraryGetKernel(library, 'nothing')]) {
      launch(kernel, 1, []);
      expect(() => launch(kernel, 1, [out])).toThrow('must have 0 elements');
    }
    const names = cu.cuLibraryEnumerateKernels(library).map((kernel) => cu.cuKernelGetName(kernel));
    expect(names).toEqual(expect.arrayContaining(['fill', 'scale', 'nothing']));
    expect(cu.cuModuleEnumerateFunctions(module)).toHaveLength(names.length);
  });

  test("checking a kernel's arguments again leaves the driver's log alone", () => {
    launch(find('fill'), 1, [out, Int32Array.of(1)]);
    const start = cu.cuLogsCurrent(0);
    launch(find('fill'), 1, [out, Int32Array.of(1)]);
    expect(cu.cuLogsDumpToMemory(start, 0).buffer).toBe('');
  });

  test('a launch takes attributes', ({ skip }) => {
    if (!isHopper()) skip();
    const attrs = [{ id: 4, value: { clusterDim: { x: 4, y: 1, z: 1 } } }];
    const config = {
      gridDimX: 8,
      gridDimY: 1,
      gridDimZ: 1,
      blockDimX: 1,
      blockDimY: 1,
      blockDimZ: 1,
      attrs,
    };
    cu.cuLaunchKernelEx(config, find('clusterSize'), [out], null);
    expect(download(cu, out, new Uint32Array(1))).toEqual([4]);
  });

  test('occupancy asks a JavaScript function', () => {
    const best = (bytes) =>
      cu.cuOccupancyMaxPotentialBlockSize(find('fill'), bytes, 0, 0).blockSize;
    expect(best(null)).toBeGreaterThan(64);
    expect(best((threads) => (threads === 64 ? 0 : 2 ** 20))).toBe(64);
  });

  test("the driver's compiler and linker fill their logs", async () => {
    const options = [5, 6, 2];
    const loading = [Buffer.alloc(999), 999, 0];
    thrownBy(() =>
      cu.cuModuleLoadDataEx('.version 8.0\n.target sm_75\nnonsense', options, loading),
    );
    expect(loading[0].toString('utf8', 0, loading[1])).toContain('nonsense');

    const ptx = (source) =>
      new Program(source, { relocatableDeviceCode: true }).compileSync('ptx').text;
    const caller = ptx('__device__ int f(); extern "C" __global__ void k(int* p) { *p = f(); }');
    const linking = [Buffer.alloc(999), 999, 0];
    const broken = cu.cuLinkCreate(options, linking);
    cu.cuLinkAddData(broken, 1, caller, 'caller', [], []);
    await expect(cu.cuLinkComplete.async(broken)).rejects.toThrow('cuLinkComplete failed');
    expect(linking[0].toString()).toContain('Undefined reference');
    cu.cuLinkDestroy(broken);

    const state = cu.cuLinkCreate([], []);
    for (const text of [caller, ptx('__device__ int f() { return 42; }')])
      cu.cuLinkAddData(state, 1, text, null, [], []);
    const cubin = cu.cuLinkComplete(state);
    cu.cuLinkDestroy(state);
    launch(cu.cuModuleGetFunction(cu.cuModuleLoadData(cubin), 'k'), 1, [out]);
    expect(download(cu, out, new Int32Array(1))).toEqual([42]);
  });

  test('a library may be told that its code is preserved, and logs whenever it compiles', () => {
    const library = cu.cuLibraryLoadData(compileKernels('ptx').text, [], [], [1], [1n]);
    launch(cu.cuLibraryGetKernel(library, 'fill'), 1, [out, Int32Array.of(8)]);
    expect(download(cu, out, new Int32Array(1))).toEqual([8]);
    cu.cuLibraryUnload(library);

    const log = Buffer.alloc(999);
    const broken = '.version 8.0\n.target sm_75\n.address_size 64\n.entry k() { nonsense; }';
    thrownBy(() => cu.cuLibraryGetModule(cu.cuLibraryLoadData(broken, [5, 6], [log, 999], [], [])));
    expect(log.toString()).toContain('nonsense');
  });

  test("the driver's linker can be used from other threads, again and again", async () => {
    const ptx = compileKernels('ptx').text;
    const link = async () => {
      const state = cu.cuLinkCreate([], []);
      await cu.cuLinkAddData.async(state, 1, ptx, null, [], []);
      const { length } = await cu.cuLinkComplete.async(state);
      cu.cuLinkDestroy(state);
      return length;
    };
    const lengths = await Promise.all(Array.from({ length: 12 }, link));
    for (let i = 0; i < 12; i++) lengths.push(await link());
    expect(new Set(lengths)).toEqual(new Set([expect.toSatisfy((length) => length > 1000)]));
  });

  test('a texture is sampled as it is described', () => {
    const hArray = cu.cuArrayCreate({ Width: 2, Height: 1, Format: 0x20, NumChannels: 1 });
    cu.cuMemcpyHtoA(hArray, 0, Float32Array.of(10, 20), 8);
    const resource = { resType: 0, res: { array: { hArray } }, flags: 0 };
    const description = { addressMode: [3, 3, 3], filterMode: 1 };
    const texture = cu.cuTexObjectCreate(
      resource,
      { ...description, borderColor: [7, 0, 0, 0] },
      null,
    );
    launch(find('sample'), 1, [out, texture, Float32Array.of(1)]);
    launch(find('sample'), 1, [out + 4n, texture, Float32Array.of(9)]);
    expect(download(cu, out, new Float32Array(2))).toEqual([15, 7]);
    expect(cu.cuTexObjectGetResourceDesc(texture)).toEqual(resource);
    expect(cu.cuTexObjectGetTextureDesc(texture)).toMatchObject(description);
  });

  test('a tensor map loads the tile that it describes', ({ skip }) => {
    if (!isHopper()) skip();
    const code = new Program(`
      struct alignas(64) Map { long long opaque[16]; };
      extern "C" __global__ void tile(const __grid_constant__ Map map, int* out) {
        __shared__ alignas(128) int tile[8];
        __shared__ alignas(8) long long barrier;
        unsigned to = __cvta_generic_to_shared(tile), at = __cvta_generic_to_shared(&barrier);
        asm volatile(R"({
          .reg .pred done;
          mbarrier.init.shared.b64 [%2], 1;
          fence.proxy.async;
          mbarrier.arrive.expect_tx.shared.b64 _, [%2], 32;
          cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {4, 1}], [%2];
          again: mbarrier.try_wait.parity.shared.b64 done, [%2], 0;
          @!done bra again;
        })" :: "r"(to), "l"(&map), "r"(at) : "memory");
        for (int i = 0; i < 8; ++i) out[i] = tile[i];
      }`).compileSync();
    const matrix = cu.cuMemAlloc(128);
    cu.cuMemcpyHtoD(
      matrix,
      Int32Array.from({ length: 32 }, (_, i) => i),
      128,
    );
    const elsewhere = cu.cuTensorMapEncodeTiled(3, out, [8, 4], [32], [4, 2], [1, 1], 0, 0, 0, 0);
    const map = cu.cuTensorMapReplaceAddress(elsewhere, matrix);
    launch(cu.cuModuleGetFunction(cu.cuModuleLoadData(code.bytes), 'tile'), 1, [map, out]);
    expect(download(cu, out, new Int32Array(8))).toEqual([12, 13, 14, 15, 20, 21, 22, 23]);
    expect(cu.cuTensorMapEncodeTiled(3, out, [8], [], [4], [1], 0, 0, 0, 0)).toHaveLength(128);
    expect(
      cu.cuTensorMapEncodeIm2col(
        3,
        out,
        [4, 4, 1],
        [16, 64],
        [0],
        [0],
        4,
        4,
        [1, 1, 1],
        0,
        0,
        0,
        0,
      ),
    ).toHaveLength(128);
  });

  test('callbacks run in order, and a blocking wait does not deadlock with them', async () => {
    const [stream, heard] = [cu.cuStreamCreate(0), []];
    cu.cuLaunchHostFunc(stream, () => heard.push('host'));
    cu.cuStreamAddCallback(stream, (...args) => heard.push(args), 0);
    cu.cuStreamSynchronize(stream);
    expect(heard).toEqual([]);
    await cu.cuStreamSynchronize.async(stream);
    expect(heard).toEqual(['host', [stream, 0]]);
  });
});
