import { outOfRange, show, unsupportedOption, wrongType, wrongValue } from './errors.js';

/** Ends a wait. Work that the GPU or a compiler has begun goes on. */
export interface AbortOptions {
  /** The promise rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

export function unknownOption(what: string, key: string, known: readonly string[]): TypeError {
  const choices = known.length > 0 ? `Its options are ${known.join(', ')}` : 'It has none';
  return unsupportedOption(`${what} has no option ${show(key)}. ${choices}`);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  // The first test is several times quicker, and passes the usual literal.
  if (typeof value === 'object' && value && Object.getPrototypeOf(value) === Object.prototype)
    return true;
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** Refuses a key that would otherwise be ignored. */
export function checkOptions(what: string, options: unknown, known: readonly string[]): void {
  if (!isRecord(options)) throw wrongType(`The options of ${what}`, 'an object', options);
  for (const key in options) {
    if (!known.includes(key)) throw unknownOption(what, key, known);
  }
  const { signal } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw wrongType('signal', 'an AbortSignal', signal);
  }
}

/** Returns an integer from `lowest` to `highest`, and throws for anything else. */
export function checkInteger(
  what: string,
  value: unknown,
  lowest = 0,
  highest = Number.MAX_SAFE_INTEGER,
): number {
  if (typeof value !== 'number') throw wrongType(what, 'a number', value);
  if (!Number.isInteger(value) || value < lowest || value > highest) {
    throw outOfRange(what, `an integer from ${lowest} to ${highest}`, value);
  }
  return value;
}

/** Returns a boolean, and throws for anything else. */
export function checkBoolean(what: string, value: unknown): boolean {
  if (typeof value !== 'boolean') throw wrongType(what, 'a boolean', value);
  return value;
}

export function checkString(what: string, value: unknown): string {
  if (typeof value !== 'string') throw wrongType(what, 'a string', value);
  return value;
}

/** Returns the checked elements in a new array, so later changes to the original do not count. */
export function checkArray<T>(
  what: string,
  value: unknown,
  checkElement: (what: string, element: unknown) => T,
): T[] {
  if (!Array.isArray(value)) throw wrongType(what, 'an array', value);
  const checked: T[] = [];
  for (const element of value) checked.push(checkElement(`${what}[${checked.length}]`, element));
  return checked;
}

/** Returns one of `choices`, and throws for anything else. */
export function checkOneOf<T>(what: string, value: unknown, choices: readonly T[]): T {
  if (!choices.includes(value as T)) {
    throw wrongValue(what, `one of ${choices.map(show).join(', ')}`, value);
  }
  return value as T;
}

export function checkKeyOf<Table extends object>(
  what: string,
  value: unknown,
  table: Table,
): keyof Table {
  return checkOneOf(what, value, Object.keys(table)) as keyof Table;
}

/** One checked value, or an array of them. */
export function oneOrEach<T>(
  what: string,
  value: unknown,
  check: (what: string, value: unknown) => T,
): T | T[] {
  return Array.isArray(value) ? checkArray(what, value, check) : check(what, value);
}

/** Python's addresses and handles come as numbers through JSON. */
export function checkAddress(what: string, value: unknown): bigint {
  if (typeof value !== 'bigint' && typeof value !== 'number') {
    throw wrongType(what, 'a bigint or a number', value);
  }
  const isExact = typeof value === 'bigint' || Number.isSafeInteger(value);
  if (!isExact || value < 0 || value >= 2n ** 64n) {
    throw outOfRange(what, 'an exact integer from 0 to 2^64 - 1', value);
  }
  return BigInt(value);
}

/** For an address that has no reason to come as a number. */
export function checkBigAddress(what: string, value: unknown): bigint {
  if (typeof value !== 'bigint') throw wrongType(what, 'a bigint', value);
  return checkAddress(what, value);
}

/** For the argument of a constructor that is not for users, which JavaScript cannot hide. */
export function checkMadeBy<T>(
  what: string,
  maker: string,
  value: T,
  Class: abstract new (...args: never[]) => T,
): T {
  if (!(value instanceof Class)) throw wrongType(what, `made by ${maker}`, value);
  return value;
}

export function checkPowerOf2(what: string, value: unknown): number {
  const checked = checkInteger(what, value, 1);
  if (2 ** Math.round(Math.log2(checked)) === checked) return checked;
  throw outOfRange(what, 'a power of 2', checked);
}
