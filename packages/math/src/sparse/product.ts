// One product in cuSPARSE's terms. Its descriptors are quick to make, so each call has its own.
import * as sp from '@cuda-ts/bindings/cusparse';
import type { BlockingFunction } from '@cuda-ts/core/steps';
import { dtypes } from '../engine/dtypes.js';
import type { FloatName } from '../types.js';

/** A dense matrix that cuSPARSE can address. */
export interface Dense {
  readonly rows: number;
  readonly columns: number;
  readonly leadingDimension: number;
  readonly isRowMajor: boolean;
}

export interface Product {
  readonly dtype: FloatName;
  /** As it is stored. */
  readonly shape: readonly [number, number];
  readonly nnz: number;
  readonly isTransposed: boolean;
  readonly input: Dense;
  readonly output: Dense;
}

export type Addresses = Readonly<
  Record<'offsets' | 'indices' | 'values' | 'input' | 'output', bigint>
>;

/** The library's two calls, with all but their workspace. */
export interface Calls {
  readonly workspaceSize: BlockingFunction<[], number | bigint>;
  readonly multiply: BlockingFunction<[workspace: bigint | null], void>;
  close(): void;
}

const { CUSPARSE_OPERATION_NON_TRANSPOSE: asItIs, CUSPARSE_OPERATION_TRANSPOSE: transpose } =
  sp.cusparseOperation_t;
const { CUSPARSE_ORDER_ROW, CUSPARSE_ORDER_COL } = sp.cusparseOrder_t;
const { CUSPARSE_INDEX_32I } = sp.cusparseIndexType_t;

function bound<First extends unknown[], Rest extends unknown[], T>(
  target: BlockingFunction<[...First, ...Rest], T>,
  ...first: First
): BlockingFunction<Rest, T> {
  const async = (...rest: Rest): Promise<T> => target.async(...first, ...rest);
  return Object.assign((...rest: Rest) => target(...first, ...rest), { async });
}

export function describe(
  handle: sp.cusparseHandle_t,
  { dtype, shape, nnz, isTransposed, input, output }: Product,
  at: Addresses,
  alpha: ArrayBufferView,
  beta: ArrayBufferView,
): Calls {
  const type = dtypes[dtype].cuda;
  const base = sp.cusparseIndexBase_t.CUSPARSE_INDEX_BASE_ZERO;
  const matrix = sp.cusparseCreateCsr(
    ...shape,
    nnz,
    at.offsets,
    at.indices,
    at.values,
    CUSPARSE_INDEX_32I,
    CUSPARSE_INDEX_32I,
    base,
    type,
  );
  const operation = isTransposed ? transpose : asItIs;
  if (input.columns === 1 && !input.isRowMajor && !output.isRowMajor) {
    const x = sp.cusparseCreateDnVec(input.rows, at.input, type);
    const y = sp.cusparseCreateDnVec(output.rows, at.output, type);
    const algorithm = sp.cusparseSpMVAlg_t.CUSPARSE_SPMV_ALG_DEFAULT;
    const args = [handle, operation, alpha, matrix, x, beta, y, type, algorithm] as const;
    return {
      workspaceSize: bound(sp.cusparseSpMV_bufferSize, ...args),
      multiply: bound(sp.cusparseSpMV, ...args),
      close() {
        sp.cusparseDestroySpMat(matrix);
        for (const vector of [x, y]) sp.cusparseDestroyDnVec(vector);
      },
    };
  }
  const dense = (
    { rows, columns, leadingDimension, isRowMajor }: Dense,
    address: bigint,
  ): sp.cusparseDnMatDescr_t =>
    sp.cusparseCreateDnMat(
      rows,
      columns,
      leadingDimension,
      address,
      type,
      isRowMajor ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL,
    );
  const [b, c] = [dense(input, at.input), dense(output, at.output)];
  const algorithm = sp.cusparseSpMMAlg_t.CUSPARSE_SPMM_ALG_DEFAULT;
  const args = [handle, operation, asItIs, alpha, matrix, b, beta, c, type, algorithm] as const;
  return {
    workspaceSize: bound(sp.cusparseSpMM_bufferSize, ...args),
    multiply: bound(sp.cusparseSpMM, ...args),
    close() {
      sp.cusparseDestroySpMat(matrix);
      for (const each of [b, c]) sp.cusparseDestroyDnMat(each);
    },
  };
}
