import type { RecordDescription } from '../../api/description.js';
import { parseType } from '../c-type.js';
import { type FieldFacts, type RecordFacts, valueOf } from '../facts.js';
import { type Preset, sizeOf } from './model.js';
import type { Shapes } from './shapes.js';

export function planVersion(
  { description, facts }: Shapes,
  name: string,
  { fields, size }: RecordFacts,
  { version = name.replace(/_t$/, ''), sizeField }: RecordDescription,
): Preset | undefined {
  if (!description.hasVersionedStructs || !fields.version || version === false) return undefined;
  const value = valueOf(facts, version);
  if (value === undefined) throw new Error('cannot tell what its version field must be');
  const { offset } = fields.version;
  const place = { offset, size: 4, indirect: false };
  if (sizeField === undefined) return { place, bits: BigInt(value) };
  if (fields[sizeField]?.offset !== offset + 2)
    throw new Error('its size does not follow its version');
  // The two are written as one word.
  return { place, bits: BigInt(value + size * 2 ** 16) };
}

function presetOf(shapes: Shapes, name: string, { type, offset, initial }: FieldFacts): Preset[] {
  if (initial === undefined) throw new Error(`${name} has no initial value. Run "npm run api".`);
  if (initial === 0) return [];
  const shape = shapes.of(parseType(type));
  if (shape.is !== 'scalar' || shape.kind === 'Float64')
    throw new Error(`${name} cannot be preset`);
  const size = sizeOf(shape);
  const whole =
    shape.kind === 'Float32' ? new Int32Array(Float32Array.of(initial).buffer)[0] : initial;
  const bits = BigInt.asUintN(8 * size, BigInt(whole as number));
  return [{ place: { offset, size, indirect: false }, bits }];
}

/** What a struct's initializer macro sets. */
export function planInitializer(shapes: Shapes, { fields }: RecordFacts): Preset[] {
  return Object.entries(fields).flatMap(([name, field]) => presetOf(shapes, name, field));
}
