// What a compile does to save time must not show in its result.
import { setImmediate } from 'node:timers/promises';
import { nvrtcCompileProgram, nvrtcCreateProgram, nvrtcGetPTX } from '@cuda-ts/bindings/nvrtc';
import { Program } from '@cuda-ts/core';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { rejectionOf, sameBytes } from '../../../../test/support.js';

const arch = 'sm_90';

/** The flags of each run of NVRTC that does not block. */
function watchRuns() {
  const spy = vi.spyOn(nvrtcCompileProgram, 'async');
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.map(([, flags]) => flags);
}

function plainly(program) {
  const handle = nvrtcCreateProgram(program.source, program.name, [], []);
  nvrtcCompileProgram(handle, program.flags('ptx'));
  return nvrtcGetPTX(handle);
}

describe("NVRTC's smaller header", () => {
  const halves = `#include <cuda_bf16.h>
    #include <cuda_ts/checks.h>
    __device__ int count;
    __global__ void k(__half* x, __nv_bfloat16* y, cuda_ts::checks checks) {
      if (atomicAdd(&count, 1) > 9) checks.fail("ERR_OUT_OF_BOUNDS");
      *y = sinf(*x);
      printf("%d", count);
    }`;

  test.each([{}, { lineinfo: true }, { useFastMath: true }])(
    'gives the same code with %j',
    async (options) => {
      const [program, runs] = [new Program(halves, { arch, ...options }), watchRuns()];
      const plain = await new Program(halves, {
        arch,
        ...options,
        minimal: false,
      }).compile();
      expect(sameBytes((await program.compile()).bytes, plain.bytes)).toBe(true);
      expect(runs().map((flags) => flags.includes('--minimal'))).toEqual([false, true]);
    },
  );

  test.each([
    '#ifdef cudaStreamNonBlocking\n__global__ void k(int* p) { *p = 1; }\n#endif',
    '#ifdef CUDA_IPC_HANDLE_SIZE\n__global__ void k(int* p) { *p = 1; }\n#endif',
    '#ifndef __CUDACC_RTC_MINIMAL__\n__global__ void k(int* p) { *p = 1; }\n#endif',
    '__global__ void k(int* p) { *p = tex1Dfetch<int>(*p, 0); }',
    '__global__ void k(int* p) { *p = MINOR_VERSION; }',
    // Nothing in the text warns of this name, so the first run fails.
    '__global__ void k(int* p) { *p = sizeof(__nv_itex_trait<int>); }',
  ])('hides nothing from %j', async (source) => {
    const program = new Program(source, { arch });
    const code = await program.compile('ptx');
    expect(code.text).toBe(plainly(program));
    expect([String(code.getKernel('k')), code.log]).toEqual(['k(int32*)', '']);
  });

  test.each(['MAJOR_VERSION', 'PATCH_LEVEL', 'libraryPropertyType'])(
    'does not let a source declare %s, which other options would refuse',
    async (name) => {
      const source = `constexpr int ${name} = 1;\n__global__ void k(int* p) { *p = ${name}; }`;
      const error = await rejectionOf(new Program(source, { arch }).compile());
      expect(error.diagnostics[0]).toMatchObject({ severity: 'error', line: 1 });
    },
  );

  test('is not used with the headers that a name expression brings in', async () => {
    const runs = watchRuns();
    const program = new Program('template <class T> __global__ void k(T* p) {}', { arch });
    await program.compile('ptx', { nameExpressions: ['k<std::uint32_t>'] });
    const withHeaders = runs().filter((flags) => flags[1].startsWith('--pre-include='));
    expect(withHeaders.at(-1)).not.toContain('--minimal');
  });

  test('is also used to read the structs, as a macro may clash with the larger one', async () => {
    const source = 'struct P { float row[pitch]; };\n__global__ void k(P p) {}';
    const program = new Program(source, { arch, defineMacro: { pitch: '4' } });
    for (const code of [await program.compile(), program.compileSync()])
      expect([code.getType('P').itemSize, code.log]).toEqual([16, '']);
  });
});

describe('the second compile, when it starts beside the first,', () => {
  const start = 'struct P { float x; double y; };\n__global__ void k(P p) {}\n';

  test.each([
    ['every guess is right', ''],
    ['a guessed kernel is not compiled', '#if 0\n__global__ void other(P* p) {}\n#endif'],
    ['a kernel is missed', '#define MAKE(name) __global__ void name(P* p) {}\nMAKE(other)'],
  ])('gives what a blocking compile does if %s', async (_, rest) => {
    const program = new Program(start + rest, { arch });
    const code = await program.compile();
    expect(code.serialize()).toEqual(program.compileSync().serialize());
    expect(code.getType('P').itemSize).toBe(16);
  });

  test('is not repeated', async () => {
    const runs = watchRuns();
    await new Program(start, { arch }).compile();
    expect(runs()).toHaveLength(2);
  });

  test.each([
    ['the source has a mistake', '__global__ void other() { missing(); }'],
    ['a guess is wrong', '#if 0\n__global__ void other(P* p) {}\n#endif'],
  ])('is not tried again if %s', async (_, rest) => {
    // The early compile fails, but only once the next one has started.
    const compile = nvrtcCompileProgram.async.bind(undefined);
    const runs = watchRuns();
    let release;
    const released = new Promise((resolve) => (release = resolve));
    nvrtcCompileProgram.async.mockImplementation(async (handle, flags) => {
      const count = runs().length;
      if (count === 2) await released;
      const compiling = compile(handle, flags);
      if (count !== 3) return compiling;
      release();
      await Promise.allSettled([compiling, nvrtcCompileProgram.async.mock.results[1].value]);
      await setImmediate();
      return compiling;
    });
    await Promise.allSettled([new Program(start + rest, { arch }).compile()]);
    expect(runs()).toHaveLength(3);
  });

  test('is not started early for a source with large headers', async () => {
    const runs = watchRuns();
    const source = `#include <cuda/std/cstdint>\n${start}__global__ void other() { missing(); }`;
    await rejectionOf(new Program(source, { arch }).compile());
    expect(runs().map((flags) => flags.includes('--device-debug'))).toEqual([false, false]);
  });

  test("leaves a mistake to the first one's error", async () => {
    const error = await rejectionOf(
      new Program(`${start}int missing(`, { arch, backend: 'nvrtc' }).compile(),
    );
    expect(error.diagnostics[0]).toMatchObject({ file: 'program.cu', line: 3 });
  });

  test('ends with an abort', async () => {
    // This loads NVRTC, so that the next compile starts at once.
    await new Program(start, { arch }).compile();
    const [controller, runs] = [new AbortController(), watchRuns()];
    const compiling = new Program(start, { arch }).compile('cubin', { signal: controller.signal });
    await Promise.resolve();
    expect(runs()).toHaveLength(2);
    controller.abort();
    expect(await rejectionOf(compiling)).toBe(controller.signal.reason);
  });
});
