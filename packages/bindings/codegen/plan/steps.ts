import type { AttributeRole, OptionValuesRole, Role } from '../../api/roles.js';
import { valueOf } from '../facts.js';
import {
  isLate,
  type Member,
  type OptionKind,
  type Place,
  type Shape,
  type Step,
} from './model.js';
import { planScalar } from './scalars.js';
import { numeric, type Shapes } from './shapes.js';
import type { Siblings } from './siblings.js';

/** Stands for the position of an argument, until all are known. */
const argument = -1;

/** A struct that is passed by value does not fit in a word, so the word points to it. */
function byReference(member: Member): Member {
  if (member.is !== 'plain' || !['record', 'array'].includes(member.shape.is)) return member;
  return { ...member, shape: { is: 'pointer', to: member.shape, optional: false } };
}

/** Turns one function's parameters into the steps of its call. */
export class StepPlanner {
  constructor(
    private readonly shapes: Shapes,
    private readonly siblings: Siblings,
  ) {}

  /** A word after the last parameter, for a count that is none of them. */
  get spare(): Place {
    return { offset: 8 * Object.keys(this.siblings.declared).length, size: 8, indirect: false };
  }

  /** In the order in which they run: a step comes after those whose values it needs. */
  plan(): Step[] {
    const { siblings } = this;
    let position = 0;
    const visible = siblings
      .each((name, role) => this.#steps(name, role ?? this.#usualRole(name)))
      .map((step) => (step.argument === undefined ? step : { ...step, argument: position++ }));
    const cells = [...siblings.hidden]
      .filter((name) => siblings.type(name).pointers > 0 && siblings.type(name).base !== 'void')
      .map((name) => this.#cell(name));
    const waits = (step: Step): boolean =>
      step.is === 'passed' ? isLate(step.member) : step.is !== 'storage';
    return [...cells, ...visible.filter((step) => !waits(step)), ...visible.filter(waits)];
  }

  #usualRole(name: string): Role | undefined {
    const { base, isConst, pointers } = this.siblings.type(name);
    const isOpaque = base === 'void' || this.shapes.facts.types[base]?.kind === 'opaque';
    if (pointers === 0 || (pointers === 1 && (isOpaque || base === 'char'))) return undefined;
    return { role: pointers === 1 && isConst ? 'in' : 'out' };
  }

  #cell(name: string): Step {
    return { is: 'storage', name, offset: this.siblings.offset(name), shape: numeric('Uint64') };
  }

  #steps(name: string, role: Role | undefined): Step[] {
    const { siblings } = this;
    const offset = siblings.offset(name);
    const taken = (member: Member): Step => ({ is: 'passed', name, argument, member });
    switch (role?.role) {
      case 'out':
        return this.#output(siblings.member(name, role), role.written, role.room);
      case 'inOut':
        return [{ ...taken(siblings.member(name, role)), written: role.written ?? 'on success' }];
      case 'array':
        return [{ ...taken(siblings.member(name, role)), written: role.returned && 'on success' }];
      case 'list':
      case 'borrowed': {
        const list = siblings.member(name, role);
        const member = list.is === 'list' ? { ...list, count: list.count ?? this.spare } : list;
        const result: Step = { is: 'passed', name, member, written: 'on success' };
        return role.role === 'list' ? [result] : [this.#cell(name), result];
      }
      case 'constant': {
        const place = siblings.place(name);
        const constant: Step = { is: 'constant', name, place, value: role.value };
        return place.indirect ? [this.#cell(name), constant] : [constant];
      }
      case 'host':
        return [
          {
            is: 'host',
            name,
            argument,
            offset,
            isWritten: !siblings.type(name).isConst,
            length: siblings.place(role.length),
            start: siblings.maybePlace(role.offset),
            rows: role.rows && {
              count: siblings.place(role.rows.count),
              pitch: siblings.place(role.rows.pitch),
            },
          },
        ];
      case 'scalar': {
        const scalar = planScalar(this.shapes, siblings, name, role);
        const written = scalar.shape && scalar.isWritten ? 'on success' : undefined;
        return [{ ...scalar, name, argument, written }];
      }
      case 'attribute':
        return this.#attribute(name, role);
      case 'attributes':
        return [
          {
            is: 'attributes',
            name,
            written: 'on success',
            offset,
            variant: this.shapes.variant(siblings.spelling(role.keys), role.types),
            ...this.#keys(role.keys),
            sizes: role.sizes === undefined ? undefined : siblings.offset(role.sizes),
          },
        ];
      case 'optionValues': {
        const kinds = this.#optionKinds(role);
        return [{ is: 'optionValues', name, argument, offset, ...this.#keys(role.keys), kinds }];
      }
      case 'sizeFunction':
        return [taken({ is: 'sizeFunction', name, offset })];
      case 'cancelFlag':
        return [
          taken({ is: 'cancelFlag', name, offset, userData: siblings.offset(role.userData) }),
        ];
      default:
        return [taken(byReference(siblings.member(name, role)))];
    }
  }

  #output(member: Member, written: Step['written'] = 'on success', room = 1): Step[] {
    if (member.is !== 'plain' || member.shape.is !== 'pointer') throw new Error('it is no output');
    const { name, offset, shape, key } = member;
    const stored: Shape = room === 1 ? shape.to : { is: 'array', of: shape.to, length: room };
    return [
      { is: 'storage', name, offset, shape: stored, key: key?.indirect ? undefined : key },
      { is: 'passed', name, member, written },
    ];
  }

  #attribute(name: string, role: AttributeRole): Step[] {
    const { siblings } = this;
    const [offset, key] = [siblings.offset(name), siblings.place(role.key)];
    const variant = this.shapes.variant(siblings.spelling(role.key), role.types);
    const member: Member = {
      is: 'plain',
      name,
      offset,
      key,
      shape:
        role.direction === 'inline' ? variant : { is: 'pointer', to: variant, optional: false },
    };
    const steps: Step[] =
      role.direction === 'out' ? this.#output(member) : [{ is: 'passed', name, argument, member }];
    if (role.size === undefined) return steps;
    return [
      ...steps,
      { is: 'sizeOf', name, place: siblings.place(role.size), variant, key, value: offset },
    ];
  }

  #keys(name: string): { keys: number; count: Place } {
    const role = this.siblings.roles[name];
    if (role?.role !== 'array') throw new Error(`${name} is not an array`);
    return { keys: this.siblings.offset(name), count: this.siblings.place(role.count) };
  }

  #optionKinds(role: OptionValuesRole): OptionKind[] {
    const { keys, floats = [], addresses = [], logs = {}, counts = {} } = role;
    const { facts, usage, description } = this.shapes;
    const mentioned = [floats, addresses, Object.entries(logs), Object.entries(counts)].flat(3);
    for (const name of mentioned) usage.note(description, name, valueOf(facts, name) !== undefined);
    return this.shapes.enumerators(this.siblings.spelling(keys)).map(([name, key]) => {
      const needs = [logs[name] ?? counts[name] ?? []]
        .flat()
        .flatMap((each) => valueOf(facts, each) ?? []);
      if (name in logs) return { key, kind: 'Log', needs };
      const kind = floats.includes(name)
        ? 'Float'
        : addresses.includes(name)
          ? 'Address'
          : 'Number';
      return { key, kind, needs };
    });
  }
}
