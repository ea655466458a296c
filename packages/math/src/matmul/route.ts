// Decides how a product of views becomes calls of cuBLASLt, and what has to be copied. It calls nothing.
import { sizeOf } from '@cuda-ts/core/arguments';
import { dtypes, type Name } from '../engine/dtypes.js';
import {
  type Axis,
  denseLayout,
  isLoadable,
  joinAxes,
  type Layout,
  leadingDimension,
  mostExtent,
  rowMajor,
  type Spacing,
  swapLast,
} from '../engine/layout.js';
import { type Operand, operandOf, operandsOf, type Problem } from './problem.js';
import type { ProductShape } from './shapes.js';

/** A batch of column-major matrices, as cuBLAS takes them. */
export interface Matrices {
  readonly dtype: Name;
  readonly rows: number;
  readonly columns: number;
  readonly leadingDimension: number;
  /** The product is of their transposes. */
  readonly isTransposed: boolean;
  readonly batchStride: number;
  readonly alignment: number;
}

/** A contiguous copy of an operand, which zeros pad to `shape`. */
export interface Staging {
  readonly shape: readonly number[];
  readonly isTransposed: boolean;
}

export interface Route {
  readonly a: Staging | undefined;
  readonly b: Staging | undefined;
  /** The product goes here first if it cannot go to the output, and our own kernel finishes it. */
  readonly temporary: Layout | undefined;
  /** A row-major `a b` is the column-major `b a`. */
  readonly isSwapped: boolean;
  readonly left: Matrices;
  readonly right: Matrices;
  readonly product: Matrices;
  readonly batchCount: number;
  /** For each call, the bytes from the start of `a`, of `b` and of the product. */
  readonly offsets: readonly (readonly [bigint, bigint, bigint])[];
}

/** Batches with more than one stride take several calls. Beyond this many, copying them is quicker. */
const mostCalls = 32;

/** cuBLASLt multiplies int8 four at a time, and only with `k` running along both operands. */
const int8Unit = 4;

function isUsable({ layout, batchStrides, spacing }: Operand, order: 'row' | 'column'): boolean {
  const [rows, columns] = layout.shape.slice(-2) as [number, number];
  const byRow = rowMajor(rows, columns, spacing);
  const byColumn = leadingDimension(rows, columns, spacing);
  if (!isLoadable(layout) || batchStrides.some((stride) => stride < 0)) return false;
  if (layout.dtype !== 'int8' && layout.dtype !== 'int32') return !!(byRow || byColumn);
  const leading = order === 'row' ? byRow : byColumn;
  const counts = [layout.alignment / dtypes[layout.dtype].size, ...batchStrides];
  return !!leading && [leading, ...counts].every((count) => count % int8Unit === 0);
}

interface Batches {
  readonly m: number;
  readonly a: Spacing;
  readonly product: Spacing;
  /** The longest comes last. */
  readonly axes: readonly Axis[];
}

/** Many matrices times the same one are one tall matrix times that, which is much quicker. */
function batchesOf(
  { batch, m, k, n }: ProductShape,
  [a, b, product]: readonly [Operand, Operand, Operand],
  mayStack: boolean,
): Batches {
  const axes = joinAxes(batch, a.batchStrides, b.batchStrides, product.batchStrides);
  const byLength = (all: Axis[]): Axis[] => all.toSorted((x, y) => x.extent - y.extent);
  const { extent = 1, strides: [inA = 0, inB, inProduct = 0] = [] } = axes.at(-1) ?? {};
  const stacked: Batches = {
    m: m * extent,
    a: [inA / m, a.spacing[1]],
    product: [inProduct / m, product.spacing[1]],
    axes: byLength(axes.slice(0, -1)),
  };
  const canStack =
    mayStack &&
    inB === 0 &&
    stacked.m <= mostExtent &&
    (m === 1 || (stacked.a[0] === a.spacing[0] && stacked.product[0] === product.spacing[0])) &&
    rowMajor(stacked.m, k, stacked.a) &&
    rowMajor(stacked.m, n, stacked.product);
  return canStack ? stacked : { m, a: a.spacing, product: product.spacing, axes: byLength(axes) };
}

function offsetsOf(axes: readonly Axis[], sizes: readonly number[]): Route['offsets'] {
  let offsets = [[0, 0, 0]];
  for (const { extent, strides } of axes) {
    offsets = offsets.flatMap((start) =>
      Array.from({ length: extent }, (_, i) =>
        start.map((offset, slot) => offset + i * (strides[slot] ?? 0) * (sizes[slot] ?? 0)),
      ),
    );
  }
  return offsets.map((each) => each.map(BigInt) as [bigint, bigint, bigint]);
}

function stagedLayout(dtype: Name, { shape, isTransposed }: Staging): Layout {
  const dense = denseLayout(dtype, shape);
  if (!isTransposed) return dense;
  return { ...dense, shape: swapLast(shape), strides: swapLast(dense.strides) };
}

