import { HostArray } from '../support/host-array.js';
import { callable } from './elementwise.js';
import { axisOf, coveringLanes, lanesAlong } from './lanes.js';

/** NaN is last, and -0 equals 0. */
function compareLoosely(a, b) {
  if (a < b) return -1;
  return a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

const compare = (a, b) =>
  compareLoosely(a, b) || Number(Object.is(b, -0)) - Number(Object.is(a, -0));

/** For each place of the result, the place in `x` and the index in its lane that it comes from. */
function ordering(x, options) {
  const { by, descending, imports } = options;
  const keys = by ? Array.from(x.data, (value) => callable(by)(value, { imports })) : x.data;
  const [places, indices] = [new Int32Array(keys.length), new Int32Array(keys.length)];
  const sign = descending ? -1 : 1;
  for (const lane of coveringLanes(x, options)) {
    const order = [...lane.keys()].sort((i, j) => sign * compare(keys[lane[i]], keys[lane[j]]));
    for (let i = 0; i < lane.length; i++) {
      places[lane[i]] = lane[order[i]];
      indices[lane[i]] = order[i];
    }
  }
  return { places, indices };
}

export function sort(x, options = {}) {
  if (x.shape.length > 1 || options.by || options.offsets || Array.isArray(x.data)) {
    return x.take(ordering(x, options).places, x.shape);
  }
  const sorted = x.data.toSorted();
  if (options.descending) sorted.reverse();
  return new HostArray(x.dtype, x.shape, (i) => sorted[i]);
}

export function argsort(x, options = {}) {
  const positions = ordering(x, options)[options.offsets ? 'places' : 'indices'];
  return new HostArray(options.indexDType ?? 'int32', x.shape, (i) => positions[i]);
}

export function sortByKey(keys, values, options = {}) {
  const { places } = ordering(keys, options);
  return { keys: keys.take(places, keys.shape), values: values.take(places, keys.shape) };
}

export function topk(x, k, { axis = -1, smallest, indexDType = 'int32' } = {}) {
  const sorted = ordering(x, { axis, descending: !smallest });
  const shape = x.shape.with(axisOf(x.shape, axis), k);
  const [values, indices] = [new HostArray(x.dtype, shape), new HostArray('int32', shape)];
  const whole = lanesAlong(x.shape, axis);
  for (const [i, lane] of lanesAlong(shape, axis).entries()) {
    for (let j = 0; j < k; j++) {
      values.data[lane[j]] = x.data[sorted.places[whole[i][j]]];
      indices.data[lane[j]] = sorted.indices[whole[i][j]];
    }
  }
  return { values, indices: new HostArray(indexDType, shape, (i) => indices.data[i]) };
}

/** How many of `sorted` come before `value`. */
export function rankIn(sorted, value, side) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const order = compareLoosely(sorted[middle], value);
    if (order < 0 || (order === 0 && side === 'right')) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const searchSorted = (sorted, values, { side = 'left', indexDType = 'int32' } = {}) =>
  new HostArray(indexDType, values.shape, (i) => rankIn(sorted.data, values.data[i], side));
