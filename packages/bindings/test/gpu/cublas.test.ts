import * as blas from '@cuda-ts/bindings/cublas';
import * as lt from '@cuda-ts/bindings/cublaslt';
import * as cu from '@cuda-ts/bindings/driver';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { thrownBy } from '../../../../test/support.js';
import {
  describeLibrary,
  download,
  expectFloats,
  floats,
  untilTestEnds,
  upload,
  zeros,
} from './math.js';

const { CUBLAS_OP_N: N, CUBLAS_OP_T: T } = blas.cublasOperation_t;
const { CUDA_R_32F: F32 } = blas.cudaDataType;
const { CUBLAS_COMPUTE_32F } = blas.cublasComputeType_t;
const [zero, one, two] = [0, 1, 2].map((each) => Float32Array.of(each));

// By columns, [[1, 3], [2, 4]] times [[5, 7], [6, 8]] is [[23, 31], [34, 46]].
const operands = () => [floats(1, 2, 3, 4), floats(5, 6, 7, 8), floats(1, 1, 1, 1)];

describeLibrary('cublas', () => {
  let handle;
  beforeAll(async () => {
    handle = await blas.cublasCreate.async();
  });
  afterAll(() => blas.cublasDestroy.async(handle));

  test("multiplies with scalars from the host, on the driver's stream", async () => {
    const stream = untilTestEnds(cu.cuStreamCreate(1), cu.cuStreamDestroy);
    blas.cublasSetStream(handle, stream);
    expect(blas.cublasGetStream(handle)).toBe(stream);
    const [a, b, c] = operands();
    await blas.cublasSgemm.async(handle, N, N, 2, 2, 2, 2, a, 2, b, 2, -1, c, 2);
    expectFloats(c, [45, 67, 61, 91]);
    blas.cublasSetStream(handle, null);
  });

  test('returns results, complex and 64-bit ones too', async () => {
    const [x, y] = operands();
    expect(blas.cublasSdot(handle, 4, x, 1, y, 1, null)).toBe(70);
    expect(await blas.cublasIsamax_64.async(handle, 4, x, 1, null)).toBe(4n);
    // (1 + 2i)(5 + 6i) + (3 + 4i)(7 + 8i)
    expect(blas.cublasCdotu(handle, 2, x, 1, y, 1, null)).toEqual({ re: -18, im: 68 });
    blas.cublasCscal(handle, 2, { re: 0, im: 1 }, x, 1);
    expectFloats(x, [-2, 1, -4, 3]);
  });

  test('writes untyped results, and scalars that it also reads, in place', async () => {
    const norm = new Float32Array(1);
    await blas.cublasNrm2Ex.async(handle, 2, floats(3, 4), F32, 1, norm, F32, F32);
    expect(norm[0]).toBeCloseTo(5, 4);
    const [a, b, c, s] = [3, 4, 0, 0].map((each) => Float64Array.of(each));
    blas.cublasDrotg(handle, a, b, c, s);
    expect([a[0], c[0], s[0]]).toEqual([5, 0.6, 0.8].map((each) => expect.closeTo(each, 9)));
  });

  test('in device pointer mode takes addresses, and refuses values', () => {
    const { CUBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_HOST } = blas.cublasPointerMode_t;
    blas.cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
    onTestFinished(() => blas.cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    const [x, y, result] = operands();
    expect(() => blas.cublasSscal(handle, 4, 2, x, 1)).toThrow('alpha must be a device address');
    expect(() => blas.cublasSdot(handle, 4, x, 1, y, 1, null)).toThrow('must be a device address');
    blas.cublasSscal(handle, 4, floats(2), x, 1);
    expect(blas.cublasSdot(handle, 4, x, 1, y, 1, result)).toBeUndefined();
    expectFloats(result, [140]);
  });

  test('takes 23 arguments', () => {
    const [a, b, c] = [floats(1, 2, 3, 4), floats(5, 6, 7, 8), zeros(8)];
    // Two products of a row and a column.
    const inputs = [a, F32, 1, 2, b, F32, 2, 2];
    blas.cublasGemmStridedBatchedEx(
      handle,
      N,
      N,
      1,
      1,
      2,
      two,
      ...inputs,
      zero,
      c,
      F32,
      1,
      1,
      2,
      CUBLAS_COMPUTE_32F,
      -1,
    );
    expectFloats(c, [34, 106]);
  });

  test('solves a batch, and returns the info that is on the host', () => {
    const [a, b, pivots, info] = [floats(1, 2, 3, 4), floats(7, 10), zeros(8), floats(9)];
    const [as, bs] = [a, b].map((each) => upload(BigUint64Array.of(each)));
    blas.cublasSgetrfBatched(handle, 2, as, 2, pivots, info, 1);
    expect(download(info, new Int32Array(1))).toEqual([0]);
    expect(blas.cublasSgetrsBatched(handle, N, 2, 1, as, 2, pivots, bs, 2, 1)).toBe(0);
    expectFloats(b, [1, 2]);
  });

  test('names a status', () => {
    expect(thrownBy(() => blas.cublasSetSmCountTarget(handle, -1))).toMatchObject({
      name: 'CudaError',
      code: 'CUBLAS_STATUS_INVALID_VALUE',
      library: 'cublas',
    });
  });
});

describeLibrary('cublasLt', () => {
  const key = lt.cublasLtMatmulDescAttributes_t;

  async function setUp() {
    const handle = untilTestEnds(await lt.cublasLtCreate.async(), lt.cublasLtDestroy);
    const operation = untilTestEnds(
      lt.cublasLtMatmulDescCreate(CUBLAS_COMPUTE_32F, F32),
      lt.cublasLtMatmulDescDestroy,
    );
    const layout = untilTestEnds(
      lt.cublasLtMatrixLayoutCreate(F32, 2, 2, 2),
      lt.cublasLtMatrixLayoutDestroy,
    );
    const [a, b, c] = operands();
    const multiply = (alpha, beta, algo = null, workspace = null, size = 0) =>
      lt.cublasLtMatmul(
        handle,
        operation,
        alpha,
        a,
        layout,
        b,
        layout,
        beta,
        c,
        layout,
        c,
        layout,
        algo,
        workspace,
        size,
        null,
      );
    return { handle, operation, layout, c, multiply };
  }

  test('multiplies by the algorithm that it suggests, transposed and with a bias', async () => {
    const { handle, operation, layout, c, multiply } = await setUp();
    const bias = floats(100, 200);
    lt.cublasLtMatmulDescSetAttribute(operation, key.CUBLASLT_MATMUL_DESC_TRANSA, T);
    lt.cublasLtMatmulDescSetAttribute(
      operation,
      key.CUBLASLT_MATMUL_DESC_EPILOGUE,
      lt.cublasLtEpilogue_t.CUBLASLT_EPILOGUE_BIAS,
    );
    lt.cublasLtMatmulDescSetAttribute(operation, key.CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    expect(
      lt.cublasLtMatmulDescGetAttribute(operation, key.CUBLASLT_MATMUL_DESC_BIAS_POINTER),
    ).toBe(bias);
    const preference = untilTestEnds(
      lt.cublasLtMatmulPreferenceCreate(),
      lt.cublasLtMatmulPreferenceDestroy,
    );
    const { CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES } = lt.cublasLtMatmulPreferenceAttributes_t;
    lt.cublasLtMatmulPreferenceSetAttribute(
      preference,
      CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
      2 ** 20,
    );
    const found = await lt.cublasLtMatmulAlgoGetHeuristic.async(
      handle,
      operation,
      layout,
      layout,
      layout,
      layout,
      preference,
      3,
    );
    expect([1, 2, 3]).toContain(found.length);
    const [{ algo, workspaceSize, state }] = found;
    expect([algo.length, state, workspaceSize <= 2 ** 20]).toEqual([64, 0, true]);
    multiply(one, zero, algo, zeros(2 ** 20), 2 ** 20);
    expectFloats(c, [117, 239, 123, 253]);
  });

  test("takes its scalars from where the descriptor's pointer mode says", async () => {
    const { operation, c, multiply } = await setUp();
    multiply(two, one);
    expectFloats(c, [47, 69, 63, 93]);
    lt.cublasLtMatmulDescSetAttribute(
      operation,
      key.CUBLASLT_MATMUL_DESC_POINTER_MODE,
      lt.cublasLtPointerMode_t.CUBLASLT_POINTER_MODE_DEVICE,
    );
    expect(() => multiply(two, one)).toThrow('alpha must be a device address');
    multiply(floats(1), floats(0));
    expectFloats(c, [23, 34, 31, 46]);
  });
});