/**
 * With `isDirect` the library writes the output and adds the bias, if it can. Otherwise the product
 * goes to a temporary, in the type of its sums.
 */
export function planRoute(problem: Problem, isDirect: boolean): Route {
  const { batch, m } = problem;
  const { dtype } = problem.a;
  const isInt8 = dtype === 'int8';
  const padded = (extent: number): number =>
    isInt8 && extent % int8Unit !== 0 ? Math.ceil(extent / 16) * 16 : extent;
  const [k, n] = [padded(problem.k), padded(problem.n)];
  const given = operandsOf(problem);

  // The library's bias has one element for each row of its column-major product.
  const { bias } = given;
  const biasRuns = (axis: 0 | 1): boolean =>
    !bias ||
    (bias.layout.alignment === 16 &&
      [...bias.batchStrides, bias.spacing[1 - axis]].every((stride) => stride === 0) &&
      (bias.spacing[axis] === 1 || [m, n][axis] === 1));
  const byRow = !!rowMajor(m, n, given.output.spacing) && biasRuns(1);
  const byColumn = !isInt8 && !!leadingDimension(m, n, given.output.spacing) && biasRuns(0);

  const own = ({ layout }: Operand): readonly number[] => layout.shape.slice(0, -2);
  const stagingOfA = (axes: readonly number[]): Staging => ({
    shape: [...axes, m, k],
    isTransposed: false,
  });
  const stagingOfB = (axes: readonly number[]): Staging => ({
    shape: [...axes, ...(isInt8 ? [n, k] : [k, n])],
    isTransposed: isInt8,
  });
  const isPadded = { k: k !== problem.k, n: n !== problem.n };
  let stageA = isPadded.k || !isUsable(given.a, 'row') ? stagingOfA(own(given.a)) : undefined;
  let stageB =
    isPadded.k || isPadded.n || !isUsable(given.b, 'column') ? stagingOfB(own(given.b)) : undefined;
  let isToOutput = isDirect && !isPadded.n && (byRow || byColumn) && isUsable(given.output, 'row');

  const temporary = denseLayout(dtypes[dtype].sum, [...batch, m, n]);
  const arrange = (): { operands: [Operand, Operand, Operand]; batches: Batches } => {
    const operands: [Operand, Operand, Operand] = [
      stageA ? operandOf(stagedLayout(dtype, stageA), problem) : given.a,
      stageB ? operandOf(stagedLayout(dtype, stageB), problem) : given.b,
      isToOutput ? given.output : operandOf(temporary, problem),
    ];
    const shape = { ...problem, k, n };
    return { operands, batches: batchesOf(shape, operands, !isToOutput || byRow) };
  };
  let { operands, batches } = arrange();
  if (sizeOf(batches.axes.slice(0, -1).map(({ extent }) => extent)) > mostCalls) {
    const [a, b, product] = operands.map((each) => joinAxes(batch, each.batchStrides).length > 1);
    if (a) stageA = stagingOfA(batch);
    if (b) stageB = stagingOfB(batch);
    if (product) isToOutput = false;
    ({ operands, batches } = arrange());
  }

  const isSwapped = !isToOutput || byRow;
  const inner = batches.axes.at(-1);
  const matrices = (slot: 0 | 1 | 2, height: number, width: number, spacing: Spacing): Matrices => {
    const { layout } = operands[slot];
    const [rows, columns, down, across] = isSwapped
      ? [width, height, spacing[1], spacing[0]]
      : [height, width, ...spacing];
    const straight = leadingDimension(rows, columns, [down, across]);
    const isTransposed = !straight || (isInt8 && slot === 1);
    const bytes = batches.axes.map(
      ({ strides }) => (strides[slot] ?? 0) * dtypes[layout.dtype].size,
    );
    let { alignment } = layout;
    while (bytes.some((each) => each % alignment !== 0)) alignment /= 2;
    return {
      dtype: layout.dtype,
      rows: isTransposed ? columns : rows,
      columns: isTransposed ? rows : columns,
      leadingDimension: (isTransposed
        ? rowMajor(rows, columns, [down, across])
        : straight) as number,
      isTransposed,
      batchStride: inner?.strides[slot] ?? 0,
      alignment,
    };
  };
  const ofA = matrices(0, batches.m, k, batches.a);
  const ofB = matrices(1, k, n, operands[1].spacing);
  return {
    a: stageA,
    b: stageB,
    temporary: isToOutput ? undefined : temporary,
    isSwapped,
    left: isSwapped ? ofB : ofA,
    right: isSwapped ? ofA : ofB,
    product: matrices(2, batches.m, n, batches.product),
    batchCount: inner?.extent ?? 1,
    offsets: offsetsOf(
      batches.axes.slice(0, -1),
      operands.map(({ layout }) => dtypes[layout.dtype].size),
    ),
  };
}
