// A dense product's arrays, each as a batch of matrices.
import { type Layout, type Spacing, stridesIn } from '../engine/layout.js';
import type { ProductShape } from './shapes.js';

export interface Problem extends ProductShape {
  readonly a: Layout;
  readonly b: Layout;
  readonly output: Layout;
  readonly bias: Layout | undefined;
}

/** An operand with the batch axes of the product, and two more. */
export interface Operand {
  readonly layout: Layout;
  readonly batchStrides: readonly number[];
  readonly spacing: Spacing;
}

export function operandOf(layout: Layout, { batch }: ProductShape): Operand {
  const strides = stridesIn([...batch, 1, 1], layout);
  return { layout, batchStrides: strides.slice(0, -2), spacing: strides.slice(-2) as never };
}

/** Inserts an axis of extent 1 before the last `fromEnd`. */
function withAxis(layout: Layout, fromEnd: number): Layout {
  const at = layout.shape.length - fromEnd;
  const [shape, strides] = [layout.shape.toSpliced(at, 0, 1), layout.strides.toSpliced(at, 0, 0)];
  return { ...layout, shape, strides };
}

/** Gives an array of the result's shape the axes that vectors leave out. */
function asProduct(layout: Layout, { a, b, result }: Problem): Layout {
  let full: Layout = { ...layout, shape: result, strides: stridesIn(result, layout) };
  if (b.shape.length === 1) full = withAxis(full, 0);
  return a.shape.length === 1 ? withAxis(full, 1) : full;
}

export function operandsOf(
  problem: Problem,
): Record<'a' | 'b' | 'output', Operand> & { bias: Operand | undefined } {
  const { a, b, output, bias } = problem;
  return {
    a: operandOf(a.shape.length === 1 ? withAxis(a, 1) : a, problem),
    b: operandOf(b.shape.length === 1 ? withAxis(b, 0) : b, problem),
    output: operandOf(asProduct(output, problem), problem),
    bias: bias && operandOf(asProduct(bias, problem), problem),
  };
}
