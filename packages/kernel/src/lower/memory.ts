// Reading and writing the elements of arrays.
import type { ScalarName } from '@cuda-ts/core';
import { type Place, refuse } from '../errors.js';
import { type Access, contains, type Expression, type Storage } from '../ir.js';
import { type Layout, scalarTypeOf } from '../layout.js';
import type { Builder, Period } from './builder.js';
import { numberOperand, refuseMixing, toBoolean, toInt32, toNumber } from './operators.js';
import {
  constant,
  describe,
  expressionOf,
  hasAxesLeft,
  type Reference,
  scalar,
  tuple,
  type Value,
} from './values.js';

/** As a typed array converts what is stored in it. */
export function converted(value: Expression, dtype: ScalarName, place: Place): Expression {
  const type = scalarTypeOf(dtype);
  if (type === 'boolean') return toBoolean(value, place);
  if (type === 'bigint') return value.type === 'bigint' ? value : refuseMixing(place);
  return (dtype.includes('int') ? toInt32 : numberOperand)(value, place);
}

export function accessOf({ storage, steps, layout }: Reference): Access {
  return { storage, steps, dtype: layout.dtype as ScalarName };
}

export function isScalar(reference: Reference): boolean {
  return reference.layout.kind === 'scalar' && !hasAxesLeft(reference);
}

/** Whether it can be indexed. */
export function isArray(reference: Reference): boolean {
  return hasAxesLeft(reference) || reference.layout.kind === 'array';
}

export function checkWritable({ storage }: Reference, place: Place): void {
  if (!storage.isConst) return;
  const advice =
    storage.space === 'value'
      ? 'Copy it first, with { ...it }.'
      : "Take 'const' out of its type in the signature.";
  refuse(place, `${storage.name} is read-only. ${advice}`);
}

function extentOf(storage: Storage, axis: number, place: Place): Expression {
  const length = storage.shape[axis];
  if (length !== undefined) return constant(length, place);
  return { kind: 'extent', storage, axis, type: 'number', operands: [], place };
}

export function lengthOf(reference: Reference, place: Place): Expression {
  const { storage, indices, layout } = reference;
  if (hasAxesLeft(reference)) return extentOf(storage, indices.length, place);
  return constant((layout as Layout & { kind: 'array' }).length, place);
}

/** A read or a write through a reference. */
interface Use {
  readonly reference: Reference;
  readonly place: Place;
  readonly time: number;
  readonly loops: readonly Period[];
}

/** Whether `store` may have replaced a struct that `use` had already chosen. */
function comesBetween(store: Use, { reference, time, loops }: Use): boolean {
  const { storage, steps } = store.reference;
  const chosen = reference.times[steps.length];
  if (storage !== reference.storage || chosen === undefined || store.time < chosen) return false;
  if (steps.some(({ member }, i) => member !== reference.steps[i]?.member)) return false;
  // A loop comes back to the use without choosing again.
  return store.time < (loops.find(({ start }) => start > chosen)?.end ?? time);
}

export class Memory {
  readonly #builder: Builder;
  readonly #uses: Use[] = [];
  /** The stores of whole structs and vectors. */
  readonly #replacements: Use[] = [];

  constructor(builder: Builder) {
    this.#builder = builder;
  }

