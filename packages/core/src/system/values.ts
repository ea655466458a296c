// Converts NVML's numbers, enums and bit masks.
import type { Steps } from '../common/steps.js';

/** NVML fills an unsigned value that it does not know with ones. */
export function isAvailable(value: number | bigint): boolean {
  return value !== 2 ** 32 - 1 && value !== 2n ** 64n - 1n;
}

export function numberOf(value: number | bigint | undefined): number | undefined {
  return value !== undefined && isAvailable(value) ? Number(value) : undefined;
}

/** Undefined for a value that is newer than the table. */
export function nameOf<Name extends string, Value>(
  table: Readonly<Record<Name, Value>>,
  value: Value | undefined,
): Name | undefined {
  return namesOf(table).find((name) => table[name] === value);
}

export function namesOf<Name extends string>(table: Readonly<Record<Name, unknown>>): Name[] {
  return Object.keys(table) as Name[];
}

export function namesInMask<Name extends string>(
  table: Readonly<Record<Name, number | bigint>>,
  mask: number | bigint,
): Name[] {
  return namesOf(table).filter((name) => BigInt(table[name]) & BigInt(mask));
}

export function maskOf<Name extends string>(
  table: Readonly<Record<Name, bigint>>,
  names: readonly Name[],
): bigint {
  return names.reduce((mask, name) => mask | table[name], 0n);
}

/** A table of the constants that have this prefix, by the rest of their names in camel case. */
export function constantsOf(constants: object, prefix: RegExp): Record<string, number> {
  const camelCase = (name: string): string =>
    name.toLowerCase().replaceAll(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(
    Object.entries(constants as Record<string, number>)
      .filter(([name]) => prefix.test(name))
      .map(([name, value]) => [camelCase(name.replace(prefix, '')), value]),
  );
}

/** Undefined if every part is, so that a wholly unsupported reading is undefined too. */
export function unlessEmpty<T extends object>(parts: T): T | undefined {
  return Object.values(parts).some((part) => part !== undefined) ? parts : undefined;
}

/** Calls `read` with each value of a table, and returns the results under the same keys. */
export function* mapValues<Name extends string, Value, T>(
  table: Readonly<Record<Name, Value>>,
  read: (value: Value) => Steps<T | undefined>,
): Steps<Partial<Record<Name, T>> | undefined> {
  const results: Partial<Record<Name, T>> = {};
  for (const name of namesOf(table)) results[name] = yield* read(table[name]);
  return unlessEmpty(results);
}

/** Calls `read` for one item after another, and returns the results that are not undefined. */
export function* collect<Item, T>(
  items: Iterable<Item>,
  read: (item: Item) => Steps<T | undefined>,
): Steps<T[]> {
  const results: T[] = [];
  for (const item of items) {
    const result = yield* read(item);
    if (result !== undefined) results.push(result);
  }
  return results;
}

export function upTo(count: number): Iterable<number> {
  return Array.from({ length: count }).keys();
}
