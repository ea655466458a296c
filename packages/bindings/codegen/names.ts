import type { Names } from '../api/description.js';

export function namesIn(names: Names = ''): string[] {
  return names.split(/\s+/).filter(Boolean);
}

/** The keys of `table` that one name or pattern stands for. */
export function keysMatching(table: object, pattern: string): string[] {
  if (/^\w+$/.test(pattern)) return pattern in table ? [pattern] : [];
  const whole = new RegExp(`^(?:${pattern})$`);
  return Object.keys(table).filter((key) => whole.test(key));
}
