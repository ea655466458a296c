import type { ArrayRole, CallbackRole, ListRole, Role } from '../../api/roles.js';
import { type CType, declare, inner, parseType } from '../c-type.js';
import { required } from '../facts.js';
import { within } from './usage-tracker.js';
import {
  type CallbackPlan,
  type ListMember,
  type Member,
  type Place,
  type OutputArraysPlan,
  type Shape,
  sizeOf,
} from './model.js';
import { address, type Shapes, withoutNull } from './shapes.js';

type Declared = Record<string, { type: string; offset: number }>;

export function asWords(parameters: [string, string][]): Declared {
  return Object.fromEntries(parameters.map(([name, type], i) => [name, { type, offset: 8 * i }]));
}

/** A struct's fields or a function's parameters, whose roles refer to one another. */
export class Siblings {
  readonly roles: Record<string, Role>;
  /** Those that are filled in, or read, on behalf of another. */
  readonly hidden = new Set<string>();

  constructor(
    private readonly shapes: Shapes,
    readonly declared: Declared,
    roles: Record<string, Role> = {},
    ruled: Record<string, Role> = {},
  ) {
    const own = Object.entries(roles).filter(([name]) =>
      shapes.usage.note(roles, name, name in declared),
    );
    this.roles = { ...ruled, ...Object.fromEntries(own) };
    for (const name of Object.values(this.roles).flatMap(servants)) {
      this.spelling(name);
      this.hidden.add(name);
    }
  }

  spelling(name: string): string {
    return required(this.declared, name, 'sibling').type;
  }

  type(name: string): CType {
    return parseType(this.spelling(name));
  }

  offset(name: string): number {
    return required(this.declared, name, 'sibling').offset;
  }

  /** Of an integer or a handle, or of the one that a sibling points to. */
  place(name: string): Place {
    const type = this.type(name);
    const indirect = type.pointers > 0;
    const shape = this.shapes.of(indirect ? inner(type) : type);
    if (shape.is !== 'scalar') throw new Error(`${name} is not a scalar`);
    return { offset: this.offset(name), size: sizeOf(shape), indirect };
  }

  maybePlace(name: string | undefined): Place | undefined {
    return name === undefined ? undefined : this.place(name);
  }

  /** Runs `plan` for each sibling that is not hidden. */
  each<T>(plan: (name: string, role: Role | undefined) => T[]): T[] {
    return Object.keys(this.declared)
      .filter((name) => !this.hidden.has(name))
      .flatMap((name) =>
        within(declare(this.spelling(name), name), () => plan(name, this.roles[name])),
      );
  }

