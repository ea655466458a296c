// NumPy's descr would lose alignment, vectors, pointers and bfloat16, so dtypes have their own JSON.
import {
  checkArray,
  checkBoolean,
  checkInteger,
  checkPowerOf2,
  checkString,
  isRecord,
} from '../../common/checks.js';
import { wrongType, wrongValue } from '../../common/errors.js';
import { arrayOf, pointer, structOf } from '../../views/composites.js';
import { type DType, type ElementType, elementType, type Member } from '../../views/dtype.js';

/** A dtype as JSON: its name if it has one, and otherwise its parts. */
export type SharedDType =
  | string
  | {
      /** Of an array: the type of its elements. */
      readonly element: SharedDType;
      /** Of an array: how many elements it has. */
      readonly length: number;
    }
  | {
      /** Of a pointer: what it points to. */
      readonly target: SharedDType;
      /** Of a pointer: whether its target is only read. */
      readonly const: boolean;
    }
  | {
      /** Of a struct: its size in bytes, padding included. */
      readonly itemSize: number;
      /** Of a struct: a power of 2, in bytes. */
      readonly alignment: number;
      /** Of a struct: its fields, in order. */
      readonly members: readonly {
        /** Unique within the struct. */
        readonly name: string;
        /** Its second name, if NumPy gave it one. */
        readonly title?: string | undefined;
        /** Bytes from the start of the struct. */
        readonly offset: number;
        /** The type of the whole member, also if that is an array. */
        readonly dtype: SharedDType;
      }[];
    };

export function dtypeToJson(dtype: DType): SharedDType {
  if (typeof dtype === 'string') return dtype;
  if (dtype.kind === 'array') return { element: dtypeToJson(dtype.element), length: dtype.length };
  if (dtype.kind === 'pointer') return { target: dtypeToJson(dtype.target), const: dtype.const };
  const members = dtype.fields.map(({ name, title, offset }) => ({
    name,
    title,
    offset,
    dtype: dtypeToJson(dtype.members[name] as DType),
  }));
  return { itemSize: dtype.itemSize, alignment: dtype.alignment, members };
}

/** Far more than any real type has, and far less than would overflow the stack. */
const mostDepth = 100;

function memberFromJson(what: string, json: unknown, room: number, depth: number): Member {
  if (!isRecord(json)) throw wrongType(what, 'an object', json);
  const type = typeFromJson(json.dtype, depth);
  return {
    name: checkString(`${what}.name`, json.name),
    ...(json.title === undefined ? {} : { title: checkString(`${what}.title`, json.title) }),
    offset: checkInteger(`${what}.offset`, json.offset, 0, room - type.itemSize),
    type,
  };
}

function structFromJson(json: Record<string, unknown>, depth: number): ElementType {
  const itemSize = checkInteger('itemSize', json.itemSize, 1);
  const alignment = checkPowerOf2('alignment', json.alignment);
  const members = checkArray('members', json.members, (what, member) =>
    memberFromJson(what, member, itemSize, depth),
  );
  const names = members.map(({ name }) => name);
  if (new Set(names).size < names.length) throw wrongValue("The members' names", 'distinct', names);
  return structOf(members, { itemSize, alignment });
}

/** Trusts nothing: a member that lay outside its struct would be read outside the memory. */
export function typeFromJson(json: unknown, depth = 0): ElementType {
  if (typeof json === 'string') return elementType('dtype', json);
  if (!isRecord(json)) throw wrongType('dtype', 'a name or an object', json);
  const inner = checkInteger('The depth of a dtype', depth + 1, 1, mostDepth);
  if ('element' in json) {
    return arrayOf(typeFromJson(json.element, inner), checkInteger('length', json.length));
  }
  if (!('target' in json)) return structFromJson(json, inner);
  const options = { const: checkBoolean('const', json.const) };
  return elementType('dtype', pointer(typeFromJson(json.target, inner).dtype, options));
}
