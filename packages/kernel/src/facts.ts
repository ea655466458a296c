// What is known of a value. It decides which machine type can hold the value exactly.

/** Of a number, or of a boolean as 0 and 1. */
export interface Range {
  /** The bounds may be infinite, and then so may the value. */
  readonly lo: number;
  readonly hi: number;
  /** It is an integer, unless it is infinite or NaN. */
  readonly isWhole: boolean;
  /** A float holds it exactly. */
  readonly isFloat32: boolean;
  readonly mayBeNaN: boolean;
  readonly mayBeNegativeZero: boolean;
}

export interface BigRange {
  readonly lo: bigint;
  readonly hi: bigint;
}

export type Facts = Range | BigRange;

export const [leastInt32, mostInt32, mostUint32] = [-(2 ** 31), 2 ** 31 - 1, 2 ** 32 - 1];

/** Core refuses to launch with an array that has a longer axis. */
export const longestAxis = 2 ** 48;

export function isBig(facts: Facts): facts is BigRange {
  return typeof facts.lo === 'bigint';
}

export function whole(lo: number, hi: number, rest: Partial<Range> = {}): Range {
  return {
    lo,
    hi,
    isWhole: true,
    isFloat32: rest.isFloat32 === true || (lo >= -(2 ** 24) && hi <= 2 ** 24),
    mayBeNaN: rest.mayBeNaN === true,
    mayBeNegativeZero: rest.mayBeNegativeZero === true && lo <= 0 && hi >= 0,
  };
}

export function real(isFloat32: boolean, mayBeNegativeZero = true): Range {
  return {
    lo: -Infinity,
    hi: Infinity,
    isWhole: false,
    isFloat32,
    mayBeNaN: true,
    mayBeNegativeZero,
  };
}

export const [booleanRange, int32Range] = [whole(0, 1), whole(leastInt32, mostInt32)];

export function isWithin({ lo, hi }: Range, least: number, most: number): boolean {
  return lo >= least && hi <= most;
}

export function mayBe({ lo, hi }: Range, value: number): boolean {
  return lo <= value && hi >= value;
}

export function mayBeInfinite({ lo, hi }: Range): boolean {
  return lo === -Infinity || hi === Infinity;
}

export function joinRanges(a: Range, b: Range): Range {
  const isFloat32 = a.isFloat32 && b.isFloat32;
  const mayBeNegativeZero = a.mayBeNegativeZero || b.mayBeNegativeZero;
  if (!a.isWhole || !b.isWhole) return real(isFloat32, mayBeNegativeZero);
  const rest = { isFloat32, mayBeNegativeZero, mayBeNaN: a.mayBeNaN || b.mayBeNaN };
  return whole(Math.min(a.lo, b.lo), Math.max(a.hi, b.hi), rest);
}

export function joinBig(a: BigRange, b: BigRange): BigRange {
  return { lo: a.lo < b.lo ? a.lo : b.lo, hi: a.hi > b.hi ? a.hi : b.hi };
}

/** Covers the values of both, which are of one type. */
export function join(a: Facts, b: Facts): Facts {
  if (a === b) return a;
  return isBig(a) ? joinBig(a, b as BigRange) : joinRanges(a, b as Range);
}
