// Walks a route's geometry as cuFFT would. Each signal that it reads, and each that it writes, must be
// one of the user's, with its elements in order.
import { expect, test } from 'vitest';
import { below, oneIn, pick, shuffled } from '../../../test/chance.js';
import { planRoute } from '../dist/fft/route.js';
import {
  countWritten,
  elementsOf,
  fill,
  get,
  indicesOf,
  newArray,
  newDense,
  sizeOf,
} from './support/addressing.js';

const permuted = (items, order) => order.map((axis) => items[axis]);

function someTransform() {
  const kind = pick(['c2c', 'r2c', 'c2r']);
  const shape = Array.from({ length: 1 + below(4) }, () => pick([1, 2, 3, 4, 5]));
  const axes = shuffled([...shape.keys()]).slice(0, 1 + below(3));
  if (oneIn(2)) axes.sort((a, b) => a - b);
  const signals = { dtype: kind === 'c2c' ? 'complex64' : 'float32', shape };
  const bins =
    kind === 'c2c' ? shape : shape.with(axes.at(-1), Math.floor(shape[axes.at(-1)] / 2) + 1);
  const spectra = { dtype: 'complex64', shape: bins };
  const [input, output] = kind === 'c2r' ? [spectra, signals] : [signals, spectra];
  return { kind, axes, lengths: permuted(shape, axes), input, output };
}

/**
 * Stands in for the DFT, in integers. As there, each axis has a weight for each pair of positions that
 * depends on its length and on whether it is halved, and an axis of length 1 changes nothing.
 */
function mixed(kind, lengths, inputs, read, to) {
  const weight = (from) =>
    lengths.reduce((product, length, i) => {
      const isHalved = kind !== 'c2c' && i === lengths.length - 1;
      const factor = 1 + (((from[i] + 1) * (to[i] + 2) * length + Number(isHalved)) % 7);
      return length === 1 ? product : product * factor;
    }, 1);
  return inputs.reduce((sum, from) => sum + weight(from) * read(from), 0);
}

function byDefinition({ kind, axes, lengths, input, output }, x) {
  const inputs = indicesOf(permuted(input.shape, axes));
  return indicesOf(output.shape).map((index) => {
    const read = (from) =>
      get(
        x,
        index.map((i, axis) => from[axes.indexOf(axis)] ?? i),
      );
    return mixed(kind, lengths, inputs, read, permuted(index, axes));
  });
}

/** cuFFT's advanced layout. */
function addressing({ dtype, extents, stride, distance }, array, shape) {
  expect(dtype).toBe(array.dtype);
  expect(array.alignment).toBeGreaterThanOrEqual(8);
  expect(stride > 0 && distance > 0 && extents.every((extent, i) => extent >= shape[i])).toBe(true);
  return (batch, index) =>
    array.offset +
    batch * distance +
    stride * index.reduce((place, i, axis) => place * extents[axis] + i, 0);
}

function execute(kind, { lengths, input, output, batchCount }, from, to) {
  const halved = lengths.with(-1, Math.floor(lengths.at(-1) / 2) + 1);
  const [read, written] = [kind === 'c2r' ? halved : lengths, kind === 'r2c' ? halved : lengths];
  const [inFrom, inTo, inputs] = [
    addressing(input, from, read),
    addressing(output, to, written),
    indicesOf(read),
  ];
  for (const [batch, ...index] of indicesOf([batchCount, ...written])) {
    to.memory[inTo(batch, index)] = mixed(
      kind,
      lengths,
      inputs,
      (at) => from.memory[inFrom(batch, at)],
      index,
    );
  }
}

/** A contiguous array with its axes in `order`, seen in the user's order. */
function newCopy({ dtype, shape }, order) {
  const copy = newDense(dtype, permuted(shape, order));
  return { ...copy, shape, strides: shape.map((_, axis) => copy.strides[order.indexOf(axis)]) };
}

test('a route transforms the right elements, whatever the layouts', () => {
  const kinds = new Set();
  for (let i = 0; i < 1500; i++) {
    const transform = someTransform();
    const { kind, input, output } = transform;
    // A longer input is cut.
    const stored = input.shape.map(
      (extent, axis) => extent + Number(transform.axes.includes(axis) && oneIn(5)),
    );
    const x = fill(newArray(input.dtype, stored), () => 1 + below(99));
    const into = newArray(output.dtype, output.shape);
    const route = planRoute(transform, oneIn(6) ? undefined : x, into);
    const from = route.copiesInput
      ? fill(newCopy(input, route.order), (index) => get(x, index))
      : x;
    const to = route.copiesOutput ? newCopy(output, route.order) : into;
    execute(kind, route.geometry, from, to);

    const title = JSON.stringify({ transform, x, into }, (key, value) =>
      key === 'memory' ? undefined : value,
    );
    expect(elementsOf(to), title).toEqual(byDefinition(transform, x));
    expect(countWritten(to), title).toBe(sizeOf(output.shape));
    kinds.add([kind, route.copiesInput, route.copiesOutput, route.geometry.lengths.length].join());
  }
  expect(kinds.size).toBe(3 * 2 * 2 * 3);
});
