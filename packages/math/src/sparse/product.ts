// One product in cuSPARSE's terms. Its descriptors are quick to make, so each call has its own.
import { owned } from '@cuda-ts/bindings';
import * as sp from '@cuda-ts/bindings/cusparse';
import type { BlockingFunction } from '@cuda-ts/core/steps';
import { Descriptors } from '../engine/descriptors.js';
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
  readonly descriptors: Descriptors;
}

const { CUSPARSE_OPERATION_NON_TRANSPOSE: asItIs, CUSPARSE_OPERATION_TRANSPOSE: transpose } =
  sp.cusparseOperation_t;
const { CUSPARSE_ORDER_ROW, CUSPARSE_ORDER_COL } = sp.cusparseOrder_t;
const { CUSPARSE_INDEX_32I } = sp.cusparseIndexType_t;
const { CUSPARSE_INDEX_BASE_ZERO } = sp.cusparseIndexBase_t;

const create = {
  csr: owned(sp.cusparseCreateCsr),
  vector: owned(sp.cusparseCreateDnVec),
  matrix: owned(sp.cusparseCreateDnMat),
};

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
  const indexing = [CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO] as const;
  const operation = isTransposed ? transpose : asItIs;
  return Descriptors.making((descriptors) => {
    const sparse = create.csr(...shape, nnz, at.offsets, at.indices, at.values, ...indexing, type);
    descriptors.add(sparse, sp.cusparseDestroySpMat);
    if (input.columns === 1 && !input.isRowMajor && !output.isRowMajor) {
      const x = descriptors.add(create.vector(input.rows, at.input, type), sp.cusparseDestroyDnVec);
      const y = descriptors.add(
        create.vector(output.rows, at.output, type),
        sp.cusparseDestroyDnVec,
      );
      const algorithm = sp.cusparseSpMVAlg_t.CUSPARSE_SPMV_ALG_DEFAULT;
      const args = [handle, operation, alpha, sparse, x, beta, y, type, algorithm] as const;
      const workspaceSize = bound(sp.cusparseSpMV_bufferSize, ...args);
      return { workspaceSize, multiply: bound(sp.cusparseSpMV, ...args), descriptors };
    }
    const dense = (matrix: Dense, address: bigint): sp.cusparseDnMatDescr_t => {
      const { rows, columns, leadingDimension, isRowMajor } = matrix;
      const order = isRowMajor ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
      const made = create.matrix(rows, columns, leadingDimension, address, type, order);
      return descriptors.add(made, sp.cusparseDestroyDnMat);
    };
    const [b, c] = [dense(input, at.input), dense(output, at.output)];
    const algorithm = sp.cusparseSpMMAlg_t.CUSPARSE_SPMM_ALG_DEFAULT;
    const args = [handle, operation, asItIs, alpha, sparse, b, beta, c, type, algorithm] as const;
    const workspaceSize = bound(sp.cusparseSpMM_bufferSize, ...args);
    return { workspaceSize, multiply: bound(sp.cusparseSpMM, ...args), descriptors };
  });
}
