// One product in cuBLASLt's terms: its descriptors, and the algorithm that the library picks for them.
import { owned } from '@cuda-ts/bindings';
import * as lt from '@cuda-ts/bindings/cublaslt';
import type { Device, Stream, WorkScope } from '@cuda-ts/core';
import { callOn, type Steps } from '@cuda-ts/core/steps';
import { destroyLater } from '../engine/background.js';
import { Cache } from '../engine/cache.js';
import { dtypes, type Name } from '../engine/dtypes.js';
import { type Epilogue, one, zero } from '../engine/epilogue.js';
import type { Job } from '../engine/job.js';
import { factorBytes } from './arguments.js';
import type { Matrices, Route } from './route.js';

const { cublasComputeType_t: Compute, cublasLtEpilogue_t: Fused } = lt;
const { cublasLtMatmulDescAttributes_t: Operation, cublasLtMatrixLayoutAttribute_t: Layout } = lt;
const { cublasLtMatmulPreferenceAttributes_t: Preference, cublasLtReductionScheme_t: Scheme } = lt;

const create = {
  handle: owned(lt.cublasLtCreate),
  operation: owned(lt.cublasLtMatmulDescCreate),
  layout: owned(lt.cublasLtMatrixLayoutCreate),
  preference: owned(lt.cublasLtMatmulPreferenceCreate),
};

/** A handle has no stream and no workspace, so all streams share one. */
const handles = new Cache<lt.cublasLtHandle_t>({
  release: (handle, device) => destroyLater(device, lt.cublasLtDestroy, handle),
});

/** What NVIDIA recommends for Hopper. Most algorithms take none of it. */
const mostWorkspace = 32 * 2 ** 20;

/** What the library does besides multiplying. */
export interface Fusion {
  readonly hasBias: boolean;
  readonly activation: undefined | 'relu' | 'gelu-tanh';
}

function epilogueOf({ hasBias, activation }: Fusion): lt.cublasLtEpilogue_t {
  if (activation === 'relu')
    return hasBias ? Fused.CUBLASLT_EPILOGUE_RELU_BIAS : Fused.CUBLASLT_EPILOGUE_RELU;
  if (activation) return hasBias ? Fused.CUBLASLT_EPILOGUE_GELU_BIAS : Fused.CUBLASLT_EPILOGUE_GELU;
  return hasBias ? Fused.CUBLASLT_EPILOGUE_BIAS : Fused.CUBLASLT_EPILOGUE_DEFAULT;
}

function computeTypeOf(sum: Name, tf32: boolean): lt.cublasComputeType_t {
  if (sum === 'int32') return Compute.CUBLAS_COMPUTE_32I;
  if (sum === 'float64' || sum === 'complex128') return Compute.CUBLAS_COMPUTE_64F;
  return tf32 ? Compute.CUBLAS_COMPUTE_32F_FAST_TF32 : Compute.CUBLAS_COMPUTE_32F;
}

function createLayout(matrices: Matrices, batchCount: number): lt.cublasLtMatrixLayout_t {
  const { dtype, rows, columns, leadingDimension, batchStride } = matrices;
  const layout = create.layout(dtypes[dtype].cuda, rows, columns, leadingDimension);
  const set = lt.cublasLtMatrixLayoutSetAttribute;
  set(layout, Layout.CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batchCount);
  set(layout, Layout.CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, batchStride);
  return layout;
}

function createPreference({ left, right, product }: Route): lt.cublasLtMatmulPreference_t {
  const preference = create.preference();
  const set = lt.cublasLtMatmulPreferenceSetAttribute;
  set(preference, Preference.CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, mostWorkspace);
  set(preference, Preference.CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, left.alignment);
  set(preference, Preference.CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, right.alignment);
  set(preference, Preference.CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, product.alignment);
  set(preference, Preference.CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, product.alignment);
  if (product.dtype !== dtypes[product.dtype].sum) {
    // The other schemes round partial sums to the output's type.
    const scheme = Scheme.CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    set(preference, Preference.CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, scheme);
  }
  return preference;
}

function spanOf(matrices: Matrices, batchCount: number): number {
  const { dtype, rows, columns, leadingDimension, batchStride } = matrices;
  const elements = (batchCount - 1) * batchStride + (columns - 1) * leadingDimension + rows;
  return elements * dtypes[dtype].size;
}

type Choice = lt.cublasLtMatmulHeuristicResult_t;
type Three<T> = readonly [T, T, T];

/** It holds only host memory, which a call reads before it returns. */
export class Gemm {
  readonly #handle: lt.cublasLtHandle_t;
  readonly #route: Route;
  readonly #sum: Name;
  readonly #operation: lt.cublasLtMatmulDesc_t;
  readonly #layouts: Three<lt.cublasLtMatrixLayout_t>;
  #choice: Choice | undefined;

