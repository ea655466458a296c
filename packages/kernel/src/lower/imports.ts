// The values of `imports`, as they are at the time of the translation.
import { wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { types } from 'node:util';
import { type Place } from '../errors.js';
import { findLayout } from '../layout.js';
import { parseFunction } from '../syntax/parse.js';
import {
  type Aggregate,
  type Closure,
  constant,
  fixedObject,
  scalar,
  undefinedValue,
  type Value,
} from './values.js';

const mostValues = 16_384;

function isPlainObject(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  // A module's namespace has no prototype, and another realm has its own Object.prototype.
  const prototype = Object.getPrototypeOf(value) as object | null;
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export class Imports {
  readonly #place: Place;
  readonly #math: Aggregate;
  readonly #toClosure: (source: Closure['source']) => Closure;
  readonly #known = new Map<unknown, Value | undefined>();
  #count = 0;

  constructor(place: Place, math: Aggregate, toClosure: (source: Closure['source']) => Closure) {
    this.#place = place;
    this.#math = math;
    this.#toClosure = toClosure;
  }

  /** `path` is what messages call the value. */
  convert(path: string, value: unknown): Value {
    this.#reserve(path, 1);
    if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean') {
      return scalar(constant(value, this.#place));
    }
    if (typeof value === 'string') return { kind: 'string', text: value };
    if (value === undefined) return undefinedValue;
    if (!this.#known.has(value))
      this.#known.set(value, undefined).set(value, this.#convertObject(path, value));
    const known = this.#known.get(value);
    if (!known) throw wrongValue(path, 'free of cycles', value);
    return known;
  }

  #reserve(path: string, count: number): void {
    if ((this.#count += count) <= mostValues) return;
    throw wrongValue(
      'imports',
      `at most ${mostValues} values, with larger tables passed as arrays`,
      path,
    );
  }

  #convertObject(path: string, value: unknown): Value {
    if (typeof value === 'function') {
      const ofMath = Reflect.get(Math, value.name) === value && this.#math.fields.get(value.name);
      return ofMath || this.#toClosure(parseFunction(value, path));
    }
    const layout = findLayout(value);
    if (layout) return { kind: 'dtype', layout };
    const isList = Array.isArray(value) || types.isTypedArray(value);
    if (!isList && !isPlainObject(value)) {
      throw wrongType(
        path,
        'a constant, a function, a dtype, or an array or plain object of those',
        value,
      );
    }
    if (isList && value.length > mostValues) this.#reserve(path, value.length);
    const entries = isList
      ? Array.from(value as ArrayLike<unknown>, (each, i) => [String(i), each] as const)
      : Object.entries(value);
    const fields = entries.map(([key, each]): [string, Value] => [
      key,
      this.convert(isList ? `${path}[${key}]` : `${path}.${key}`, each),
    ]);
    return { ...fixedObject(path, fields), isTuple: isList };
  }
}
