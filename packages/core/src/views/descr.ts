import { checkArray, checkInteger, checkString, isRecord } from '../common/checks.js';
import { outOfRange, unsupportedDType, wrongType, wrongValue } from '../common/errors.js';
import { arrayOf, structOf, unnest } from './composites.js';
import { type DType, elementType, type ElementType, type Member, parseTypestr } from './dtype.js';

/** A field, or padding if it has no name: its name or `[title, name]`, its type and its shape. */
export type DescrEntry = readonly [
  name: string | readonly [title: string, name: string],
  type: string | readonly DescrEntry[],
  shape?: readonly number[],
];

/** A dtype as NumPy's array interface spells it. */
export interface TypeDescription {
  /** Such as `'<f4'`. For a record it is `'|V'` and the size. */
  readonly typestr: string;
  /** A record's entries, each straight after the one before. */
  readonly descr?: readonly DescrEntry[] | null | undefined;
}

const maxDepth = 32;
const maxEntries = 16384;

/** A descr does not tell a packed record from an aligned one, so it is aligned if it can be. */
function alignmentOf(members: readonly Member[], itemSize: number): number {
  const natural = members.reduce((most, { type }) => Math.max(most, type.alignment), 1);
  const fits = members.every(({ offset, type }) => offset % type.alignment === 0);
  return fits && itemSize % natural === 0 ? natural : 1;
}

class DescrReader {
  #entries = 0;

  record(what: string, descr: unknown, depth: number): ElementType {
    if (depth > maxDepth) throw outOfRange('The nesting of descr', `at most ${maxDepth}`, depth);
    const names = new Set<string>();
    let itemSize = 0;
    const entries = checkArray(what, descr, (where, entry): Member => {
      const member = { ...this.#entry(where, entry, depth), offset: itemSize };
      itemSize += member.type.itemSize;
      for (const name of [member.name, member.title]) {
        if (name && names.has(name)) throw wrongValue(`The name in ${where}`, 'a new one', name);
        if (name) names.add(name);
      }
      return member;
    });
    const members = entries.filter(({ name }) => name !== '');
    if (members.length > 0) {
      return structOf(members, { itemSize, alignment: alignmentOf(members, itemSize) });
    }
    return parseTypestr(what, `|V${checkInteger(`The size of ${what}`, itemSize, 1)}`);
  }

  #entry(what: string, entry: unknown, depth: number): Omit<Member, 'offset'> {
    if (++this.#entries > maxEntries) {
      throw outOfRange('The number of entries in descr', `at most ${maxEntries}`, this.#entries);
    }
    if (!Array.isArray(entry) || entry.length < 2 || entry.length > 3) {
      throw wrongType(what, '[name, type] or [name, type, shape]', entry);
    }
    const [label, given, extents = []] = entry as unknown[];
    const titled = Array.isArray(label) && label.length === 2;
    const shape = checkArray(`The shape in ${what}`, extents, checkInteger);
    checkInteger(`The rank in ${what}`, shape.length, 0, maxDepth);
    const element = Array.isArray(given)
      ? this.record(`${what}[1]`, given, depth + 1)
      : parseTypestr(`The type in ${what}`, given);
    return {
      name: checkString(`The name in ${what}`, titled ? label[1] : label),
      title: titled ? checkString(`The title in ${what}`, label[0]) : undefined,
      type: shape.reduceRight((inner, length) => arrayOf(inner, length), element),
    };
  }
}

/** As a .npy file has it: a typestr, or the entries of a record. */
export function readDescr(descr: unknown): ElementType {
  if (Array.isArray(descr)) return new DescrReader().record('descr', descr, 1);
  return parseTypestr('descr', descr);
}

export function readDescription({ typestr, descr }: TypeDescription): ElementType {
  const plain = parseTypestr('typestr', typestr);
  if (descr === undefined || descr === null) return plain;
  const record = new DescrReader().record('descr', descr, 1);
  if (record.itemSize !== plain.itemSize) {
    throw outOfRange('The size of descr', `${plain.itemSize}, as typestr says`, record.itemSize);
  }
  // As in NumPy, only raw bytes take their meaning from descr.
  return typestr[1] === 'V' ? record : plain;
}

/** To a typestr a struct is raw bytes. Its fields are in the `descr`. */
function typestrOf({ dtype, key, itemSize }: ElementType): string {
  if (typeof dtype !== 'string' && dtype.kind !== 'pointer') return `|V${itemSize}`;
  if (key === 'bfloat16') {
    const message =
      "NumPy has no bfloat16. Use toDLPack(), or pass its bits with reinterpret('uint16')";
    throw unsupportedDType(message);
  }
  const isTypestr = /^[<>|]/.test(key);
  return isTypestr ? key : `${itemSize === 1 ? '|' : '<'}${key[0]}${itemSize}`;
}

function entryOf(label: DescrEntry[0], type: ElementType): DescrEntry {
  const { element, shape } = unnest(type, 'and vectors');
  const spelled = isRecordType(element) ? descrOf(element) : typestrOf(element);
  return shape.length === 0 ? [label, spelled] : [label, spelled, shape];
}

function isRecordType(type: ElementType): type is ElementType & { form: 'struct' } {
  return type.form === 'struct' && typeof type.dtype !== 'string';
}

function descrOf(type: ElementType): DescrEntry[] {
  if (!isRecordType(type)) return [entryOf('', type)];
  const entries: DescrEntry[] = [];
  let end = 0;
  const padTo = (offset: number): unknown =>
    offset > end && entries.push(['', `|V${offset - end}`]);
  for (const { name, title, offset, type: member } of type.members) {
    padTo(offset);
    entries.push(entryOf(title === undefined ? name : [title, name], member));
    end = offset + member.itemSize;
  }
  padTo(type.itemSize);
  return entries;
}

/** The dtype that NumPy's `typestr` and `descr` describe. A record keeps its fields. */
export function parseDType(description: TypeDescription): DType {
  if (!isRecord(description)) throw wrongType('description', '{ typestr, descr? }', description);
  return readDescription(description).dtype;
}

/** A dtype as NumPy spells it. NumPy has a vector or an array only as a field of a record. */
export function describeDType(dtype: DType): {
  /** Such as `'<f4'`. For a record it is `'|V'` and the size. */
  typestr: string;
  /** A record's fields and padding, in order. Any other dtype has one entry with no name. */
  descr: DescrEntry[];
} {
  const type = elementType('dtype', dtype);
  if (type.form === 'sequence') {
    throw wrongValue('dtype', 'no vector or array', dtype, 'NumPy makes further axes of those');
  }
  return { typestr: typestrOf(type), descr: descrOf(type) };
}
