// What a compile does to save time must not show in its result.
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
    // Nothing in the text warns of this name, so the first run fails.
    '__global__ void k(int* p) { *p = MINOR_VERSION; }',
  ])('hides nothing from %j', async (source) => {
    const program = new Program(source, { arch });
    const code = await program.compile('ptx');
    expect(code.text).toBe(plainly(program));
    expect([String(code.getKernel('k')), code.log]).toEqual(['k(int32*)', '']);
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
