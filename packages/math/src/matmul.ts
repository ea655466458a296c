import type { Complex, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { checkTarget, wrongType } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { runChecked } from './engine/run.js';
import { checkArray, conversionAdvice, type View } from './engine/dtypes.js';
import { checkSettings, type OperandName, resultsOf, type Settings } from './matmul/arguments.js';
import { prepareDense, queueDense } from './matmul/dense.js';
import { prepareSparse, queueSparse } from './matmul/sparse.js';
import { SparseView } from './sparse/view.js';
import type { FloatName, IntoOptions, Output } from './types.js';

/** The dtypes that {@link matmul} multiplies. */
export type MatmulName = FloatName | 'float16' | 'bfloat16' | 'int8';

/** The dtype of a product of `D`, unless it asks for another. */
export type ProductOf<D extends MatmulName> = D extends 'int8' ? 'int32' : D;

/** The dtypes that a product of `D` can have. */
export type ProductNames<D extends MatmulName> =
  ProductOf<D> | (D extends 'float16' | 'bfloat16' | 'int8' ? 'float32' : never);

/** An array, or a sparse matrix. */
export type Matrix<D extends MatmulName> = StridedMemoryView<D> | SparseView<D & FloatName>;

/** Options of {@link matmul}, whose result is `activation(alpha * a b + beta * into + bias)`. */
export interface MatmulOptions<D extends MatmulName, Result, Into> extends IntoOptions<Into> {
  /** Scales the product. */
  readonly alpha?: number | Complex | undefined;
  /** Scales what `into` holds. By default that is not read. */
  readonly beta?: number | Complex | undefined;
  /** It has the result's dtype, and broadcasts to its shape. One for each column is fused. */
  readonly bias?: StridedMemoryView<ProductNames<D>> | undefined;
  /** `'gelu'` is exact, and takes a second pass. `'gelu-tanh'` is its usual approximation. */
  readonly activation?: 'relu' | 'gelu' | 'gelu-tanh' | undefined;
  /** That of the result: `'float32'` keeps the sums of halves whole, or scales those of int8. */
  readonly dtype?: Result | undefined;
  /** Lets tensor cores round float32 inputs to 11 bits, which is several times quicker. */
  readonly tf32?: boolean | undefined;
}

const operandNames = Object.keys(resultsOf) as OperandName[];

type Operand = View<OperandName> | SparseView;

function checkOperand(what: string, value: unknown): Operand {
  return value instanceof SparseView
    ? (value as SparseView)
    : checkArray(what, value, operandNames);
}

function checkProduct(a: Operand, b: Operand, options: unknown): Settings {
  if (a.dtype !== b.dtype) throw wrongType('b', `of ${a.dtype}, as a is`, b, conversionAdvice);
  return checkSettings(a.dtype, options);
}

/**
 * The matrix product, as NumPy's: batches broadcast, and a vector is a row on the left or a column
 * on the right. Either operand may be sparse. Halves are summed in float32, and int8 in int32.
 * @example
 * ```ts
 * const y = matmul(stream, x, weights.permute([1, 0]), { bias, activation: 'relu' });
 * ```
 * @see docs/math.md#multiply-matrices
 */
export function matmul<
  D extends MatmulName,
  const Result extends ProductNames<D> = ProductOf<D>,
  Into extends StridedMemoryView<ProductNames<D>> = never,
>(
  target: WorkTarget,
  a: Matrix<D>,
  b: Matrix<NoInfer<D>>,
  options?: MatmulOptions<D, Result, Into>,
): NoInfer<Output<Into, Result>>;
export function matmul(target: WorkTarget, a: unknown, b: unknown, options: unknown = {}): unknown {
  checkTarget('matmul', target);
  const left = checkOperand('a', a);
  const right = checkOperand('b', b);
  const settings = checkProduct(left, right, options);
  return left instanceof SparseView || right instanceof SparseView
    ? queueSparse(target, left, right, settings)
    : queueDense(target, left, right, settings);
}

function* prepare(target: WorkTarget, a: unknown, b: unknown, options: unknown): Steps<void> {
  const { device } = checkTarget('prepare', target);
  const [left, right] = [checkOperand('a', a), checkOperand('b', b)];
  const settings = checkProduct(left, right, options);
  yield* left instanceof SparseView || right instanceof SparseView
    ? prepareSparse(device, left, right, settings)
    : prepareDense(device, left, right, settings);
}

/** Loads and plans in the background, so that the same call then does not block. It queues nothing. */
matmul.prepare = async <D extends MatmulName>(
  target: WorkTarget,
  a: Matrix<D>,
  b: Matrix<NoInfer<D>>,
  options: MatmulOptions<D, ProductNames<D>, StridedMemoryView<ProductNames<D>>> = {},
): Promise<void> => runChecked(prepare(target, a, b, options), options);
