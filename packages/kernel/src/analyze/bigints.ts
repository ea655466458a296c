// The range of each operation on bigints.
import type { ScalarName } from '@cuda-ts/core';
import { type BigRange, joinBig, type Range, whole } from '../facts.js';
import { bigRangeOf, type Expression, operandsOf, type Variable } from '../ir.js';

/** No machine type goes past `limit`. A bound that would stands for infinity, as `unbounded`. */
const [limit, unbounded] = [1n << 128n, 1n << 400n];

const least = (values: readonly bigint[]): bigint => values.reduce((a, b) => (a < b ? a : b));
const most = (values: readonly bigint[]): bigint => values.reduce((a, b) => (a > b ? a : b));

export function bigRange(...values: bigint[]): BigRange {
  const [lo, hi] = [least(values), most(values)];
  return {
    lo: lo < -limit ? -unbounded : least([lo, limit]),
    hi: hi > limit ? unbounded : most([hi, -limit]),
  };
}

export function bigDTypeRange(dtype: ScalarName): BigRange {
  return dtype === 'int64' ? bigRange(-(2n ** 63n), 2n ** 63n - 1n) : bigRange(0n, 2n ** 64n - 1n);
}

export function bigRangeOfNumber({ lo, hi }: Range): BigRange {
  const bound = (value: number): bigint =>
    Number.isFinite(value) ? BigInt(value) : BigInt(Math.sign(value)) * unbounded;
  return bigRange(bound(lo), bound(hi));
}

export function numberRangeOfBig({ lo, hi }: BigRange): Range {
  return whole(Number(lo), Number(hi));
}

function corners(a: BigRange, b: BigRange, apply: (x: bigint, y: bigint) => bigint): BigRange {
  return bigRange(apply(a.lo, b.lo), apply(a.lo, b.hi), apply(a.hi, b.lo), apply(a.hi, b.hi));
}

const magnitude = ({ lo, hi }: BigRange): bigint => most([-lo, hi]);

/** A negative count is refused later, and a larger one changes nothing here. */
const countOf = (n: bigint): bigint => least([most([n, 0n]), 130n]);

function bitwise(a: BigRange, b: BigRange): BigRange {
  const ones = (1n << BigInt(most([a.hi, b.hi, ~a.lo, ~b.lo]).toString(2).length)) - 1n;
  return bigRange(a.lo < 0n || b.lo < 0n ? ~ones : 0n, ones);
}

const rules: Readonly<Record<string, (a: BigRange, b: BigRange) => BigRange>> = {
  '+': (a, b) => bigRange(a.lo + b.lo, a.hi + b.hi),
  '-': (a, b) => bigRange(a.lo - b.hi, a.hi - b.lo),
  '*': (a, b) => corners(a, b, (x, y) => x * y),
  '/': (a, b) =>
    b.lo > 0n
      ? corners(a, b, (x, y) => x / y)
      : b.lo === 0n
        ? bigRange(a.lo, a.hi, 0n)
        : bigRange(-magnitude(a), magnitude(a)),
  '%'(a, b) {
    const bound = most([magnitude(b) - 1n, 0n]);
    return bigRange(
      0n,
      a.lo < 0n ? most([a.lo, -bound]) : 0n,
      a.hi > 0n ? least([a.hi, bound]) : 0n,
    );
  },
  '**'(a, b) {
    const bound = most([magnitude(a), 1n]) ** countOf(b.hi);
    return bigRange(a.lo < 0n ? -bound : 0n, bound);
  },
  '<<': (a, b) => corners(a, b, (x, n) => x << countOf(n)),
  '>>': (a, b) => corners(a, b, (x, n) => x >> countOf(n)),
  '&': (a, b) =>
    a.lo < 0n && b.lo < 0n
      ? bitwise(a, b)
      : bigRange(0n, least([a, b].filter(({ lo }) => lo >= 0n).map(({ hi }) => hi))),
  '|': bitwise,
  '^': bitwise,
  '~': (a) => bigRange(~a.hi, ~a.lo),
  negate: (a) => bigRange(-a.hi, -a.lo),
};

export function bigintRange(name: string, operands: readonly BigRange[]): BigRange {
  const [a, b = a] = operands as [BigRange, BigRange?];
  return (rules[name] as (typeof rules)[string])(a, b);
}

/** No thread lives for 2^60 additions, so a sum of 64-bit terms that starts below half of this stays below it. */
const largestSum = 2n ** 126n;

/** The range that an assignment leaves in its variable. */
export function assignedBigRange(variable: Variable, value: Expression): BigRange {
  const { lo, hi } = bigRangeOf(value);
  const isSum = value.kind === 'operator' && /^[-+]$/.test(value.name);
  const [old, term] = operandsOf(value);
  const isStep =
    isSum &&
    old.kind === 'read' &&
    old.variable === variable &&
    magnitude(bigRangeOf(old)) <= largestSum &&
    magnitude(bigRangeOf(term)) <= 2n ** 64n;
  if (isStep) return { lo: most([lo, -largestSum]), hi: least([hi, largestSum]) };
  // Any other value that comes close is put past the limit, so that it is never taken for such a sum.
  return {
    lo: lo < -largestSum / 2n ? least([lo, -largestSum - 1n]) : lo,
    hi: hi > largestSum / 2n ? most([hi, largestSum + 1n]) : hi,
  };
}

const upperLimits = [0n, 2n ** 63n - 1n, 2n ** 64n - 1n, largestSum, 2n ** 127n - 1n, unbounded];
const lowerLimits = [0n, -(2n ** 63n), -largestSum, -(2n ** 127n), -unbounded];

export function widenBig(old: BigRange, next: BigRange): BigRange {
  const { lo, hi } = joinBig(old, next);
  return {
    lo: lo < old.lo ? (lowerLimits.find((each) => each <= lo) as bigint) : lo,
    hi: hi > old.hi ? (upperLimits.find((each) => each >= hi) as bigint) : hi,
  };
}
