import * as cu from '@cuda-ts/bindings/driver';
import { Device, Kernel, Linker, ObjectCode, Program, struct } from '@cuda-ts/core';
import { beforeAll, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { thrownBy } from '../../../../test/support.js';
import { one } from './kernels.js';

const source = `
  __constant__ float weights[4];
  __global__ void __launch_bounds__(128) bounded(char c, double d, short s, float* out) {
    __shared__ float tile[1000];
    volatile float stack[1024];
    for (int i = 0; i < 1024; ++i) stack[i] = i;
    tile[threadIdx.x] = c + d + s + weights[0];
    __syncthreads();
    *out = tile[127 - threadIdx.x] + stack[s];
  }
  // Notes the most blocks that were on one multiprocessor at once.
  __global__ void crowd(int* present, int* most) {
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    if (threadIdx.x == 0) atomicMax(most, atomicAdd(present + id, 1) + 1);
    for (int i = 0; i < 4; ++i) __nanosleep(500000);
    __syncthreads();
    if (threadIdx.x == 0) atomicSub(present + id, 1);
  }
  namespace ns { __global__ void scale(float* x, float by) { *x *= by; } }
  #if __CUDA_ARCH__ >= 900
  __global__ void __cluster_dims__(2, 2, 1) fours() {}
  #endif`;

const variables = `
  struct Pair { int a; float b; };
  __device__ int counter = 7;
  __constant__ float weights[2][2];
  __managed__ int total = 100;
  static __device__ short hidden = 3;
  namespace ns { __device__ Pair pair = {1, 2.5f}; namespace { __device__ int inner = 11; } }
  template <class T, int N> __device__ T table[N] = {N};
  __global__ void use() {
    total += counter++ * weights[1][0] + hidden++ + ns::inner++ + ns::pair.a++ + table<float, 3>[0]++;
  }`;

describeOnGpu('what the driver knows of code', () => {
  let device, code, stream;

  beforeAll(async () => {
    device = Device.get();
    code = await new Program(source).compile();
    stream = device.createStream();
  });

  test("a kernel's attributes are those of its source", () => {
    const attributes = device.attributes(code.getKernel('bounded'));
    const arch = Number(device.arch.slice(3));
    expect(attributes).toMatchObject({
      maxThreadsPerBlock: 128,
      staticSharedMemory: 4000,
      maxDynamicSharedMemory: 48 * 1024 - 4000,
      constantMemory: 16,
      localMemory: 4096,
      ptxVersion: arch,
      binaryVersion: arch,
      cacheModeCa: false,
      preferredSharedMemoryCarveout: undefined,
      clusterSizeMustBeSet: false,
      requiredCluster: undefined,
      nonPortableClusterSizeAllowed: false,
      clusterSchedulingPolicy: 'default',
    });
    expect(attributes.registers).toBeGreaterThan(4);
    expect(attributes.parameters.map(Object.values).join(' ')).toBe('0,1 8,8 16,2 24,8');
  });

  function mostAtOnce(config) {
    using present = stream.zeros(1024, 'int32');
    using most = stream.zeros(1, 'int32');
    const grid = 40 * device.properties.multiprocessorCount;
    stream.launch(code.getKernel('crowd'), { grid, ...config }, present, most);
    return stream.downloadSync(most)[0];
  }

  test('occupancy foretells how many blocks share a multiprocessor', () => {
    const kernel = code.getKernel('crowd');
    const before = device.attributes(kernel);
    const occupancy = device.occupancy(kernel);
    const configs = [{ block: 512 }, { block: [64, 1], sharedMemory: 60_000 }];
    const foretold = configs.map((each) => occupancy.maxActiveBlocksPerMultiprocessor(each));
    expect(device.attributes(kernel)).toEqual(before);
    expect(configs.map(mostAtOnce)).toEqual(foretold);
    expect(occupancy.maxActiveBlocksPerMultiprocessor({ block: 1, sharedMemory: 2 ** 40 })).toBe(0);

    const room = occupancy.availableSharedMemory({ block: 64, blocksPerMultiprocessor: 3 });
    expect([room, room + 1].map((sharedMemory) => mostAtOnce({ block: 64, sharedMemory }))).toEqual(
      [3, 2],
    );
  });

  test('the suggested block has the most threads running, for fixed or computed shared memory', () => {
    const occupancy = device.occupancy(code.getKernel('crowd'));
    const { multiprocessorCount } = device.properties;
    const cases = [0, 70_000, (block) => 300 * block, (block) => (block === 96 ? 0 : 2 ** 40)];
    for (const sharedMemory of cases) {
      const blocksOf = (block) =>
        occupancy.maxActiveBlocksPerMultiprocessor({
          block,
          sharedMemory: typeof sharedMemory === 'number' ? sharedMemory : sharedMemory(block),
        });
      const sizes = Array.from({ length: 32 }, (_, i) => 32 * (i + 1));
      const { block, minGrid } = occupancy.maxPotentialBlockSize({ sharedMemory });
      expect(block * blocksOf(block)).toBe(Math.max(...sizes.map((each) => each * blocksOf(each))));
      expect(minGrid).toBe(blocksOf(block) * multiprocessorCount);
    }
    expect(occupancy.maxPotentialBlockSize({ maxBlock: 100 }).block).toBeLessThanOrEqual(100);
    expect(() => occupancy.maxPotentialBlockSize({ sharedMemory: 2 ** 20 })).toThrow(RangeError);
  });

  test('clusters are counted, for the device and for a share of it', ({ skip }) => {
    if (!device.properties.clusterLaunch) skip();
    const occupancy = device.occupancy(code.getKernel('crowd'));
    const alone = { block: 256, sharedMemory: device.properties.maxSharedMemoryPerBlockOptin };
    expect(occupancy.maxPotentialClusterSize(alone)).toBe(8);
    expect(occupancy.maxPotentialClusterSize({ ...alone, nonPortable: true })).toBe(16);
    const { multiprocessorCount } = device.properties;
    expect(occupancy.maxActiveClusters({ ...alone, cluster: 2 })).toBe(multiprocessorCount / 2);
    expect(occupancy.maxActiveClusters({ ...alone, cluster: 16 })).toBeGreaterThan(0);
    expect(occupancy.maxActiveClusters({ ...alone, cluster: 64 })).toBe(0);

    const multiprocessors = device.multiprocessors.split({ count: 16 }).groups;
    using green = device.createGreenContextSync({ multiprocessors });
    using share = green.createStream();
    expect(occupancy.maxActiveClusters({ ...alone, cluster: 2, stream: share })).toBe(8);

    const fours = code.getKernel('fours');
    expect(device.attributes(fours).requiredCluster).toEqual([2, 2, 1]);
    expect(device.occupancy(fours).maxPotentialClusterSize(alone)).toBe(4);
    expect(device.occupancy(fours).maxActiveClusters(alone)).toBe(
      occupancy.maxActiveClusters({ ...alone, cluster: 4 }),
    );
  });

  test('a kernel goes to the bindings and comes from them', async () => {
    const { symbol } = code.getKernel('ns::scale');
    const library = cu.cuLibraryLoadData(code.bytes, [], [], [], []);
    const handle = cu.cuLibraryGetKernel(library, symbol);
    const borrowed = Kernel.fromHandle(handle, { signature: ['float32*', 'float32'] });
    using x = await stream.upload(Float32Array.of(3));
    stream.launch(borrowed, one, x, 2);
    expect([borrowed.name, borrowed.getHandle(device)]).toEqual(['ns::scale', handle]);
    expect(device.attributes(Kernel.fromHandle(handle)).parameters).toHaveLength(2);
    const wrong = Kernel.fromHandle(handle, { signature: ['float32*', 'float64'] });
    expect(thrownBy(() => stream.launch(wrong, one, x, 2)).code).toBe('ERR_SIGNATURE_MISMATCH');

    const args = [BigUint64Array.of(stream.use(x)), Float32Array.of(7)];
    const own = code.getKernel('ns::scale');
    device.setCurrent();
    cu.cuLaunchKernel(own.getFunction(device), 1, 1, 1, 1, 1, 1, 0, stream.handle, args, null);
    expect(await stream.download(x)).toEqual(Float32Array.of(42));
    expect(cu.cuKernelGetName(own.getHandle(device))).toBe(symbol);
    cu.cuLibraryUnload(library);
  });

  const builds = {
    cubin: () => new Program(variables).compileSync(),
    ptx: () => new Program(variables).compileSync('ptx'),
    fatbin: () => new Program(variables).compileSync('fatbin'),
    'foreign cubin': () => ObjectCode.from(new Program(variables).compileSync().bytes),
    link: () =>
      new Linker([
        new Program(variables, { relocatableDeviceCode: true }).compileSync(),
      ]).linkSync(),
  };

  test.each(Object.keys(builds))('the variables of a %s are read and written', async (form) => {
    using built = builds[form]();
    const get = (name, dtype, shape) => built.getGlobal(name, { dtype, shape });
    const read = async (...args) => [...(await stream.download(get(...args)))];
    using weights = get('weights', 'float32', [2, 2]);
    await stream.upload(Float32Array.of(1, 2, 3, 4), { into: weights });
    stream.launch(built.getKernel('use'), one);
    expect(await read('counter', 'int32')).toEqual([8]);
    expect(await read('hidden', 'int16')).toEqual([4]);
    expect(await read('ns::inner', 'int32')).toEqual([12]);
    expect(await read('&table<float,3>', 'float32')).toEqual([4, 0, 0]);
    expect(await read('weights', 'float32')).toEqual([1, 2, 3, 4]);
    const pair = get('ns::pair', struct({ a: 'int32', b: 'float32' }), []);
    expect((await stream.download(pair)).get()).toEqual({ a: 2, b: 2.5 });
    using total = get('total', 'int32');
    expect(total.get(0)).toBe(100 + 7 * 3 + 3 + 11 + 1 + 3);

    total.set(0, 0);
    stream.fill(weights, 0);
    stream.launch(built.getKernel('use'), one);
    await stream.done();
    expect(total.get(0)).toBe(4 + 12 + 2 + 4);
  });

  test('a view keeps its code loaded, and is an argument like any other', async () => {
    const built = builds.cubin();
    using table = built.getGlobal('table<float, 3>', { device, dtype: 'float32' });
    built.close();
    await device.done();
    stream.launch(code.getKernel('ns::scale'), one, table, 5);
    expect(await stream.download(table)).toEqual(Float32Array.of(15, 0, 0));
  });
});
