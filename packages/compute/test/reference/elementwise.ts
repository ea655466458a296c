import { isWide } from '../support/dtypes.js';
import { HostArray } from '../support/host-array.js';
import { axisOf, lanesAlong } from './lanes.js';

const meanings = new WeakMap();

/** Tells the reference what an operator does, where calling it would not. */
export function meaning(operator, inJavaScript) {
  meanings.set(operator, inJavaScript);
  return operator;
}

export const callable = (operator) => meanings.get(operator) ?? operator;

function commonShape(arrays) {
  const rank = Math.max(...arrays.map(({ shape }) => shape.length));
  return Array.from({ length: rank }, (_, axis) => {
    const extents = arrays.map(({ shape }) => shape.at(axis - rank) ?? 1);
    return extents.find((extent) => extent !== 1) ?? 1;
  });
}

/** It infers no dtype: the default is always the first array's. */
export function map(inputs, operator, { dtype, imports } = {}) {
  const arrays = inputs.filter((input) => input instanceof HostArray);
  const [shape, apply, gpu] = [commonShape(arrays), callable(operator), { imports }];
  const columns = inputs.map((input) => input.broadcastTo?.(shape).data);
  return new HostArray(dtype ?? arrays[0].dtype, shape, (i) =>
    apply(...inputs.map((input, j) => (columns[j] ? columns[j][i] : input)), gpu),
  );
}

export const lazy = (...lazyArguments) => Object.assign(map(...lazyArguments), { lazyArguments });

export const convert = ({ shape, data }, dtype) => new HostArray(dtype, shape, (i) => data[i]);

export function arange(range, dtype) {
  const given = typeof range === 'object' ? range : { stop: range };
  const exact = isWide(dtype) ? BigInt : Number;
  const [start, stop, step] = [given.start ?? 0, given.stop, given.step ?? 1].map(exact);
  const steps = isWide(dtype)
    ? Number((stop - start + step - (step > 0n ? 1n : -1n)) / step)
    : (stop - start) / step;
  const count = Math.max(Math.ceil(steps), 0);
  return new HostArray(dtype, [count], (i) => start + exact(i) * step);
}

export function linspace({ start, stop, count, endpoint = true }, dtype) {
  const step = (stop - start) / (endpoint ? count - 1 : count);
  return new HostArray(dtype, [count], (i) => {
    if (i === 0) return start;
    return endpoint && i === count - 1 ? stop : i * step + start;
  });
}

export function concat(arrays, { axis = 0 } = {}) {
  const [{ dtype, shape: first }] = arrays;
  const extent = arrays.reduce((total, { shape }) => total + shape.at(axis), 0);
  const result = new HostArray(dtype, first.with(axisOf(first, axis), extent));
  const lanes = lanesAlong(result.shape, axis);
  let start = 0;
  for (const { shape, data } of arrays) {
    for (const [i, lane] of lanesAlong(shape, axis).entries()) {
      for (let j = 0; j < lane.length; j++) result.data[lanes[i][start + j]] = data[lane[j]];
    }
    start += shape.at(axis);
  }
  return result;
}
