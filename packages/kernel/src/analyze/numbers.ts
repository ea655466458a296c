// The range of each operation on numbers, from those of its operands.
import type { ScalarName } from '@cuda-ts/core';
import {
  booleanRange,
  int32Range,
  isWithin,
  joinRanges,
  leastInt32,
  mayBe,
  mayBeInfinite,
  mostInt32,
  mostUint32,
  type Range,
  real,
  whole,
} from '../facts.js';

/** To what a non-integer operation rounds. */
export type Precision = 'float64' | 'float32';

export function constantRange(value: number): Range {
  const isFloat32 = Object.is(Math.fround(value), value);
  if (!Number.isSafeInteger(value)) return real(isFloat32, false);
  return whole(value + 0, value + 0, { isFloat32, mayBeNegativeZero: Object.is(value, -0) });
}

export function dtypeRange(dtype: ScalarName): Range {
  if (dtype === 'bool') return booleanRange;
  if (dtype.includes('float')) return real(dtype !== 'float64');
  const count = 2 ** Number(/\d+/.exec(dtype)?.[0]);
  return dtype.startsWith('u') ? whole(0, count - 1) : whole(-count / 2, count / 2 - 1);
}

/** Rounding keeps order, so the extremes are those of the bounds' own results. */
function corners(a: Range, b: Range, apply: (x: number, y: number) => number): [number, number] {
  const all = [apply(a.lo, b.lo), apply(a.lo, b.hi), apply(a.hi, b.lo), apply(a.hi, b.hi)];
  const known = all.map((each) => each || 0);
  return [Math.min(...known), Math.max(...known)];
}

function negated(a: Range): Range {
  const mayBeNegativeZero = mayBe(a, 0);
  return a.isWhole ? whole(0 - a.hi, 0 - a.lo, { ...a, mayBeNegativeZero }) : real(a.isFloat32);
}

function sum(a: Range, b: Range): Range {
  const cancels =
    (a.lo === -Infinity && b.hi === Infinity) || (a.hi === Infinity && b.lo === -Infinity);
  const [lo, hi] = [a.lo + b.lo, a.hi + b.hi];
  return whole(Number.isNaN(lo) ? -Infinity : lo, Number.isNaN(hi) ? Infinity : hi, {
    mayBeNaN: a.mayBeNaN || b.mayBeNaN || cancels,
    mayBeNegativeZero: a.mayBeNegativeZero && b.mayBeNegativeZero,
  });
}

function product(a: Range, b: Range): Range {
  const either = (test: (x: Range, y: Range) => boolean): boolean => test(a, b) || test(b, a);
  return whole(...corners(a, b, (x, y) => x * y), {
    mayBeNaN: either((x, y) => x.mayBeNaN || (mayBe(x, 0) && mayBeInfinite(y))),
    mayBeNegativeZero: either((x, y) => x.mayBeNegativeZero || (mayBe(x, 0) && y.lo < 0)),
  });
}

function remainder(a: Range, b: Range): Range {
  const most = Math.max(-b.lo, b.hi, 1) - 1;
  return whole(Math.max(Math.min(a.lo, 0), 0 - most), Math.min(Math.max(a.hi, 0), most), {
    mayBeNaN: a.mayBeNaN || b.mayBeNaN || mayBe(b, 0) || mayBeInfinite(a),
    mayBeNegativeZero: a.lo < 0 || a.mayBeNegativeZero,
  });
}

/** Of `round(a / b)`. */
export function quotientRange(round: (x: number) => number, a: Range, b: Range): Range {
  const isSigned = a.lo < 0 || b.lo < 0 || a.mayBeNegativeZero || b.mayBeNegativeZero;
  if (mayBe(b, 0) || mayBeInfinite(a)) {
    return whole(isSigned ? -Infinity : 0, Infinity, {
      mayBeNaN: true,
      mayBeNegativeZero: isSigned,
    });
  }
  const rest = { mayBeNaN: a.mayBeNaN || b.mayBeNaN, mayBeNegativeZero: isSigned };
  return whole(...corners(a, b, (x, y) => round(x / y)), rest);
}

/** The least 2^n - 1 that is at least `value`, an int32. */
const allOnes = (value: number): number => 2 ** (32 - Math.clz32(value)) - 1;

function shiftCount(count: Range): Range {
  if (count.lo === count.hi) return whole(count.lo & 31, count.lo & 31);
  return isWithin(count, 0, 31) ? count : whole(0, 31);
}

