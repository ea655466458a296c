import { readFileSync } from 'node:fs';
import type { Major } from '../api/index.js';

export interface FunctionFacts {
  /** The name after macro expansion. The bare name is often an older entry point. */
  symbol: string;
  returns: string;
  /** C types by parameter name, in order. */
  parameters: Record<string, string>;
}

export interface EnumFacts {
  kind: 'enum';
  size: number;
  values: Record<string, number>;
}

export interface StructFacts {
  kind: 'struct';
  size: number;
  alignment: number;
  fields: Record<string, { type: string; offset: number }>;
}

export type TypeFacts =
  { kind: 'alias'; type: string } | { kind: 'handle' } | EnumFacts | StructFacts;

/** What one library's header says in one release: the contents of `api/<major>/<library>.json`. */
export interface Facts {
  toolkit: string;
  functions: Record<string, FunctionFacts>;
  types: Record<string, TypeFacts>;
  constants: Record<string, number>;
}

export function factsFile(major: Major, library: string): URL {
  return new URL(`../api/${major}/${library}.json`, import.meta.url);
}

export function readFacts(major: Major, library: string): Facts {
  return JSON.parse(readFileSync(factsFile(major, library), 'utf8')) as Facts;
}

/** Looks up a name that has to be there, so that a slip in a description stops generation. */
export function required<T>(table: Record<string, T>, name: string, what: string): T {
  const value = table[name];
  if (value === undefined) throw new Error(`There is no ${what} named ${name}`);
  return value;
}

export function enumValues(facts: Facts, name: string): Record<string, number> {
  const type = required(facts.types, name, 'type');
  if (type.kind !== 'enum') throw new Error(`${name} is not an enum`);
  return type.values;
}
