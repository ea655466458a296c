// Scalars that the math libraries take by pointer, on the host or on the device.
import { writeHostMemory } from '@cuda-ts/bindings';
import { describe, expect, test } from 'vitest';
import { thrownBy } from '../../../../test/support.js';
import { called, entryPoint, major, peek, play, pokeWord } from '../recorder/library.js';

const [blas, lt, sparse, fft, solver] = ['cublas', 'cublaslt', 'cusparse', 'cufft', 'cusolver'].map(
  (name) => entryPoint(`${major}/${name}`),
);
const one = Float32Array.of(1);
const scale = (alpha) => blas.cublasScalEx(1n, 1, alpha, 0, 16n, 0, 1, 0);
const matmul = (alpha, beta) =>
  lt.cublasLtMatmul(1n, 7n, alpha, 1n, 1n, 1n, 1n, beta, 1n, 1n, 1n, 1n, null, null, 0, null);

function playMode(mode, scaleType = 0) {
  const getter = (_handle, out) => pokeWord(out, mode, 4);
  play({
    cublasGetPointerMode_v2: getter,
    cusparseGetPointerMode: getter,
    cublasLtMatmulDescGetAttribute(descriptor, attribute, out, size) {
      const keys = lt.cublasLtMatmulDescAttributes_t;
      const values = {
        [keys.CUBLASLT_MATMUL_DESC_POINTER_MODE]: mode,
        [keys.CUBLASLT_MATMUL_DESC_SCALE_TYPE]: scaleType,
      };
      expect([descriptor, size]).toEqual([7n, 4n]);
      pokeWord(out, values[Number(attribute)], 4);
    },
  });
}

