import type { LibraryDescription } from '../../api/description.js';
import type { Facts, FieldFacts } from '../facts.js';
import { namesIn } from '../names.js';
import type { Evaluate } from './read-types.js';

/** The initializer macros that a description names, by struct. */
export function initializersOf({ records = {} }: LibraryDescription): [string, string][] {
  return Object.entries(records).flatMap(([names, { initializer }]) =>
    initializer ? namesIn(names).map((name): [string, string] => [name, initializer.macro]) : [],
  );
}

function valueOf(expression: string, { type }: FieldFacts, evaluate: Evaluate): number {
  if (type !== 'float') return Number(evaluate(expression));
  // Only integers can be evaluated.
  const bits = Int32Array.of(Number(evaluate(`__builtin_bit_cast(int, ${expression})`)));
  return new Float32Array(bits.buffer)[0] as number;
}

/** Adds to each field its value in its struct's initializer macro. */
export function readInitializers(
  library: LibraryDescription,
  types: Facts['types'],
  evaluate: Evaluate,
): void {
  for (const [name, macro] of initializersOf(library)) {
    const record = types[name];
    if (record?.kind !== 'struct') continue;
    for (const [field, facts] of Object.entries(record.fields)) {
      facts.initial = valueOf(`(${name} ${macro}).${field}`, facts, evaluate);
    }
  }
}
