// Makes the column-major calls that a route describes, and compares with the product by definition.
import { expect, test } from 'vitest';
import { below, oneIn, pick } from '../../../test/chance.js';
import { planRoute } from '../dist/matmul/route.js';
import { productShape } from '../dist/matmul/shapes.js';
import {
  countWritten,
  elementsOf,
  fill,
  get,
  indicesOf,
  itemSizes,
  newArray,
  newDense,
  sizeOf,
} from './support/addressing.js';
import { narrowed } from './support/layouts.js';

const sums = { int8: 'int32', float16: 'float32', float32: 'float32', float64: 'float64' };
const filled = (array) => fill(array, () => below(19) - 9);

/** Gives an array an axis of extent 1, at this place from its end. */
function withAxis(array, fromEnd) {
  const at = array.shape.length - fromEnd;
  return {
    ...array,
    shape: array.shape.toSpliced(at, 0, 1),
    strides: array.strides.toSpliced(at, 0, 0),
  };
}

/** Sometimes one axis has a stride of 0, as after `broadcastTo`. */
function someOperand(dtype, shape) {
  const array = newArray(dtype, shape);
  if (oneIn(10)) array.strides[below(shape.length)] = 0;
  return filled(array);
}

function someProblem(batch, extents) {
  const dtype = pick(Object.keys(sums));
  const [m, k, n] = [pick(extents), pick(extents), pick(extents)];
  const a = someOperand(dtype, oneIn(8) ? [k] : [...narrowed(batch), m, k]);
  const b = someOperand(dtype, oneIn(8) ? [k] : [...narrowed(batch), k, n]);
  const shape = productShape(a.shape, b.shape);
  const output = newArray(dtype === 'int8' ? 'int32' : dtype, shape.result);
  const biasShape = pick([shape.result.slice(-1), narrowed(shape.result), [shape.m, 1]]);
  const fits = biasShape.every((extent, i) =>
    [1, shape.result.at(i - biasShape.length)].includes(extent),
  );
  const hasBias = dtype !== 'int8' && fits && biasShape.length <= shape.result.length && oneIn(3);
  return { ...shape, a, b, output, bias: hasBias ? someOperand(dtype, biasShape) : undefined };
}

function asMatrices({ a, b }) {
  return [a.shape.length === 1 ? withAxis(a, 1) : a, b.shape.length === 1 ? withAxis(b, 0) : b];
}

function byDefinition(problem) {
  const { batch, m, k, n, result, bias } = problem;
  const [a, b] = asMatrices(problem);
  const places = indicesOf(result);
  return indicesOf([...batch, m, n]).map((index, position) => {
    let sum = bias ? get(bias, places[position]) : 0;
    for (let i = 0; i < k; i++) sum += get(a, index.with(-1, i)) * get(b, index.with(-2, i));
    return sum + 0;
  });
}

function staged(source, staging) {
  if (!staging) return source;
  return fill(newDense(source.dtype, staging.shape), (index) => {
    const [row, column] = staging.isTransposed ? index.slice(-2).reverse() : index.slice(-2);
    const isPadding = row >= source.shape.at(-2) || column >= source.shape.at(-1);
    return isPadding ? 0 : get(source, [...index.slice(0, -2), row, column]);
  });
}

/** Returns the place of an element of op(matrix), after checking what cuBLASLt would. */
function addressing(matrices, array, start) {
  const { dtype, rows, leadingDimension, isTransposed, batchStride, alignment } = matrices;
  const size = itemSizes[dtype];
  const first = array.offset + start;
  const unit = dtype.startsWith('int') ? 4 : 1;
  const isLegal =
    dtype === array.dtype &&
    leadingDimension >= rows &&
    batchStride >= 0 &&
    alignment >= size &&
    [first, batchStride].every((count) => (count * size) % alignment === 0) &&
    [first, batchStride, leadingDimension].every((count) => count % unit === 0);
  if (!isLegal) throw new Error(`cuBLASLt refuses ${JSON.stringify({ ...matrices, first })}`);
  return (batch, i, j) =>
    first +
    batch * batchStride +
    (isTransposed ? j + i * leadingDimension : i + j * leadingDimension);
}

