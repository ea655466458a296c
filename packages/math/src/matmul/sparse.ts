// Queues a product of a sparse matrix and a view.
import { cusparseSetStream } from '@cuda-ts/bindings/cusparse';
import type { Device, Stream, WorkTarget } from '@cuda-ts/core';
import { closedError, outOfRange, sizeOf, wrongType } from '@cuda-ts/core/arguments';
import { callOn, runSync, type Steps } from '@cuda-ts/core/steps';
import { warmUp } from '../engine/background.js';
import type { View } from '../engine/dtypes.js';
import {
  type Epilogue,
  loadEpilogue,
  one,
  queueEpilogue,
  scaling,
  zero,
} from '../engine/epilogue.js';
import { checkShapeOfInto, type Job, read, withJob, write } from '../engine/job.js';
import { blockSize, loadCopyKernels } from '../engine/kernels.js';
import {
  denseLayout,
  isLoadable,
  joinAxes,
  type Layout,
  layoutOf,
  leadingDimension,
  mostExtent,
  pick,
  rowMajor,
} from '../engine/layout.js';
import { sharedHandle, withOwnHandle } from '../sparse/handles.js';
import { type Dense, describe, type Product } from '../sparse/product.js';
import { SparseView } from '../sparse/view.js';
import { factorBytes, isZero, type Settings } from './arguments.js';
import { productShape } from './shapes.js';

/** A product as `sparse` times columns: `x s` is the transpose of `sᵀ xᵀ`, and a batch is more columns. */
interface Plan {
  readonly sparse: SparseView;
  readonly dense: View;
  readonly result: readonly number[];
  /** The order of axes that puts the summed one first in `dense`, and its counterpart in the result. */
  readonly order: readonly number[];
  readonly copiesInput: boolean;
  /** Otherwise our own kernel finishes it. */
  readonly isDirect: boolean;
  /** There is none if nothing has to be multiplied. */
  readonly product: Product | undefined;
}

/** Undefined if cuSPARSE cannot address it as a matrix of the first of `order` by all the rest. */
function denseOf(layout: Layout, order: readonly number[]): Dense | undefined {
  const [shape, strides] = [pick(layout.shape, order), pick(layout.strides, order)];
  const across = joinAxes(shape.slice(1), strides.slice(1));
  if (across.length > 1 || !isLoadable(layout)) return undefined;
  const [rows, columns] = [shape[0] as number, sizeOf(shape.slice(1))];
  const steps = [strides[0] as number, across[0]?.strides[0] ?? 0] as const;
  const byColumn = leadingDimension(rows, columns, steps);
  const leading = byColumn || rowMajor(rows, columns, steps);
  return leading ? { rows, columns, leadingDimension: leading, isRowMajor: !byColumn } : undefined;
}

function planOf(a: View | SparseView, b: View | SparseView, settings: Settings): Plan {
  const isLeft = a instanceof SparseView;
  const [given, dense] = (isLeft ? [a, b] : [b, a]) as [SparseView, View];
  if (dense instanceof SparseView)
    throw wrongType('b', 'dense, as a is sparse', b, 'Use toDense()');
  if (given.closed) throw closedError(isLeft ? 'a' : 'b');
  const { into, bias, activation, dtype } = settings;
  const { result } = productShape(a.shape, b.shape, bias?.shape);
  checkShapeOfInto(into, result);
  const sparse = isLeft ? given : given.transpose();
  const summed = Math.max(result.length - (isLeft ? 2 : 1), 0);
  const order = [summed, ...[...result.keys()].filter((axis) => axis !== summed)];
  if (sizeOf(pick(result, order.slice(1))) > mostExtent)
    throw outOfRange('The dense operand of a sparse product', 'of fewer than 2^31 vectors', dense);

  const packed = (shape: readonly number[]): Dense | undefined =>
    denseOf(denseLayout(dtype, pick(shape, order)), [...order.keys()]);
  const isEmpty = sparse.nnz === 0 || sizeOf(result) === 0 || isZero(settings.alpha);
  const input = denseOf(layoutOf(dense), order);
  const output =
    isEmpty || bias || activation || into?.overlaps(dense)
      ? undefined
      : denseOf(into ? layoutOf(into) : denseLayout(dtype, result), order);
  const { csr, isTransposed, nnz } = sparse;
  const product = isEmpty
    ? undefined
    : {
        dtype: sparse.dtype,
        shape: [csr.rows, csr.columns] as const,
        nnz,
        isTransposed,
        input: (input ?? packed(dense.shape)) as Dense,
        output: (output ?? packed(result)) as Dense,
      };
  return { sparse, dense, result, order, copiesInput: !input, isDirect: !!output, product };
}