function bitwiseOr(a: Range, b: Range): Range {
  const most = allOnes(Math.max(a.hi, b.hi, ~a.lo, ~b.lo));
  return whole(a.lo < 0 || b.lo < 0 ? ~most : 0, most);
}

function inInt32([lo, hi]: [number, number]): Range {
  return lo >= leastInt32 && hi <= mostInt32 ? whole(lo, hi) : int32Range;
}

function shiftRight(a: Range, count: Range): Range {
  return whole(...corners(a, shiftCount(count), (x, n) => Math.floor(x / 2 ** n)));
}

function rounded(a: Range): Range {
  if (a.isWhole) return a;
  return whole(-Infinity, Infinity, {
    isFloat32: a.isFloat32,
    mayBeNaN: true,
    mayBeNegativeZero: true,
  });
}

function extreme(choose: (x: number, y: number) => number): (a: Range, b: Range) => Range {
  return (a, b) => {
    const both = joinRanges(a, b);
    return both.isWhole ? whole(choose(a.lo, b.lo), choose(a.hi, b.hi), both) : both;
  };
}

type Rule = (a: Range, b: Range) => Range;

/** These never round, whatever their operands. Those of the bitwise ones are int32s. */
const exactRules: Readonly<Record<string, Rule>> = {
  negate: negated,
  abs: (a) =>
    a.isWhole
      ? whole(Math.max(a.lo, 0 - a.hi, 0), Math.max(0 - a.lo, a.hi), {
          ...a,
          mayBeNegativeZero: false,
        })
      : real(a.isFloat32, false),
  sign: (a) => whole(Math.sign(a.lo), Math.sign(a.hi), a),
  floor: rounded,
  ceil: rounded,
  trunc: rounded,
  round: rounded,
  min: extreme(Math.min),
  max: extreme(Math.max),
  fround: () => real(true),
  f16round: () => real(true),
  int32: (a) => inInt32(a.mayBeNaN ? [Math.min(a.lo, 0), Math.max(a.hi, 0)] : [a.lo, a.hi]),
  '~': (a) => whole(~a.hi, ~a.lo),
  '&': (a, b) =>
    a.lo < 0 && b.lo < 0
      ? bitwiseOr(a, b)
      : whole(0, Math.min(a.lo < 0 ? mostInt32 : a.hi, b.lo < 0 ? mostInt32 : b.hi)),
  '|': bitwiseOr,
  '^': bitwiseOr,
  '<<': (a, b) => inInt32(corners(a, shiftCount(b), (x, n) => x * 2 ** n)),
  '>>': shiftRight,
  '>>>': (a, b) => shiftRight(a.lo >= 0 ? a : whole(0, mostUint32), b),
  imul: (a, b) => inInt32(corners(a, b, (x, y) => x * y)),
  clz32: () => whole(0, 32),
};

/** Whole operands give a whole result, which `precision` leaves alone. */
const wholeRules: Readonly<Record<string, Rule>> = {
  '+': sum,
  '-': (a, b) => sum(a, negated(b)),
  '*': product,
  '%': remainder,
};

export function numberRange(name: string, operands: readonly Range[], precision: Precision): Range {
  const [a, b = a] = operands as [Range, Range?];
  const rule = exactRules[name] ?? (a.isWhole && b.isWhole ? wholeRules[name] : undefined);
  if (rule) return rule(a, b);
  const isFloat32 = precision === 'float32';
  if (name === '%') return real(isFloat32 || (a.isFloat32 && b.isFloat32));
  // Rounding an operand to a float can give -0.
  return real(isFloat32, isFloat32 || name !== '+' || (a.mayBeNegativeZero && b.mayBeNegativeZero));
}

const upperLimits = [0, mostInt32, mostUint32, 2 ** 48, 2 ** 53, Infinity];
const lowerLimits = [0, -1, leastInt32, -(2 ** 53), -Infinity];

/** Covers both, and takes a bound that has moved to the next limit of a machine type. */
export function widenRange(old: Range, next: Range): Range {
  const both = joinRanges(old, next);
  if (!both.isWhole) return both;
  const lo = both.lo < old.lo ? lowerLimits.find((limit) => limit <= both.lo) : both.lo;
  const hi = both.hi > old.hi ? upperLimits.find((limit) => limit >= both.hi) : both.hi;
  const hasMoved = lo !== old.lo || hi !== old.hi;
  return hasMoved ? whole(lo as number, hi as number, { ...both, isFloat32: false }) : both;
}
