// The C++ types of elements.
import { array, cppType, type DType, struct, type StructType } from '@cuda-ts/core';
import { wrongValue } from '@cuda-ts/core/arguments';
import type { Step } from '../ir.js';
import type { Layout } from '../layout.js';
import { identifierFor, Names } from './names.js';

/** The identifier of each member, in order. One that has to change takes no other's name. */
function memberNames({ fields }: StructType): Map<string, string> {
  const names = new Names();
  const all = fields.map(({ name }) => name);
  const kept = new Set(all.filter((name) => identifierFor(name) === name && names.fresh(name)));
  return new Map(all.map((name) => [name, kept.has(name) ? name : names.fresh(name)]));
}

/** The same layout, with names that C++ takes. */
function renamed(dtype: DType): DType {
  if (typeof dtype === 'string' || dtype.kind === 'pointer') return dtype;
  if (dtype.kind === 'array') {
    const element = renamed(dtype.element);
    return element === dtype.element ? dtype : array(element, dtype.length);
  }
  const members = [...memberNames(dtype)].map(
    ([name, identifier]) => [identifier, renamed(dtype.members[name] as DType)] as const,
  );
  if (members.every(([name, each]) => dtype.members[name] === each)) return dtype;
  const places = ({ fields, itemSize }: StructType): string =>
    `${fields.map(({ offset }) => offset).join()} ${itemSize}`;
  const same = [false, true]
    .map((packed) => struct(Object.fromEntries(members), { packed, align: dtype.alignment }))
    .find((each) => places(each) === places(dtype));
  if (same) return same;
  throw wrongValue(
    'The fields of a struct with gaps of its own',
    'named as C++ variables can be',
    Object.keys(dtype.members),
  );
}

export class Types {
  readonly definitions: string[] = [];
  readonly #names: Names;
  readonly #structs = new Map<DType, string>();
  readonly #packed = new Map<DType, boolean>();
  readonly #members = new Map<DType, Map<string, string>>();

  constructor(names: Names) {
    this.#names = names;
  }

  /** Defines a struct at its first use, under a name that begins with `hint`. */
  spell({ dtype }: Layout, hint: string): string {
    if (typeof dtype === 'string') return cppType(dtype);
    let name = this.#structs.get(dtype);
    if (name === undefined) {
      this.#structs.set(dtype, (name = this.#names.fresh(`${hint}_element`)));
      this.definitions.push(`${cppType(renamed(dtype)).replace('{', `${name} {`)};`);
    }
    return name;
  }

  /** Whether a member may be misaligned, which C++ forgets in a half's operators and a vector's lanes. */
  isPacked({ dtype }: Layout): boolean {
    if (typeof dtype === 'string') return false;
    const known = this.#packed.get(dtype) ?? cppType(renamed(dtype)).includes('((packed))');
    this.#packed.set(dtype, known);
    return known;
  }

  isDefined(type: string): boolean {
    return [...this.#structs.values()].includes(type);
  }

  /** `holder` with one step taken. An item needs its `index`. */
  step(holder: string, { parent: { dtype }, member }: Step, index: () => string): string {
    if (typeof dtype === 'string') {
      if (member !== undefined) return `${holder}.${member === 're' ? 'x' : 'y'}`;
      const lane = index();
      return /^[0-3]$/.test(lane) && lane < (dtype.at(-1) as string)
        ? `${holder}.${'xyzw'[Number(lane)]}`
        : `(&${holder}.x)[${lane}]`;
    }
    if (member === undefined) return `${holder}[${index()}]`;
    const names = this.#members.get(dtype) ?? memberNames(dtype as StructType);
    this.#members.set(dtype, names);
    return `${holder}.${names.get(member)}`;
  }
}