  whole(storage: Storage): Reference {
    const times = [this.#builder.tick()];
    return { kind: 'reference', storage, indices: [], steps: [], layout: storage.element, times };
  }

  item(array: Reference, given: Expression, place: Place): Reference {
    if (given.type === 'boolean') refuse(place, 'A boolean is no index. Write Number(…).');
    const number = toNumber(given, place);
    // The C++ has an index twice, in its check and in its access.
    const hasIndices = contains(number, ({ kind }) => kind === 'load' || kind === 'pick');
    const indices = [...array.indices, hasIndices ? this.#builder.hold(number, 'index') : number];
    const { layout: parent, steps } = array;
    if (hasAxesLeft(array)) return { ...array, indices, times: [this.#builder.tick()] };
    const { element } = parent as Layout & { kind: 'array' };
    return {
      ...array,
      indices,
      steps: [...steps, { parent }],
      layout: element,
      times: this.#extend(array),
    };
  }

  member(struct: Reference, member: string, place: Place): Reference {
    const { layout: parent, steps } = struct;
    const members = parent.kind === 'struct' && !hasAxesLeft(struct) ? parent.members : undefined;
    const layout = members?.get(member);
    if (layout?.kind === 'opaque') {
      refuse(
        place,
        `${member} is a pointer, a text or a time, which a kernel cannot use. Pass it as numbers.`,
      );
    }
    if (layout)
      return {
        ...struct,
        steps: [...steps, { parent, member }],
        layout,
        times: this.#extend(struct),
      };
    const has = members
      ? `It has ${[...members.keys()].join(', ')}.`
      : 'It has a length, a shape and elements. Write a loop over them.';
    return refuse(place, `There is no ${member} in ${describe(struct)}. ${has}`);
  }

  shape(array: Reference, place: Place): Value {
    const { storage, indices } = array;
    const extents = hasAxesLeft(array)
      ? storage.shape.map((_, axis) => extentOf(storage, axis, place)).slice(indices.length)
      : [lengthOf(array, place)];
    return tuple(extents.map(scalar), this.#builder.tick());
  }

  /** A scalar is read, and anything larger stays a reference. */
  valueOf(reference: Reference, place: Place): Value {
    if (!isScalar(reference)) return reference;
    this.#noteUse(reference, place);
    const access = accessOf(reference);
    const type = scalarTypeOf(access.dtype);
    return scalar({ kind: 'load', access, type, operands: reference.indices, place });
  }

  /** The members or items of a struct or a vector. Undefined for an array of the signature. */
  partsOf(reference: Reference, place: Place): Map<string, Reference> | undefined {
    const { layout } = reference;
    if (isArray(reference)) {
      const length = lengthOf(reference, place);
      if (length.kind !== 'constant') return undefined;
      this.#builder.count(place, Number(length.value));
      const keys = Array.from({ length: Number(length.value) }, (_, i) => i);
      return new Map(keys.map((i) => [String(i), this.item(reference, constant(i, place), place)]));
    }
    const keys = layout.kind === 'struct' ? [...layout.members.keys()] : [];
    return new Map(keys.map((key) => [key, this.member(reference, key, place)]));
  }

  store(target: Reference, value: Value, place: Place): void {
    checkWritable(target, place);
    if (hasAxesLeft(target))
      refuse(place, 'A row cannot be assigned. Copy its elements in a loop.');
    const builder = this.#builder;
    const isOne = isScalar(target);
    const pairs = this.#pair(
      isOne ? target : (builder.freezeValue(target) as Reference),
      value,
      place,
    );
    // Each is read, with its own bounds check, before any is written.
    const values = pairs.map(([to, from]) => {
      const stored = converted(from, accessOf(to).dtype, place);
      return isOne ? stored : builder.freeze(stored);
    });
    pairs.forEach(([to], i) => {
      this.#noteUse(to, place);
      const operands = [...to.indices, values[i] as Expression];
      builder.assign(undefined, {
        kind: 'store',
        access: accessOf(to),
        type: 'boolean',
        operands,
        place,
      });
    });
    if (!isOne) this.#replacements.push(this.#useOf(target, place));
  }

  /**
   * In JavaScript, `const old = a[i]` still has the old object after `a[i] = …`. Here it is a place
   * in memory, which would have the new one. Call this at the end, when all loops are known.
   */
  refuseStaleReferences(): void {
    for (const use of this.#uses) {
      if (!this.#replacements.some((store) => comesBetween(store, use))) continue;
      const {
        place,
        reference: { storage },
      } = use;
      const problem = `This refers to an element of ${storage.name}, which may have been overwritten since.`;
      refuse(place, `${problem} Take a copy, as in const old = { ...${storage.name}[i] }.`);
    }
  }

  #noteUse(reference: Reference, place: Place): void {
    if (reference.steps.length > 0) this.#uses.push(this.#useOf(reference, place));
  }

  #useOf(reference: Reference, place: Place): Use {
    return { reference, place, time: this.#builder.tick(), loops: [...this.#builder.loops] };
  }

  #extend({ times }: Reference): number[] {
    return [...times, this.#builder.tick()];
  }

  #pair(target: Reference, value: Value, place: Place): [Reference, Expression][] {
    if (isScalar(target)) return [[target, expressionOf(value, place)]];
    const parts = this.partsOf(target, place) as Map<string, Reference>;
    const given = value.kind === 'reference' ? this.partsOf(value, place) : undefined;
    const fields = value.kind === 'aggregate' ? value.fields : given;
    if (fields?.size !== parts.size || [...parts.keys()].some((key) => !fields.has(key))) {
      const expected = isArray(target)
        ? `a tuple of ${parts.size}`
        : `an object with ${[...parts.keys()].join(', ')}`;
      refuse(place, `This is ${describe(value)}. Give ${expected}, or assign one field at a time.`);
    }
    return [...parts].flatMap(([key, part]) => {
      const field = fields.get(key) as Value;
      return this.#pair(part, given ? this.valueOf(field as Reference, place) : field, place);
    });
  }
}
