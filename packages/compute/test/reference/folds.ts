// Reductions and scans, from left to right.
import {
  isComplex,
  isFloat,
  isHalf,
  isInteger,
  isTruthy,
  isWide,
  limitsOf,
  typeOf,
} from '../support/dtypes.js';
import { HostArray } from '../support/host-array.js';
import { callable } from './elementwise.js';
import { axesOf, coveringLanes, lanesAlong, segmentsOf } from './lanes.js';

function sumType(dtype) {
  if (dtype === 'bool' || isInteger(dtype)) return dtype.startsWith('u') ? 'uint64' : 'int64';
  return isHalf(dtype) ? 'float32' : dtype;
}

const meanType = (dtype) => (isWide(sumType(dtype)) ? 'float64' : sumType(dtype));

const named = {
  sum: (dtype) =>
    isComplex(dtype) ? (a, b) => ({ re: a.re + b.re, im: a.im + b.im }) : (a, b) => a + b,
  product(dtype) {
    if (!isComplex(dtype)) return isFloat(dtype) || isWide(dtype) ? (a, b) => a * b : Math.imul;
    return (a, b) => ({ re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re });
  },
  min: (dtype) => (isFloat(dtype) ? Math.min : (a, b) => (b < a ? b : a)),
  max: (dtype) => (isFloat(dtype) ? Math.max : (a, b) => (b > a ? b : a)),
};

const identities = {
  sum: () => 0,
  product: () => 1,
  min: (dtype) => limitsOf(dtype)[1],
  max: (dtype) => limitsOf(dtype)[0],
};

/** `start` is undefined if a lane begins with its first element. */
export function folding(x, op, options) {
  const dtype = options.dtype ?? (op === 'sum' || op === 'product' ? sumType(x.dtype) : x.dtype);
  const [{ store }, isNamed] = [typeOf(dtype), typeof op === 'string'];
  const [apply, gpu] = [isNamed ? named[op](dtype) : callable(op), { imports: options.imports }];
  const start = options.initial ?? (isNamed ? identities[op](dtype) : undefined);
  const combine = isNamed ? apply : (a, b) => apply(a, b, gpu);
  const step = (total, place) =>
    total === undefined ? store(x.data[place]) : store(combine(total, store(x.data[place])));
  return { dtype, start: start === undefined ? start : store(start), step };
}

function byLane(x, { axis, offsets, keepDims }, dtype, valueOf) {
  const lanes = offsets ? segmentsOf(x.shape[0], offsets.data) : lanesAlong(x.shape, axis);
  const axes = axesOf(x.shape, axis);
  const shape = x.shape.flatMap((extent, i) => (axes.includes(i) ? (keepDims ? 1 : []) : extent));
  return new HostArray(dtype, offsets ? [lanes.length] : shape, (i) => valueOf(lanes[i]));
}

export function reduce(x, op, options = {}) {
  const { dtype, start, step } = folding(x, op, options);
  return byLane(x, options, dtype, (lane) => lane.reduce(step, start));
}

export const sum = (x, options?) => reduce(x, 'sum', options);
export const product = (x, options?) => reduce(x, 'product', options);
export const min = (x, options?) => reduce(x, 'min', options);
export const max = (x, options?) => reduce(x, 'max', options);

export const any = (x, options = {}) =>
  byLane(x, options, 'bool', (lane) => lane.some((place) => isTruthy(x.data[place])));
export const all = (x, options = {}) =>
  byLane(x, options, 'bool', (lane) => lane.every((place) => isTruthy(x.data[place])));

function argBest(x, options, isBetter) {
  return byLane(x, options, options.indexDType ?? 'int32', (lane) => {
    let best = 0;
    for (let i = 1; i < lane.length && !Number.isNaN(x.data[lane[best]]); i++) {
      const value = x.data[lane[i]];
      if (Number.isNaN(value) || isBetter(value, x.data[lane[best]])) best = i;
    }
    return options.offsets ? lane[best] : best;
  });
}

export const argmin = (x, options = {}) => argBest(x, options, (a, b) => a < b);
export const argmax = (x, options = {}) => argBest(x, options, (a, b) => a > b);

const total = (lane, valueAt) => lane.reduce((sofar, place) => sofar + valueAt(place), 0);

const partsOf = ({ dtype, data }) =>
  isComplex(dtype) ? [(i) => data[i].re, (i) => data[i].im] : [(i) => Number(data[i])];

export function mean(x, options = {}) {
  return byLane(x, options, options.dtype ?? meanType(x.dtype), (lane) => {
    const [re, im] = partsOf(x).map((part) => total(lane, part) / lane.length);
    return im === undefined ? re : { re, im };
  });
}

export function variance(x, options = {}) {
  const real = { complex64: 'float32', complex128: 'float64' }[x.dtype] ?? meanType(x.dtype);
  return byLane(x, options, options.dtype ?? real, (lane) => {
    let squares = 0;
    for (const part of partsOf(x)) {
      const center = total(lane, part) / lane.length;
      squares += total(lane, (place) => (part(place) - center) ** 2);
    }
    return squares / Math.max(lane.length - (options.correction ?? 0), 0);
  });
}

export function scan(x, options = {}) {
  const { dtype, start, step } = folding(x, options.op ?? 'sum', options);
  const result = new HostArray(dtype, x.shape);
  for (const lane of coveringLanes(x, options)) {
    let before = start;
    for (const place of lane) {
      const after = step(before, place);
      result.data[place] = options.exclusive ? before : after;
      before = after;
    }
  }
  return result;
}