/** cuSPARSE takes three launches for a vector, which only rows of very different lengths repay. */
function isOurs({ csr }: SparseView, { isTransposed, input }: Product): boolean {
  return csr.laneBits !== undefined && !isTransposed && input.columns === 1;
}

/** The same kernels on a matrix of two rows and columns, with one value. */
function* rehearse(job: Job<Stream>, product: Product): Steps<void> {
  const { target: stream } = job;
  const { dtype } = product;
  const columns = Math.min(product.input.columns, 256);
  const small = ({ isRowMajor }: Dense): Dense => ({
    rows: 2,
    columns,
    isRowMajor,
    leadingDimension: isRowMajor ? columns : 2,
  });
  const offsets = job.zeros([3], 'int32');
  stream.fill(offsets.slice(2), 1);
  const zeros = (): bigint => stream.use(job.zeros([2, columns], dtype));
  const at = {
    offsets: stream.use(offsets),
    indices: zeros(),
    values: zeros(),
    input: zeros(),
    output: zeros(),
  };
  const tiny = {
    ...product,
    shape: [2, 2] as const,
    nnz: 1,
    input: small(product.input),
    output: small(product.output),
  };
  yield* withOwnHandle(stream, function* (handle) {
    const calls = describe(
      handle,
      tiny,
      at,
      factorBytes(0, one, dtype).slice(),
      factorBytes(1, zero, dtype).slice(),
    );
    try {
      const size = Number(yield* callOn(stream.device, calls.workspaceSize));
      yield* callOn(stream.device, calls.multiply, stream.use(job.temporary([size], 'uint8')));
    } finally {
      calls.descriptors.close();
    }
  });
}

export function* prepareSparse(
  device: Device,
  a: View | SparseView,
  b: View | SparseView,
  settings: Settings,
): Steps<void> {
  const { sparse, product, isDirect } = planOf(a, b, settings);
  if (!isDirect) yield* loadEpilogue(device, settings.dtype, settings.dtype);
  yield* loadCopyKernels(device);
  if (product && !isOurs(sparse, product)) yield* warmUp(device, (job) => rehearse(job, product));
}

function multiplyVector(
  target: WorkTarget,
  { csr }: SparseView,
  product: Product,
  x: View,
  y: View,
  { alpha, beta }: Epilogue,
): void {
  const { offsets, indices, values, rows, laneBits = 0, kernels } = csr;
  const stepOf = ({ isRowMajor, leadingDimension: step }: Dense): number => (isRowMajor ? step : 1);
  const config = { grid: Math.ceil((rows * 2 ** laneBits) / blockSize), block: blockSize };
  target.enqueue(function matmul(scope) {
    const vectors = [
      read(scope, x),
      stepOf(product.input),
      write(scope, y),
      stepOf(product.output),
    ];
    const args = [offsets, indices, values, rows, laneBits, ...vectors];
    target.launch(
      kernels.getKernel('multiply_vector'),
      config,
      ...args,
      alpha.re,
      alpha.im,
      beta.re,
      beta.im,
    );
  });
}

function multiply(
  target: WorkTarget,
  { csr }: SparseView,
  product: Product,
  input: View,
  output: View,
  { alpha, beta }: Epilogue,
): void {
  const handle = runSync(sharedHandle(target.device));
  target.enqueue(function matmul(scope) {
    const at = {
      offsets: read(scope, csr.offsets),
      indices: read(scope, csr.indices),
      values: read(scope, csr.values),
      input: read(scope, input),
      output: write(scope, output),
    };
    cusparseSetStream(handle, scope.handle);
    const calls = describe(
      handle,
      product,
      at,
      factorBytes(0, alpha, product.dtype),
      factorBytes(1, beta, product.dtype),
    );
    try {
      const size = Number(calls.workspaceSize());
      calls.multiply(size > 0 ? scope.scratch(size) : null);
    } finally {
      calls.descriptors.close();
    }
  });
}

export function queueSparse(
  target: WorkTarget,
  a: View | SparseView,
  b: View | SparseView,
  settings: Settings,
): View {
  const { sparse, dense, result, order, copiesInput, isDirect, product } = planOf(a, b, settings);
  const { dtype } = settings;
  const epilogue = isDirect ? undefined : runSync(loadEpilogue(target.device, dtype, dtype));
  return withJob(target, (job) => {
    const output = settings.into ?? job.result(result, dtype);
    const temporary = product && epilogue && job.temporary(pick(result, order), dtype);
    if (product) {
      const input = copiesInput ? job.copyOf(dense.permute(order)) : dense;
      const queue = isOurs(sparse, product) ? multiplyVector : multiply;
      queue(target, sparse, product, input, temporary ?? output, temporary ? scaling(1) : settings);
    }
    const back = result.map((_, axis) => order.indexOf(axis));
    if (epilogue) queueEpilogue(job, epilogue, temporary?.permute(back), output, settings);
    return output;
  });
}
