// The functions whose last places JavaScript leaves open.
import { numberEdge } from '../random/edges.js';
import { Random } from '../random/random.js';
import { storing } from '../runner/values.js';

const unary =
  'acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh tan tanh';

export const formulas = [
  ...unary.split(' ').map((name) => `Math.${name}(x)`),
  'Math.atan2(x, y)',
  'Math.hypot(x, y)',
  'Math.hypot(x, y, y)',
  'x ** y',
  'gpu.rsqrt(x)',
];

const block = 64;
const inV8 = { rsqrt: (x) => 1 / Math.sqrt(x) };
// oxlint-disable-next-line typescript/no-implied-eval
const functionOf = (...parts) => new Function(...parts);

/** Applies each formula to each pair. */
function caseOf(precision, pairs) {
  const lines = formulas.map((each, k) => `out[${k}][i] = ${each};`);
  return {
    signature: [`const ${precision}[][]`, 'float64[][]'],
    args: [pairs, formulas.map(() => pairs.map(() => 0))],
    options: { precision },
    grid: Math.ceil(pairs.length / block),
    block,
    body: functionOf(
      'gpu',
      'pairs',
      'out',
      `const i = gpu.index; if (i >= pairs.length) return; const [x, y] = pairs[i]; ${lines.join('\n')}`,
    ),
  };
}

const specials = [0, -0, 1, -1, Infinity, -Infinity, Number.NaN];
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);

function sampledPairs(precision) {
  const random = new Random(1);
  const spread = (size) => (2 * random.fraction() - 1) * size;
  const number = () =>
    random.oneOf(
      [1, () => numberEdge(random)],
      [4, () => spread(random.pick([1, 1, 4, 30, 90, 750]))],
      [1, () => Math.round(spread(40))],
      [1, () => 1 + spread(2 ** -random.below(40))],
      [1, () => (Math.round(spread(1000)) * Math.PI) / 2],
      [2, () => spread(2 ** spread(precision === 'float32' ? 140 : 1023))],
    );
  return range(1, 20_000).map(() => [number(), number()].map(storing[precision]));
}

/** Each is [formula, x, y, result]. */
function exactResults(precision) {
  const [least, most, tens] = precision === 'float32' ? [-149, 127, 10] : [-1074, 1023, 22];
  const twoTo = (k) => (k < 0 ? twoTo(k + 1) / 2 : Number(1n << BigInt(k)));
  return [
    ...range(least, most).map((k) => ['x ** y', 2, k, twoTo(k)]),
    ...range(least, most).map((k) => ['Math.log2(x)', twoTo(k), 0, k]),
    ...range(0, tens).map((k) => ['x ** y', 10, k, Number(`1e${k}`)]),
    ...range(0, tens).map((k) => ['Math.log10(x)', Number(`1e${k}`), 0, k]),
    ...range(-20, 20).flatMap((n) =>
      range(1, 5).map((k) => ['x ** y', n, k, Number(BigInt(n) ** BigInt(k))]),
    ),
    ...range(1, 20).flatMap((n) => [
      ['x ** y', n * n, 0.5, n],
      ['x ** y', n / 4, 3, (n * n * n) / 64],
      ['x ** y', 4, -n, twoTo(-2 * n)],
      ['Math.cbrt(x)', n * n * n, 0, n],
      ['Math.cbrt(x)', -n * n * n, 0, -n],
    ]),
    ['Math.hypot(x, y)', 3, 4, 5],
    ['Math.hypot(x, y)', -5, 12, 13],
    ['x ** y', 1, Infinity, Number.NaN],
  ];
}

function ulpsBetween(precision, a, b) {
  if (Number.isNaN(a) || Number.isNaN(b)) return Object.is(a, b) ? 0 : Infinity;
  const ordinal = (value) => {
    const size = Math.abs(value);
    const [bits] =
      precision === 'float32'
        ? new Int32Array(Float32Array.of(size).buffer)
        : new BigInt64Array(Float64Array.of(size).buffer);
    return value < 0 ? -BigInt(bits) : BigInt(bits);
  };
  return a === b ? 0 : Math.abs(Number(ordinal(a) - ordinal(b)));
}

/** Gives the largest distance from V8 for each formula, and the results that had to be exact and are not. */
export async function measure(precision, run) {
  const exact = exactResults(precision);
  const others = [...specials, 0.5, -0.5, 2, -2, 3, -3];
  const special = specials.flatMap((a) =>
    others.flatMap((b) => [
      [a, b],
      [b, a],
    ]),
  );
  const pairs = [...exact.map(([, x, y]) => [x, y]), ...special, ...sampledPairs(precision)];
  const { arrays } = await run(caseOf(precision, pairs));
  const inexact = [];
  const distances = formulas.map((formula, k) => {
    const evaluate = functionOf('gpu', 'x', 'y', `return ${formula};`);
    let worst = { formula, ulps: 0 };
    pairs.forEach(([x, y], i) => {
      const actual = arrays[1][k * pairs.length + i];
      const isListed = exact[i]?.[0] === formula;
      const expected = isListed ? exact[i][3] : storing[precision](evaluate(inV8, x, y));
      const isSpecial =
        i >= exact.length && i < exact.length + special.length && specials.includes(expected);
      if ((isListed || isSpecial) && !Object.is(actual, expected))
        inexact.push({ formula, x, y, actual, expected });
      const ulps = ulpsBetween(precision, actual, expected);
      if (ulps > worst.ulps) worst = { formula, ulps, x, y };
    });
    return worst;
  });
  return { distances, inexact };
}
