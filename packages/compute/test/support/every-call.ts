// One call of each function that queues its work and returns, on few dtypes so as to compile little.
import { lazy, sort } from '../reference/index.js';
import { below } from '../../../../test/chance.js';
import { arrayOf } from './host-array.js';
import { Affine, compose } from './operators.js';
import { indices, values } from './values.js';

const affine = (a, b, factor) => a * factor + b;
const square = (a) => a * a;
const isPositive = (a) => a > 0;

/** Nine segments, none empty. */
function offsetsWithin(length) {
  const step = Math.floor(length / 9);
  const inner = Array.from({ length: 8 }, (_, i) => (i + 1) * step - below(step));
  return arrayOf('int32', [0, ...inner, length]);
}

/** Each makes new values of the same shapes every time. A length is at least 9. */
export function everyCall(length) {
  const x = (kind?, shape = length) => values('float32', shape, kind);
  const matrix = (kind?) => x(kind, [3, length]);
  const maps = () => values(Affine, length, 'factors');
  const places = (shape = length) => indices('int32', shape, length);
  const segments = () => ({ offsets: offsetsWithin(length) });
  return Object.entries({
    map: () => [[x(), x(), length], affine, {}],
    convert: () => [x(), 'int32', {}],
    arange: () => [{ start: 3, stop: length }, 'float32'],
    linspace: () => [{ start: 1, stop: length, count: length }, 'float32'],
    concat: () => [[x(), x()], {}],
    sum: () => [x('terms'), {}],
    'sum of columns': () => [x('terms', [length, 3]), { axis: 0 }],
    'sum of segments': () => [x('terms'), segments()],
    'sum of a lazy': () => [lazy([x('terms')], square), {}],
    product: () => [x('factors'), {}],
    mean: () => [matrix('small'), { axis: 1 }],
    variance: () => [matrix('small'), { axis: 1, correction: length % 2 }],
    min: () => [x(), { initial: length }],
    max: () => [matrix(), { axis: 0 }],
    argmin: () => [x(), {}],
    argmax: () => [matrix(), { axis: 1 }],
    any: () => [x('flags'), {}],
    all: () => [x('flags'), {}],
    reduce: () => [maps(), compose, { initial: { a: 3, b: length } }],
    scan: () => [x('terms'), {}],
    'scan of rows': () => [matrix('terms'), { exclusive: true }],
    'scan of segments': () => [maps(), { op: compose, ...segments() }],
    sort: () => [x(), {}],
    'sort of segments': () => [x(), segments()],
    argsort: () => [matrix(), { descending: true }],
    sortByKey: () => [x(), x(), {}],
    topk: () => [matrix(), Math.min(length >> 1, 300), {}],
    searchSorted: () => [sort(x()), x(), {}],
    'filter.padded': () => [x(), isPositive],
    'nonzero.padded': () => [x('flags')],
    'unique.padded': () => [x()],
    'reduceByKey.padded': () => [x('runs'), x('terms')],
    partition: () => [x(), isPositive],
    bincount: () => [places(), { bins: length }],
    histogram: () => [x('small'), { bins: length, range: [0, length] }],
    gather: () => [x(), places(), {}],
    gatherAlong: () => [matrix(), places([3, length]), {}],
    scatter: () => [x(), places(), { into: x() }],
  }).map(([title, makeArguments]) => ({
    title,
    tolerance: title === 'mean' || title === 'variance' ? 1e-4 : undefined,
    make: () => [title.split(' ')[0], ...makeArguments()],
  }));
}
