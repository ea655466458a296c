import { inspect } from 'node:util';

const complaint = (name: string, expected: string, value: unknown): string =>
  `${name} must be ${expected}; received ${inspect(value, { depth: 0 })}`;

export function invalidType(name: string, expected: string, value: unknown): TypeError {
  const error = new TypeError(complaint(name, expected, value));
  return Object.assign(error, { code: 'ERR_INVALID_ARG_TYPE' });
}

export function invalidValue(name: string, expected: string, value: unknown): RangeError {
  const error = new RangeError(complaint(name, expected, value));
  return Object.assign(error, { code: 'ERR_INVALID_ARG_VALUE' });
}

export function checkOneOf(
  name: string,
  value: unknown,
  allowed: readonly (string | number)[],
): void {
  if (allowed.some((choice) => choice === value)) return;
  const invalid = typeof value === typeof allowed[0] ? invalidValue : invalidType;
  throw invalid(name, `one of ${allowed.map((choice) => inspect(choice)).join(', ')}`, value);
}

export function checkText(name: string, value: unknown, form: RegExp, expected: string): void {
  if (typeof value !== 'string') throw invalidType(name, `a string: ${expected}`, value);
  if (!form.test(value)) throw invalidValue(name, expected, value);
}

export function checkArray(name: string, value: unknown): void {
  if (!Array.isArray(value)) throw invalidType(name, 'an array', value);
}

export function checkOptions(options: unknown, keys: readonly string[]): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw invalidType('options', 'an object', options);
  }
  for (const key of Object.keys(options)) checkOneOf('each key of options', key, keys);
}
