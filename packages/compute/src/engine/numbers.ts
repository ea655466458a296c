import { checkInteger, outOfRange, wrongType } from '@cuda-ts/core/arguments';

export function checkFinite(what: string, value: unknown): number {
  if (typeof value !== 'number') throw wrongType(what, 'a number', value);
  if (!Number.isFinite(value)) throw outOfRange(what, 'finite', value);
  return value;
}

/** A bigint, or a number that is exactly one. */
export function checkWhole(what: string, value: unknown): bigint {
  return typeof value === 'bigint'
    ? value
    : BigInt(checkInteger(what, value, Number.MIN_SAFE_INTEGER));
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(Math.max(value, lowest), highest);
}

/** The least `n` for which 2^n is at least `value`, up to 30. */
export function bitsFor(value: number): number {
  return 32 - Math.clz32(clamp(Math.ceil(value), 1, 2 ** 30) - 1);
}