describe('in device pointer mode', () => {
  test.each([
    ['cublasSscal: alpha', () => blas.cublasSscal(1n, 1, 2, 16n, 1)],
    ['cublasZscal: alpha', () => blas.cublasZscal(1n, 1, { re: 1, im: 2 }, 16n, 1)],
    ['cublasScalEx: alpha', () => scale(one)],
    ['cublasSnrm2: result', () => blas.cublasSnrm2(1n, 1, 16n, 1, null)],
    ['cublasSrotg: b', () => blas.cublasSrotg(1n, 16n, one, 16n, 16n)],
    ['cusparseSpMV: beta', () => sparse.cusparseSpMV(1n, 0, 16n, 1n, 1n, one, 1n, 0, 0, null)],
    ['cublasLtMatmul: beta', () => matmul(16n, one)],
  ])('%s is refused from the host', (name, call) => {
    playMode(1);
    expect(thrownBy(call)).toMatchObject({
      code: 'ERR_INVALID_ARG_TYPE',
      message: `${name} must be a device address, since the pointer mode is not the host's`,
    });
    expect(called.filter((symbol) => !symbol.includes('Get'))).toEqual([]);
  });

  test('so it is by .async', async () => {
    playMode(1);
    await expect(blas.cublasSscal.async(1n, 1, 2, 16n, 1)).rejects.toThrow(
      'must be a device address',
    );
  });

  test('an address is passed as it is, without asking for the mode, and nothing is returned', () => {
    let result;
    play({ cublasSnrm2_v2: (...words) => void (result = words.at(-1)) });
    expect(blas.cublasSnrm2(1n, 1, 16n, 1, 4096n)).toBeUndefined();
    expect([result, called]).toEqual([4096n, ['cublasSnrm2_v2']]);
  });

  test("cuBLASLt's beta may be on the host while its alpha is not", () => {
    playMode(lt.cublasLtPointerMode_t.CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    expect(() => matmul(one, one)).toThrow('alpha must be a device address');
    matmul(16n, one);
    expect(called.at(-1)).toBe('cublasLtMatmul');
  });
});

test('an untyped scalar is followed by zeros, and not by its neighbours', () => {
  let seen;
  play({ cublasScalEx: (_handle, _n, alpha) => void (seen = [...peek(alpha, 16)]) });
  scale(new Uint8Array(32).fill(9).subarray(3, 5));
  expect(seen).toEqual([9, 9, ...new Uint8Array(14)]);
});

describe("a float array of another precision than the call's is refused", () => {
  const { CUDA_R_16F, CUDA_R_32F, CUDA_R_64F, CUDA_C_64F } = blas.cudaDataType;
  const { CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F } = blas.cublasComputeType_t;
  const double = Float64Array.of(1);
  const gemm = (value, type) =>
    blas.cublasGemmEx(1n, 0, 0, 1, 1, 1, value, 16n, 0, 1, 16n, 0, 1, value, 16n, 0, 1, type, 0);
  const scaled = (value, type) => blas.cublasScalEx(1n, 1, value, type, 16n, 0, 1, 0);
  const norm = (value, type) => blas.cublasNrm2Ex(1n, 1, 16n, 0, 1, value, type, 0);
  const spmv = (value, type) => sparse.cusparseSpMV(1n, 0, value, 1n, 1n, value, 1n, type, 0, null);
  const ltMatmul = (value, type) => (playMode(0, type), matmul(value, value));

  test.each([
    ['cublasGemmEx', gemm, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F],
    ['cublasScalEx', scaled, CUDA_R_32F, CUDA_C_64F],
    ['cublasNrm2Ex', norm, CUDA_R_32F, CUDA_R_64F],
    ['cusparseSpMV', spmv, CUDA_R_32F, CUDA_R_64F],
    ['cublasLtMatmul', ltMatmul, CUDA_R_32F, CUDA_R_64F],
  ])('by %s', (name, call, float32, float64) => {
    expect(() => call(one, float64)).toThrow(/must hold float64 .*, but holds float32/);
    expect(() => call(double, float32)).toThrow(/must hold float32 .*, but holds float64/);
    expect(called).not.toContain(name);
    call(one, float32);
    call(double, float64);
    call(new Uint8Array(double.buffer), float64);
    expect(called.filter((symbol) => symbol === name)).toHaveLength(3);
  });

  test('for a half', () => {
    expect(() => scaled(one, CUDA_R_16F)).toThrow('alpha must hold float16');
    expect(() => blas.cublasHgemm(1n, 0, 0, 1, 1, 1, one, 16n, 1, 16n, 1, one, 16n, 1)).toThrow(
      'alpha must hold 2 bytes, but holds 4',
    );
  });
});

test('a result that is wider than its typed array stays inside it', async () => {
  play({ cublasNrm2Ex: (...words) => writeHostMemory(words[5], new Uint8Array(16).fill(9)) });
  for (const call of [blas.cublasNrm2Ex, blas.cublasNrm2Ex.async]) {
    const bytes = new Uint8Array(6);
    await call(1n, 1, 16n, 0, 1, bytes.subarray(1, 5), 1, 1);
    expect([...bytes]).toEqual([0, 9, 9, 9, 9, 0]);
  }
});

test('a complex number has its real part first', () => {
  let seen;
  play({ cublasZscal_v2: (_handle, _n, alpha) => void (seen = peek(alpha, 16)) });
  blas.cublasZscal(1n, 1, { re: 1.5, im: -2 }, 16n, 1);
  expect([...new Float64Array(seen.buffer)]).toEqual([1.5, -2]);
});

test.each([
  [() => scale(new Uint8Array(0)), 'alpha must hold 1 to 16 bytes, but holds 0'],
  [() => scale(new Float64Array(3)), 'alpha must hold 1 to 16 bytes, but holds 24'],
  [() => scale(2), 'alpha must be a typed array'],
  [() => scale(null), 'alpha must be a typed array'],
  [() => blas.cublasSscal(1n, 1, null, 16n, 1), 'alpha must be a number'],
  [() => blas.cublasCscal(1n, 1, { x: 1, y: 0 }, 16n, 1), 'are re, im'],
  [() => blas.cublasSrotm(1n, 1, 16n, 1, 16n, 1, one), 'param must hold 20 bytes, but holds 4'],
  [() => blas.cublasSnrm2(1n, 1, 16n, 1, one), 'result must be an address, or null'],
  [() => fft.cufftPlanMany([4, 4], [4], 1, 1, null, 1, 1, 41, 1), 'inembed must have 2 elements'],
  [
    () => lt.cublasLtMatmulAlgoGetHeuristic(1n, 1n, 1n, 1n, 1n, 1n, 1n, -1),
    'requestedAlgoCount must be from 0 to',
  ],
])('case %# is refused', (call, message) => {
  expect(call).toThrow(message);
  expect(called).toEqual([]);
});

test('a plan for many GPUs has room for a size for each', () => {
  const sizes = BigUint64Array.from({ length: 64 }, (_, i) => BigInt(i + 100));
  play({ cufftGetSize: (_plan, workSize) => writeHostMemory(workSize, sizes) });
  expect(fft.cufftGetSize(1)).toBe(100);
});

test('fewer algorithms may be found than were asked for', () => {
  play({
    cublasLtMatmulAlgoGetIds(...words) {
      const [asked, ids, count] = words.slice(-3);
      expect(asked).toBe(50n);
      writeHostMemory(ids, Int32Array.of(7, 8));
      pokeWord(count, 2, 4);
    },
  });
  expect(lt.cublasLtMatmulAlgoGetIds(1n, 68, 0, 0, 0, 0, 0, 50)).toEqual([7, 8]);
});

test.each([0, 3, 100_000])('a host workspace of %i bytes is aligned, and sized', async (length) => {
  let seen;
  play({ cusolverDnXpotrf: (...words) => void (seen = [words.at(-3) % 16n, words.at(-2)]) });
  await solver.cusolverDnXpotrf.async(
    1n,
    1n,
    0,
    1,
    0,
    16n,
    1,
    0,
    16n,
    0,
    new Uint8Array(length),
    16n,
  );
  expect(seen).toEqual([0n, BigInt(length)]);
});
