import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { cuModuleGetFunction } from '@cuda-ts/bindings/driver';
import { Device, Linker, LinkError, ObjectCode, Program } from '@cuda-ts/core';
import { findBinary, selectToolkit } from '@cuda-ts/pathfinder';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import {
  folderWith,
  printed,
  rejectionOf,
  root,
  runNode,
  thrownBy,
} from '../../../../test/support.js';
import { rows } from '../../dist/compiler/options/table.js';
import {
  callee,
  caller,
  hostFiles,
  hungry,
  irCalling,
  parentAndChild,
  runCommand,
} from '../sources.js';
import { one } from './kernels.js';

const relocatable = (source, target, options = {}) =>
  new Program(source, { relocatableDeviceCode: true, ...options }).compileSync(target);

describeOnGpu('compiled code', () => {
  let device, stream;
  beforeAll(() => {
    device = Device.get();
    stream = device.createStream();
  });

  /** Runs a kernel on one array, and gives the array afterwards. */
  async function run(code, values, name = 'k', ...args) {
    const array = await stream.upload(values);
    stream.launch(code.getKernel(name), one, array, ...args);
    return [...(await stream.download(array))];
  }

  describe('of a subnormal', () => {
    const source = 'extern "C" __global__ void k(float* p) { p[0] *= p[1]; }';
    const subnormal = 2 ** -140;
    const doubled = async (code) => (await run(code, Float32Array.of(subnormal, 2)))[0];
    const viaLto = (atCompile, atLink) =>
      new Linker([new Program(source, atCompile).compileSync('ltoir')], atLink).link();

    test('is kept by default', async () => {
      expect(await doubled(await new Program(source).compile())).toBe(2 * subnormal);
      expect(await doubled(await viaLto({}, {}))).toBe(2 * subnormal);
      expect(await doubled(await viaLto({}, { ftz: false }))).toBe(2 * subnormal);
    });

    test('is flushed by ftz at the compile, at the link, or carried between them', async () => {
      expect(await doubled(await new Program(source, { ftz: true }).compile())).toBe(0);
      expect(await doubled(await viaLto({}, { ftz: true }))).toBe(0);
      expect(await doubled(await viaLto({ ftz: true }, {}))).toBe(0);
    });
  });

  test.each(['cubin', 'ptx', 'fatbin'])(
    'from NVVM IR with libdevice runs as %s',
    async (target) => {
      const program = new Program(irCalling('__nv_sinf'), { language: 'nvvm', useLibdevice: true });
      const [sine] = await run(await program.compile(target), Float32Array.of(0.5));
      expect(sine).toBeCloseTo(Math.sin(0.5), 6);
    },
  );

  test.each(['nvJitLink', 'driver'])('from PTX runs, assembled by %s', async (backend) => {
    const { text } = await new Program(callee + caller, { arch: 'sm_75' }).compile('ptx');
    const code = await new Program(text, { language: 'ptx', backend }).compile();
    expect(await run(code, Int32Array.of(0))).toEqual([3333]);
  });

  test("in a fatbin runs as this GPU's cubin, or else from its PTX, or says what it has", async () => {
    const source = '__global__ void k(int* p) { *p = __CUDA_ARCH__; }';
    const archOf = async (...arch) =>
      (await run(await new Program(source, { arch }).compile('fatbin'), Int32Array.of(0)))[0];
    const other = device.arch.startsWith('sm_8') ? 'sm_90' : 'sm_80';
    expect(await archOf(other, device.arch, 'compute_75')).toBe(10 * device.arch.slice(3));
    expect(await archOf(other, 'compute_75')).toBe(750);
    expect((await rejectionOf(archOf(other))).message).toContain(
      `(${other}): this one is ${device.arch}`,
    );
  });

  test.each(['cubin', 'fatbin', 'ltoir'])(
    'launches a kernel from a kernel, as %s',
    async (target) => {
      const unit = await new Program(parentAndChild).compile(target);
      const code = target === 'ltoir' ? await new Linker([unit]).link() : unit;
      expect(await run(code, new Int32Array(4), 'parent', 10)).toEqual([10, 11, 12, 13]);
    },
  );

  test("computes with CUB, halves and the C library's headers", async () => {
    const code = await new Program(`#include <cmath>
      #include <cfloat>
      #include <stdint.h>
      __device__ float constants[] = {INFINITY, NAN, FLT_MAX, M_PI};
      #include <cuda_fp16.h>
      #include <cub/block/block_reduce.cuh>
      __global__ void k(float* p) {
        float sum = cub::BlockReduce<float, 32>().Sum(__half2float(__int2half_rn(int32_t(threadIdx.x))));
        if (threadIdx.x == 0) p[4] = std::sqrt(sum + 129);
        if (threadIdx.x < 4) p[threadIdx.x] = constants[threadIdx.x];
      }`).compile();
    const out = stream.zeros(5, 'float32');
    stream.launch(code.getKernel('k'), { grid: 1, block: 32 }, out);
    const largest = (2 - 2 ** -23) * 2 ** 127;
    expect([...(await stream.download(out))]).toEqual([
      Infinity,
      NaN,
      largest,
      Math.fround(Math.PI),
      25,
    ]);
  });

  test('from the cache, or with a precompiled header, runs', async () => {
    const cache = new Map();
    const source = (n) => `#include <stdint.h>\n__global__ void k(int32_t* p) { *p = ${n}; }`;
    const results = [];
    for (const n of [1, 2, 1]) {
      const code = await new Program(source(n), { pch: true }).compile('cubin', { cache });
      results.push(...(await run(code, Int32Array.of(0))));
    }
    expect([results, cache.size]).toEqual([[1, 2, 1], 2]);
  });

  test('gives its module to the bindings', async () => {
    const code = await new Program('extern "C" __global__ void k() {}').compile();
    device.setCurrent();
    expect(cuModuleGetFunction(code.getModule(device), 'k')).toBeGreaterThan(0n);
  });

  test('that the driver cannot assemble says why, and what is too new names both versions', async () => {
    const { text } = await new Program(callee + caller).compile('ptx');
    const load = (ptx) => rejectionOf(ObjectCode.from(Buffer.from(ptx)).load(device));
    expect((await load(text.replace('ret;', 'wrong;'))).message).toMatch(/line \d+.*wrong/);
    expect((await load(text.replace(/\.version .*/, '.version 9.9'))).message).toMatch(
      /PTX 9\.9, from CUDA 13\.9, and the driver is for CUDA 1[23]\.\d/,
    );
  });

  describe.each(['nvJitLink', 'driver'])('linked by %s', (backend) => {
    const link = (inputs, options = {}) => new Linker(inputs, { backend, ...options }).link();

    test.each(['ptx', 'cubin', 'fatbin', 'object', 'library'])('with a %s runs', async (type) => {
      const isHost = type === 'object' || type === 'library';
      const own = relocatable(callee, isHost ? 'fatbin' : type);
      const input = isHost ? ObjectCode.from(hostFiles(own.bytes)[type]) : own;
      const code = await link([relocatable(caller, 'cubin'), input]);
      expect(await run(code, Int32Array.of(0))).toEqual([3333]);
    });

    test('with the device runtime runs', async () => {
      const code = await link([relocatable(parentAndChild, 'ptx')]);
      expect(await run(code, new Int32Array(4), 'parent', 5)).toEqual([5, 6, 7, 8]);
    });

    test('names what is undefined, defined twice or too new', async () => {
      const { text } = relocatable(callee, 'ptx');
      const newer = ObjectCode.from(Buffer.from(text.replace(/\.version .*/, '.version 9.9')));
      const failures = [
        [[relocatable(caller, 'ptx')], 'triple'],
        [
          [relocatable('extern __device__ int g; __global__ void k(int* p) { *p = g; }', 'ptx')],
          "'g'",
        ],
        [
          [callee, callee, caller].map((source) => relocatable(source, 'ptx')),
          'triple is defined in two inputs',
        ],
        [[newer], 'PTX 9.9, from CUDA 13.9, which is too new'],
      ];
      for (const [inputs, words] of failures) {
        const error = await rejectionOf(link(inputs));
        expect(error).toBeInstanceOf(LinkError);
        expect(error.message).toContain(words);
      }
    });
  });

  describe("the driver's linker", () => {
    const samples = {
      name: ['given', /^given$/m],
      arch: ['sm_80', /sm_80/],
      backend: ['driver'],
      optimizationLevel: [0],
      maxRegisterCount: [32, /[Uu]sed 32 registers/],
      splitCompile: [2],
      debug: [true, /\.debug_line/],
      lineinfo: [true, /\.debug_line/],
      verbose: [true, /registers/],
      time: [true, /wall time [\d.]*[1-9]/],
      extraFlags: [['CU_JIT_MAX_REGISTERS=40'], /[Uu]sed 40 registers/],
    };
    const outcomeOf = (options) => {
      const input = relocatable(hungry, 'ptx', { arch: 'sm_75' });
      const code = new Linker([input], { backend: 'driver', ...options }).linkSync();
      return {
        bytes: code.bytes,
        text: [code.name, code.log, Buffer.from(code.bytes).toString('latin1')].join('\n'),
      };
    };

    test.each(rows.filter(([, row]) => row.driver))('takes %s', (name) => {
      const [value, shows = /^/] = samples[name];
      const base = { verbose: name !== 'verbose' };
      const [before, after] = [outcomeOf(base), outcomeOf({ ...base, [name]: value })];
      expect([shows.test(before.text), shows.test(after.text)], after.text.slice(0, 800)).toEqual([
        shows.source === '^',
        true,
      ]);
    });

    test('makes other code at level 0, and refuses what it has no use for', () => {
      expect(outcomeOf({ optimizationLevel: 0 }).bytes).not.toEqual(outcomeOf({}).bytes);
      expect(thrownBy(() => outcomeOf({ ptxasOptions: '-v' })).code).toBe('ERR_UNSUPPORTED_OPTION');
      expect(() => outcomeOf({ extraFlags: ['CU_JIT_INFO_LOG_BUFFER=8'] })).toThrow('must be like');
      const linker = new Linker([relocatable(callee, 'ltoir')], { backend: 'driver' });
      expect(() => linker.linkSync()).toThrow('does not take');
    });
  });

  test('from nvcc links and runs, as an object, an archive or a fatbin', async (context) => {
    context.skip(!selectToolkit().components.includes('binary:nvcc'), 'There is no nvcc');
    const cwd = folderWith({ 'callee.cu': callee, 'whole.cu': callee + caller });
    const nvcc = (...args) =>
      spawnSync(findBinary('nvcc').path, [`-arch=${device.arch}`, ...args], { cwd });
    nvcc('-dc', 'callee.cu', '-o', 'callee.o');
    nvcc('-lib', 'callee.o', '-o', 'callee.a');
    nvcc('-fatbin', '-Xfatbin=-compress-all', 'whole.cu', '-o', 'whole.fatbin');
    const read = (name) => ObjectCode.fromFile(join(cwd, name));
    const linked = ['callee.o', 'callee.a'].map((name) =>
      new Linker([relocatable(caller, 'cubin'), read(name)]).linkSync(),
    );
    for (const code of [...linked, read('whole.fatbin')]) {
      expect(await run(code, Int32Array.of(0))).toEqual([3333]);
    }
  });

  test('ahead of time runs, and PTX links, where there is only the driver', () => {
    const saxpy =
      '__global__ void saxpy(float a, const float* x, float* y, size_t n) { if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x]; }';
    const main = `import { readFileSync } from 'node:fs';
      import { Device, Linker, ObjectCode } from '@cuda-ts/core';
      import { findToolkits } from '@cuda-ts/pathfinder';
      import { saxpy } from './kernels.mjs';
      const stream = Device.get().createStream();
      const [x, y] = [await stream.upload(Float32Array.of(1, 2, 3)), await stream.upload(Float32Array.of(10, 20, 30))];
      stream.launch(saxpy, { grid: 1, block: 32 }, 2, x, y, 3);

      const linker = new Linker(['callee.ptx', 'caller.ptx'].map((name) => ObjectCode.fromFile(name)));
      const out = stream.zeros(1, 'int32');
      stream.launch((await linker.link()).getKernel('k'), { grid: 1, block: 1 }, out);
      const loaded = /libnvrtc|libnvJitLink|libnvfatbin/.test(readFileSync('/proc/self/maps', 'utf8'));
      console.log(findToolkits().length, loaded, linker.backend, ...(await stream.download(y)), ...(await stream.download(out)));`;
    const ptx = {
      'callee.ptx': relocatable(callee, 'ptx').bytes,
      'caller.ptx': relocatable(caller, 'ptx').bytes,
    };
    const cwd = folderWith({ 'kernels.cu': saxpy, 'main.mjs': main, ...ptx });
    symlinkSync(join(root, 'node_modules'), join(cwd, 'node_modules'));

    const { stdout } = runCommand(
      ['compile', 'kernels.cu', '--arch', `sm_75,${device.arch}`, '--out', 'kernels.mjs'],
      { cwd },
    );
    expect(stdout).toMatch(new RegExp(`^saxpy +${device.arch} +\\d+`, 'm'));
    const env = { CUDA_TS_TOOLKIT: folderWith(), CUDA_TS_MAJOR: '' };
    expect(runNode(['main.mjs'], { cwd, env })).toEqual(printed('0 false driver 12 24 36 3333'));
  });
});