  /** Undefined if the library has no algorithm for it. */
  static *create(
    device: Device,
    route: Route,
    fusion: Fusion,
    tf32: boolean,
  ): Steps<Gemm | undefined> {
    const handle = yield* handles.obtain(device, '', () => callOn(device, create.handle));
    const gemm = new Gemm(handle, route, fusion, tf32);
    try {
      gemm.#choice = yield* gemm.#choose(device);
    } finally {
      if (!gemm.#choice) gemm.close();
    }
    return gemm.#choice && gemm;
  }

  private constructor(handle: lt.cublasLtHandle_t, route: Route, fusion: Fusion, tf32: boolean) {
    const { left, right, product, batchCount } = route;
    const { sum } = dtypes[left.dtype];
    [this.#handle, this.#route, this.#sum] = [handle, route, sum];
    const operation = create.operation(computeTypeOf(sum, tf32), dtypes[sum].cuda);
    const set = lt.cublasLtMatmulDescSetAttribute;
    const { CUBLAS_OP_N, CUBLAS_OP_T } = lt.cublasOperation_t;
    set(
      operation,
      Operation.CUBLASLT_MATMUL_DESC_TRANSA,
      left.isTransposed ? CUBLAS_OP_T : CUBLAS_OP_N,
    );
    set(
      operation,
      Operation.CUBLASLT_MATMUL_DESC_TRANSB,
      right.isTransposed ? CUBLAS_OP_T : CUBLAS_OP_N,
    );
    set(operation, Operation.CUBLASLT_MATMUL_DESC_EPILOGUE, epilogueOf(fusion));
    this.#operation = operation;
    this.#layouts = [left, right, product].map((each) => createLayout(each, batchCount)) as never;
  }

  /** The addresses are those of `a`, of `b`, of the product, and of a bias that was fused. */
  queue(
    scope: WorkScope,
    a: bigint,
    b: bigint,
    product: bigint,
    bias: bigint | undefined,
    { alpha, beta }: Epilogue,
  ): void {
    const { offsets, isSwapped } = this.#route;
    const { algo, workspaceSize } = this.#choice as Choice;
    const layouts = this.#layouts;
    const workspace = workspaceSize > 0 ? scope.scratch(Number(workspaceSize)) : null;
    if (bias !== undefined) this.#setBias(bias);
    for (let next = 0; ; next++) {
      lt.cublasLtMatmul(
        this.#handle,
        this.#operation,
        factorBytes(0, alpha, this.#sum),
        isSwapped ? b : a,
        layouts[0],
        isSwapped ? a : b,
        layouts[1],
        factorBytes(1, beta, this.#sum),
        product,
        layouts[2],
        product,
        layouts[2],
        algo,
        workspace,
        workspaceSize,
        scope.handle,
      );
      if (next + 1 === offsets.length) return;
      const [from, to] = offsets.slice(next) as [Three<bigint>, Three<bigint>];
      [a, b, product] = [a + to[0] - from[0], b + to[1] - from[1], product + to[2] - from[2]];
    }
  }

  /** Makes one call whose values do not matter, so all its matrices share their memory. */
  *rehearse(job: Job<Stream>, hasBias: boolean): Steps<void> {
    const { target: stream } = job;
    const { left, right, product, batchCount } = this.#route;
    const { algo, workspaceSize } = this.#choice as Choice;
    const span = Math.max(...[left, right, product].map((each) => spanOf(each, batchCount)));
    const memory = stream.use(job.temporary([span], 'uint8'));
    const workspace = stream.use(job.temporary([Number(workspaceSize)], 'uint8'));
    const [a, b, c] = this.#layouts;
    if (hasBias) this.#setBias(memory);
    yield* callOn(
      stream.device,
      lt.cublasLtMatmul,
      this.#handle,
      this.#operation,
      factorBytes(0, one, this.#sum),
      memory,
      a,
      memory,
      b,
      factorBytes(1, zero, this.#sum),
      memory,
      c,
      memory,
      c,
      algo,
      workspace,
      workspaceSize,
      stream.handle,
    );
  }

  close(): void {
    lt.cublasLtMatmulDescDestroy(this.#operation);
    for (const layout of this.#layouts) lt.cublasLtMatrixLayoutDestroy(layout);
  }

  #setBias(address: bigint): void {
    const attribute = Operation.CUBLASLT_MATMUL_DESC_BIAS_POINTER;
    lt.cublasLtMatmulDescSetAttribute(this.#operation, attribute, address);
  }

  *#choose(device: Device): Steps<Choice | undefined> {
    const [a, b, c] = this.#layouts;
    const preference = createPreference(this.#route);
    try {
      const ask = lt.cublasLtMatmulAlgoGetHeuristic;
      return (yield* callOn(
        device,
        ask,
        this.#handle,
        this.#operation,
        a,
        b,
        c,
        c,
        preference,
        1,
      ))[0];
    } catch (error) {
      if ((error as { code?: unknown }).code === 'CUBLAS_STATUS_NOT_SUPPORTED') return undefined;
      throw error;
    } finally {
      lt.cublasLtMatmulPreferenceDestroy(preference);
    }
  }
}