  /** The member for a role that means the same in a struct and in a prototype. */
  member(name: string, role: Role | undefined): Member {
    const [type, offset] = [this.type(name), this.offset(name)];
    const plain = (shape: Shape, key?: string): Member => ({
      is: 'plain',
      name,
      offset,
      shape,
      key: this.maybePlace(key),
    });
    switch (role?.role) {
      case undefined:
        return plain(this.shapes.of(type));
      case 'value': {
        const shape = this.shapes.of(parseType(role.type ?? this.spelling(name)));
        if (!role.or || shape.is !== 'scalar') return plain(shape, role.key);
        return plain({ ...shape, input: `${role.or} | ${shape.input}` });
      }
      case 'neverNull':
        return plain(withoutNull(this.shapes.of(type)));
      case 'permanentText':
        if (this.shapes.of(type).is !== 'text') throw new Error('it is not a string');
        return plain({ is: 'text', optional: false, isPermanent: true });
      case 'address':
        if (this.shapes.facts.types[type.base]?.kind !== 'callback') inner(type);
        return plain(address);
      case 'in':
      case 'out':
      case 'inOut': {
        const optional = role.optional ?? false;
        if (role.role === 'in' && type.base === 'char') return plain({ is: 'text', optional });
        const to = role.of ? this.shapes.ofSpec(role.of) : this.shapes.of(inner(type));
        return plain({ is: 'pointer', to, optional }, role.key);
      }
      case 'array':
        return this.#array(name, role);
      case 'code':
        return { ...this.#list(name, role), of: { is: 'code' }, use: 'counts' };
      case 'list':
        return this.#list(name, role);
      case 'borrowed': {
        const indirect = type.pointers > 1;
        const of = this.shapes.element(indirect ? inner(inner(type)) : inner(type));
        const at = { offset, size: 8, indirect };
        return { is: 'list', name, at, of, use: 'output', count: this.place(role.count) };
      }
      case 'kernelArguments':
        return {
          is: role.role,
          name,
          offset,
          kernel: role.kernel.map((each) => this.offset(each)),
        };
      case 'callback':
        return this.#callback(name, role);
      default:
        throw new Error(`the role "${role?.role}" does not apply here`);
    }
  }

  /** The output arrays: the siblings whose role is 'list'. `spare` holds a count that none of them does. */
  outputArrays(spare?: Place): OutputArraysPlan | undefined {
    const lists = Object.entries(this.roles).flatMap(([name, role]) =>
      role.role === 'list' ? [{ role, member: this.#list(name, role) }] : [],
    );
    const [first] = lists;
    if (!first) return undefined;
    const count = first.member.count ?? spare;
    if (!count || lists.some(({ role }) => role.count !== first.role.count)) {
      throw new Error('its output arrays need one count');
    }
    return {
      arrays: lists.map(({ member }) => ({ offset: member.at.offset, of: member.of })),
      count,
      capacity: this.maybePlace(first.role.capacity),
      initial: typeof first.role.reserve === 'number' ? first.role.reserve : 0,
    };
  }

  #list(name: string, { count, of, key }: Omit<ListRole, 'role'>): ListMember {
    const type = this.type(name);
    return {
      is: 'list',
      name,
      at: { offset: this.offset(name), size: 8, indirect: false },
      of: this.shapes.element(typeof of === 'string' ? parseType(of) : inner(type)),
      use: 'output',
      count: this.maybePlace(count),
      capacity: type.length,
      key: this.maybePlace(key),
    };
  }

  #array(name: string, role: ArrayRole): ListMember {
    const list = this.#list(name, role);
    if (list.count?.indirect) throw new Error(`its count, ${role.count}, is a pointer`);
    const counter = Object.keys(this.declared).find((sibling) => {
      const other = this.roles[sibling];
      return (
        other?.role === 'array' && other.count === role.count && !other.optional && !other.shorterBy
      );
    });
    if (counter === undefined) throw new Error(`no array sets ${role.count}`);
    const { shorterBy, optional } = role;
    const use = counter === name ? 'counts' : 'matches';
    return { ...list, use, counter, shorterBy, optional };
  }

  #callback(name: string, { life, userData, stream }: CallbackRole): Member {
    return {
      is: 'callback',
      name,
      offset: this.offset(name),
      userData: this.offset(userData),
      life,
      stream: this.maybePlace(stream)?.offset,
      signature: planCallback(this.shapes, this.spelling(name)),
    };
  }
}

/** The siblings that a role takes care of. */
function servants(role: Role): string[] {
  const present = (...names: (string | undefined)[]): string[] =>
    names.filter((name) => name !== undefined);
  switch (role.role) {
    case 'array':
    case 'code':
    case 'openEnded':
      return present(role.count);
    case 'list':
      if (role.reserve !== 'given') return present(role.count, role.capacity);
      return role.capacity === undefined ? [] : present(role.count);
    case 'borrowed':
      return role.countGiven ? [] : [role.count];
    case 'attribute':
      return present(role.size);
    case 'attributes':
      return present(role.sizes);
    case 'callback':
    case 'cancelFlag':
      return [role.userData];
    default:
      return [];
  }
}

function planCallback(shapes: Shapes, name: string): CallbackPlan {
  const [type, names] = [shapes.facts.types[name], shapes.callbacks.get(name)];
  if (type?.kind !== 'callback' || names?.length !== type.parameters.length) {
    throw new Error(`${name} is not described as a callback`);
  }
  if (type.returns !== 'void' || names.length > 4) throw new Error(`${name} cannot be queued`);
  const siblings = new Siblings(
    shapes,
    asWords(names.map((each, i) => [each, type.parameters[i] ?? ''])),
  );
  const members = siblings.each((each): Member[] => {
    const { base, pointers } = siblings.type(each);
    if (each === 'userData' || each === 'length') return [];
    if (pointers === 0) return [siblings.member(each, undefined)];
    return [
      siblings.member(each, base === 'char' ? { role: 'list', count: 'length' } : { role: 'in' }),
    ];
  });
  return { name, userData: siblings.offset('userData'), arguments: members };
}
