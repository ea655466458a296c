// Values at which machine types and JavaScript part ways.
import { storing } from '../runner/values.js';

const powers = [5, 7, 8, 15, 16, 21, 22, 23, 24, 26, 30, 31, 31, 31, 32, 32, 48, 52, 53, 53];
const largePowers = [54, 62, 63, 64, 84, 127, 128];
// Among them are ties and near ties for Math.round, float16, bfloat16 and float32.
const reals = [
  0.5,
  1.5,
  2.5,
  0.1,
  0.25,
  0.49999999999999994,
  0.5000000000000001,
  1e-7,
  1e-40,
  1e-46,
  5e-324,
  1e21,
  1e39,
  1e300,
  Number.MAX_VALUE,
  65_504,
  65_519.999,
  65_520,
  2 ** -25,
  2 ** -25 + 2 ** -70,
  1 + 2 ** -11,
  1 + 2 ** -11 + 2 ** -40,
  1 + 2 ** -8,
  1 + 2 ** -8 + 2 ** -40,
  1 + 2 ** -24,
  2 ** 23 - 0.5,
  2 ** 31 - 0.5,
  2 ** 32 + 0.5,
  2 ** 52 - 0.5,
  2 ** 63 + 2 ** 11,
  2 ** 83 + 2 ** 31,
];

const signed = (random, value) => (random.chance(0.35) ? -value : value);

/** A safe integer, or -0. */
export function wholeEdge(random) {
  const size = random.oneOf(
    [5, () => random.below(4)],
    [2, () => random.below(40)],
    [4, () => 2 ** random.pick(powers) + random.pick([-2, -1, -1, 0, 0, 1])],
    [1, () => random.below(2 ** random.pick(powers))],
  );
  return signed(random, Math.min(size, Number.MAX_SAFE_INTEGER));
}

export function numberEdge(random) {
  return random.oneOf(
    [5, () => wholeEdge(random)],
    [3, () => signed(random, random.pick(reals))],
    [1, () => signed(random, 2 ** random.pick([53, ...largePowers]))],
    [1, () => random.pick([Number.NaN, Infinity, -Infinity, -0])],
    [2, () => signed(random, random.fraction() * 2 ** (random.below(40) - 6))],
  );
}

export function bigintEdge(random) {
  const word = () => BigInt(random.below(2 ** 32));
  const size = random.oneOf(
    [3, () => BigInt(Math.abs(wholeEdge(random)))],
    [2, () => 2n ** random.pick([53n, 60n, 62n, 63n, 63n, 64n]) - BigInt(random.below(3))],
    [1, () => (word() << 32n) | word()],
  );
  return signed(random, size);
}

export function edgeOf(random, dtype) {
  if (dtype === 'bool') return random.chance(0.5);
  if (dtype.includes('float')) return storing[dtype](numberEdge(random));
  if (dtype.endsWith('64')) return storing[dtype](bigintEdge(random));
  const half = 2 ** (Number(/\d+/.exec(dtype)) - 1);
  return storing[dtype](
    random.chance(0.25) ? random.pick([half, half - 1, -1]) : wholeEdge(random),
  );
}

export function literal(value) {
  const text = Object.is(value, -0) ? '-0' : `${value}${typeof value === 'bigint' ? 'n' : ''}`;
  return text.startsWith('-') ? `(${text})` : text;
}
