// A route in cuBLASLt's terms.
import { owned } from '@cuda-ts/bindings';
import * as lt from '@cuda-ts/bindings/cublaslt';
import { Descriptors } from '../engine/descriptors.js';
import { dtypes, type Name } from '../engine/dtypes.js';
import type { Matrices, Route } from './route.js';

const { cublasComputeType_t: Compute, cublasLtEpilogue_t: Fused } = lt;
const { cublasLtMatmulDescAttributes_t: Operation, cublasLtMatrixLayoutAttribute_t: Layout } = lt;
const { cublasLtMatmulPreferenceAttributes_t: Preference, cublasLtReductionScheme_t: Scheme } = lt;

const create = {
  operation: owned(lt.cublasLtMatmulDescCreate),
  layout: owned(lt.cublasLtMatrixLayoutCreate),
  preference: owned(lt.cublasLtMatmulPreferenceCreate),
};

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

function createLayout(
  made: Descriptors,
  matrices: Matrices,
  batchCount: number,
): lt.cublasLtMatrixLayout_t {
  const { dtype, rows, columns, leadingDimension, batchStride } = matrices;
  const layout = made.add(
    create.layout(dtypes[dtype].cuda, rows, columns, leadingDimension),
    lt.cublasLtMatrixLayoutDestroy,
  );
  const set = lt.cublasLtMatrixLayoutSetAttribute;
  set(layout, Layout.CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batchCount);
  set(layout, Layout.CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, batchStride);
  return layout;
}

function createPreference(
  made: Descriptors,
  { left, right, product }: Route,
): lt.cublasLtMatmulPreference_t {
  const preference = made.add(create.preference(), lt.cublasLtMatmulPreferenceDestroy);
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

export interface Described {
  readonly operation: lt.cublasLtMatmulDesc_t;
  readonly left: lt.cublasLtMatrixLayout_t;
  readonly right: lt.cublasLtMatrixLayout_t;
  readonly product: lt.cublasLtMatrixLayout_t;
  readonly preference: lt.cublasLtMatmulPreference_t;
  readonly descriptors: Descriptors;
}

export function describe(route: Route, fusion: Fusion, tf32: boolean): Described {
  const { left, right, product, batchCount } = route;
  const { sum } = dtypes[left.dtype];
  const operationOn = ({ isTransposed }: Matrices): lt.cublasOperation_t =>
    lt.cublasOperation_t[isTransposed ? 'CUBLAS_OP_T' : 'CUBLAS_OP_N'];
  return Descriptors.making((made) => {
    const operation = create.operation(computeTypeOf(sum, tf32), dtypes[sum].cuda);
    made.add(operation, lt.cublasLtMatmulDescDestroy);
    const set = lt.cublasLtMatmulDescSetAttribute;
    set(operation, Operation.CUBLASLT_MATMUL_DESC_TRANSA, operationOn(left));
    set(operation, Operation.CUBLASLT_MATMUL_DESC_TRANSB, operationOn(right));
    set(operation, Operation.CUBLASLT_MATMUL_DESC_EPILOGUE, epilogueOf(fusion));
    return {
      operation,
      left: createLayout(made, left, batchCount),
      right: createLayout(made, right, batchCount),
      product: createLayout(made, product, batchCount),
      preference: createPreference(made, route),
      descriptors: made,
    };
  });
}

export function setBias({ operation }: Described, address: bigint): void {
  lt.cublasLtMatmulDescSetAttribute(
    operation,
    Operation.CUBLASLT_MATMUL_DESC_BIAS_POINTER,
    address,
  );
}
