import { isTruthy, typeOf } from '../support/dtypes.js';
import { arrayOf, HostArray, placesOf } from '../support/host-array.js';
import { callable } from './elementwise.js';
import { folding, reduce } from './folds.js';
import { sort } from './sorting.js';

const placesIn = (x) => placesOf([x.data.length], [1]);
const countOf = ({ length }, dtype = 'int32') => new HostArray(dtype, [], () => length);

const padded = ({ dtype, data }, size, padding = typeOf(dtype).zero) =>
  new HostArray(dtype, [size], (i) => (i < data.length ? data[i] : padding));

function withPadded(select) {
  select.padded = (x, ...rest) => {
    const found = select(x, ...rest);
    const count = countOf(found.data, rest.at(-1)?.indexDType);
    return { values: padded(found, x.data.length), count };
  };
  return select;
}

function testOf(x, keep, { imports } = {}) {
  if (!(keep instanceof HostArray)) return (place) => callable(keep)(x.data[place], { imports });
  const { data } = keep.broadcastTo(x.shape);
  return (place) => isTruthy(data[place]);
}

export const filter = withPadded((x, keep, options?) =>
  x.take(placesIn(x).filter(testOf(x, keep, options))),
);

export const nonzero = withPadded((x, { indexDType = 'int32' } = {}) =>
  arrayOf(indexDType, placesIn(x).filter(testOf(x, x))),
);

export function partition(x, keep, options?) {
  const isKept = testOf(x, keep, options);
  const [kept, rest] = [placesIn(x).filter(isKept), placesIn(x).filter((i) => !isKept(i))];
  return { values: x.take([...kept, ...rest]), count: countOf(kept) };
}

const isEqual = (a, b) => a === b || Object.is(a, b);
const runStarts = (x) => placesIn(x).filter((i) => i === 0 || !isEqual(x.data[i - 1], x.data[i]));

export const unique = withPadded((x) => {
  const sorted = sort(arrayOf(x.dtype, x.data));
  return sorted.take(runStarts(sorted));
});

export function reduceByKey(keys, values, { op = 'sum', ...options } = {}) {
  const starts = runStarts(keys);
  const offsets = arrayOf('int32', [...starts, keys.data.length]);
  return { keys: keys.take(starts), values: reduce(values, op, { ...options, offsets }) };
}

reduceByKey.padded = (keys, values, options = {}) => {
  const [runs, [size]] = [reduceByKey(keys, values, options), keys.shape];
  const { start } = folding(values, options.op ?? 'sum', options);
  const count = countOf(runs.keys.data);
  return { keys: padded(runs.keys, size), values: padded(runs.values, size, start), count };
};
