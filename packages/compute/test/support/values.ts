// Seeded inputs. Each array has one character: with NaN everywhere, every sum would be NaN.
import { below, fraction, oneIn, pick, word } from '../../../../test/chance.js';
import { isFloat, isWide, limitsOf, typeOf } from './dtypes.js';
import { HostArray, sizeOf } from './host-array.js';

const nonFinite = [NaN, Infinity, -Infinity];
const floatEdges = {
  float16: [65504, 2 ** -24],
  bfloat16: [255 * 2 ** 120, 2 ** -133],
  float32: [(2 ** 24 - 1) * 2 ** 104, 2 ** -149],
  float64: [Number.MAX_VALUE, Number.MIN_VALUE],
};

export function extremesOf(dtype) {
  if (!isFloat(dtype)) return [...limitsOf(dtype), 0, 1, -1];
  return [...nonFinite, ...[0, 1, ...floatEdges[dtype]].flatMap((value) => [value, -value])];
}

function anyValue(dtype) {
  if (dtype === 'bool') return () => oneIn(2);
  if (isWide(dtype)) return () => (BigInt(word()) << 32n) | BigInt(word());
  return isFloat(dtype) ? () => ((fraction() - 0.5) / 3) * (1 << below(17)) : word;
}

/** About two of the elements are rare ones. */
const sprinkled = (size, rare, common) => () => (below(size + 2) < 2 ? rare() : common());

// Each takes a scalar dtype and the array's size, and gives a source of elements.
const kinds = {
  any(dtype, size) {
    const [extremes, spread] = [extremesOf(dtype), anyValue(dtype)];
    const extreme = () => pick(extremes);
    const few = Array.from({ length: pick([1, 3, 40]) }, spread);
    return pick([
      spread,
      sprinkled(size, extreme, spread),
      sprinkled(size, spread, () => pick(few)),
      () => (oneIn(3) ? extreme() : spread()),
      () => pick([0, -0, 1, 2]),
      () => pick([0, -0, -1, -2]),
    ]);
  },
  /** Their sum is exact in any order. */
  terms(dtype, size) {
    if (!isFloat(dtype)) return kinds.any(dtype, size);
    const small = () => below(8) - 3 || pick([0, -0]);
    return oneIn(4) ? sprinkled(size, () => pick(nonFinite), small) : small;
  },
  /** Their product is exact in any order, and depends on each of them. */
  factors(dtype, size) {
    if (dtype === 'bool') return () => !oneIn(size + 1);
    const spread = anyValue(dtype);
    if (!isFloat(dtype)) return isWide(dtype) ? () => spread() | 1n : () => spread() | 1;
    const rare = oneIn(4) ? [...nonFinite, 0, -0] : [2, 0.5, 3];
    const unit = () => (oneIn(2) ? 1 : -1);
    return sprinkled(size, () => pick(rare), unit);
  },
  /** From none truthy to all. */
  flags(dtype, size) {
    const [truthy, falsy] = [true, false].map((wanted) => {
      const all = extremesOf(dtype).map(typeOf(dtype).store);
      const fitting = all.filter((value) => Boolean(value) === wanted);
      return () => pick(fitting);
    });
    const mixed = () => (oneIn(2) ? truthy() : falsy());
    const sparse = [sprinkled(size, truthy, falsy), sprinkled(size, falsy, truthy)];
    return pick([truthy, falsy, mixed, mixed, ...sparse]);
  },
  small: () => () => below(100),
  spread: anyValue,
  /** Stretches of equal neighbours. */
  runs(dtype, size) {
    const [next, length] = [kinds.any(dtype, 8), pick([1, 3, 100, size / 3])];
    let value = next();
    return () => (oneIn(length) ? (value = next()) : value);
  },
};

function sourceOf(dtype, size, kind) {
  const { build } = typeOf(dtype);
  if (!build) return kinds[kind](dtype, size);
  const sources = build((part) => sourceOf(part.dtype, size, kind));
  return () => build(({ name }) => sources[name]());
}

export function values(dtype, shape, kind: keyof typeof kinds = 'any') {
  const extents = [shape].flat();
  // A repeated factor would overflow, and a repeated term would leave the exact range.
  const mayRepeat = extents.length > 0 && kind !== 'factors' && sizeOf(extents) < 2 ** 20;
  if (!mayRepeat || !oneIn(10)) {
    return new HostArray(dtype, extents, sourceOf(dtype, sizeOf(extents), kind));
  }
  const repeatedAxis = below(extents.length);
  const once = extents.with(repeatedAxis, 1);
  const array = new HostArray(dtype, once, sourceOf(dtype, sizeOf(once), kind));
  return Object.assign(array.broadcastTo(extents), { repeatedAxis });
}

/** From 0 to below `limit`: spread evenly, or crowded on a few. */
export function indices(dtype, shape, limit) {
  const reach = Math.min(limit, Number(limitsOf(dtype)[1]) + 1);
  const few = [0, reach - 1, below(reach)];
  return new HostArray(dtype, [shape].flat(), oneIn(3) ? () => pick(few) : () => below(reach));
}