const shapeOf = ({ rows, columns, isTransposed }) =>
  isTransposed ? [columns, rows] : [rows, columns];

function gemm(route, arrays, bias) {
  const { left, right, product, isSwapped, batchCount } = route;
  const [[height, depth], [rows, width]] = [shapeOf(left), shapeOf(right)];
  expect([rows, product.rows, product.columns, product.isTransposed]).toEqual([
    depth,
    height,
    width,
    false,
  ]);
  if (left.dtype === 'int8') expect([left.isTransposed, right.isTransposed]).toEqual([true, false]);
  const slots = isSwapped ? [1, 0, 2] : [0, 1, 2];
  const [x, y, z] = slots.map((slot) => arrays[slot].memory);
  for (const offsets of route.offsets) {
    const [inX, inY, inZ] = [left, right, product].map((matrices, i) =>
      addressing(matrices, arrays[slots[i]], Number(offsets[slots[i]]) / itemSizes[matrices.dtype]),
    );
    for (const [batch, i, j] of indicesOf([batchCount, height, width])) {
      let sum = bias ? bias.memory[bias.offset + i] : 0;
      for (let l = 0; l < depth; l++) sum += x[inX(batch, i, l)] * y[inY(batch, l, j)];
      z[inZ(batch, i, j)] = sum + 0;
    }
  }
}

function byRoute(problem, route) {
  const { batch, m, n, result, output, bias } = problem;
  const [a, b] = asMatrices(problem);
  const target = route.temporary ? newDense(route.temporary.dtype, route.temporary.shape) : output;
  gemm(route, [staged(a, route.a), staged(b, route.b), target], route.temporary ? undefined : bias);
  expect(countWritten(target)).toBe(sizeOf(target.shape));
  if (!route.temporary) return elementsOf(output);
  const places = indicesOf(result);
  return indicesOf([...batch, m, n]).map(
    (index, position) => get(target, index) + (bias ? get(bias, places[position]) : 0),
  );
}

function check(count, batches, extents) {
  return Array.from({ length: count }, () => {
    const problem = someProblem(pick(batches), extents);
    const route = planRoute(problem, !oneIn(5));
    const title = JSON.stringify(problem, (key, value) => (key === 'memory' ? undefined : value));
    expect(byRoute(problem, route), title).toEqual(byDefinition(problem));
    return route;
  });
}

test('a route multiplies the right elements, whatever the layouts', () => {
  const routes = check(2500, [[], [], [1], [3], [2, 3], [3, 1, 2]], [1, 1, 2, 3, 4, 4, 5, 8]);
  const kinds = routes.map(({ a, b, temporary, isSwapped }) =>
    [!a, !b, !temporary, isSwapped].join(),
  );
  // A temporary is always row-major, which rules out four of the sixteen.
  expect(new Set(kinds).size).toBe(12);
  expect(routes.some(({ offsets }) => offsets.length > 1)).toBe(true);
});

test('a batch with many strides takes a bounded number of calls', () => {
  const routes = check(60, [[6, 7, 6]], [1, 2]);
  expect(Math.max(...routes.map(({ offsets }) => offsets.length))).toBeLessThanOrEqual(32);
});

test('a batch times one matrix is one tall product', () => {
  const [a, b, output] = [
    [6, 5, 3, 4],
    [4, 2],
    [6, 5, 3, 2],
  ].map((shape) => newDense('float32', shape));
  const route = planRoute({ ...productShape(a.shape, b.shape), a, b, output }, true);
  expect(route).toMatchObject({ batchCount: 1, offsets: { length: 1 }, product: { columns: 90 } });
});
