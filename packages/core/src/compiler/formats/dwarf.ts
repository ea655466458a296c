// Reads the DWARF in the PTX of a debug build. The numbers are from the DWARF specification.
import { yieldToEventLoop, type Steps } from '../../common/steps.js';
import { invalidCode } from './contents.js';

const tags = {
  0x01: 'array',
  0x02: 'struct',
  0x04: 'enum',
  0x05: 'parameter',
  0x0d: 'member',
  0x0f: 'pointer',
  0x10: 'pointer',
  0x13: 'struct',
  0x16: 'alias',
  0x17: 'union',
  0x1c: 'base',
  0x21: 'extent',
  0x24: 'number',
  0x26: 'const',
  0x2e: 'function',
  0x34: 'variable',
  0x35: 'alias',
  0x37: 'alias',
  0x42: 'pointer',
} as const;

const attributes = {
  0x03: 'name',
  0x0b: 'size',
  0x0c: 'bitOffset',
  0x0d: 'bitSize',
  0x1c: 'value',
  0x37: 'count',
  0x38: 'offset',
  0x3e: 'encoding',
  0x49: 'typeAt',
  0x6e: 'symbol',
  0x2007: 'symbol',
} as const;

/** What DWARF calls a debugging information entry: a type, a member, a variable and so on. */
export interface DebugEntry {
  /** Undefined for the kinds that nothing here reads. An alias is a typedef, `volatile` or `restrict`. */
  readonly tag: (typeof tags)[keyof typeof tags] | undefined;
  readonly children: DebugEntry[];
  readonly name?: string;
  readonly symbol?: string;
  /** In bytes. It is 0 for a struct whose members the code never needed. */
  readonly size?: number;
  readonly offset?: number;
  /** From the highest bit of the `size` bytes at `offset`. */
  readonly bitOffset?: number;
  readonly bitSize?: number;
  readonly value?: number;
  readonly count?: number;
  readonly encoding?: number;
  readonly typeAt?: number;
  type?: DebugEntry | undefined;
}

/** How much is read before the event loop gets a turn. Either takes a few milliseconds. */
const slice = { characters: 1 << 15, entries: 1 << 8 };

/** Assembles lines such as `.b8 1,2`. Only bytes come in lists, and an address becomes 0. */
function assembleLines(text: string): Buffer {
  // No line has more than two bytes for each character.
  const bytes = Buffer.alloc(2 * text.length);
  let length = 0;
  for (const [, bits, operand = ''] of text.matchAll(/^\.b(\d+) (.*)/gm)) {
    if (bits !== '8') {
      bytes.writeBigUInt64LE(
        BigInt.asUintN(64, /^-?\d+$/.test(operand) ? BigInt(operand) : 0n),
        length,
      );
      length += Number(bits) / 8;
      continue;
    }
    // Nearly all of the text is such lists, which are too many to split.
    for (let i = 0, value = 0; i <= operand.length; i++) {
      const digit = operand.charCodeAt(i) - 48;
      if (!(digit >= 0)) bytes[length++] = value;
      value = digit >= 0 ? 10 * value + digit : 0;
    }
  }
  return bytes.subarray(0, length);
}

function* assemble(ptx: string, section: string): Steps<Buffer> {
  const heading = ptx.lastIndexOf(`.section\t${section}`);
  const end = heading < 0 ? heading : ptx.indexOf('}', heading);
  const pieces: Buffer[] = [];
  for (let start = heading; start < end;) {
    const stop = Math.min(ptx.indexOf('\n', start + slice.characters) + 1 || end, end);
    yield* yieldToEventLoop();
    pieces.push(assembleLines(ptx.slice(start, stop)));
    start = stop;
  }
  return Buffer.concat(pieces);
}

class Cursor {
  constructor(
    readonly bytes: Buffer,
    public at = 0,
  ) {}

  /** A number of `size` bytes. NVRTC writes a negative one in 8. */
  fixed(size: number): number {
    const start = (this.at += size) - size;
    return size === 8
      ? Number(this.bytes.readBigInt64LE(start))
      : this.bytes.readUIntLE(start, size);
  }

  /** A number in LEB128, which has 7 bits in each byte. Even an unsigned one can be negative, in 64 bits. */
  varying(isSigned = false): number {
    let [value, bits, byte] = [0n, 0, 128];
    for (; byte >= 128; bits += 7) {
      byte = this.fixed(1);
      if (bits === 0 && byte < 64) return byte;
      value |= BigInt(byte & 127) << BigInt(bits);
    }
    return Number(BigInt.asIntN(isSigned ? bits : 64, value));
  }

  text(): string {
    const start = this.at;
    this.at = this.bytes.indexOf(0, start) + 1 || this.bytes.length;
    return this.bytes.toString('utf8', start, this.at - 1);
  }

  /** Skips an expression, and gives its number if it only adds one, as a member's place does. */
  expression(length: number): number | undefined {
    const [end, addsConstant] = [this.at + length, 0x23];
    const value = length > 1 && this.fixed(1) === addsConstant ? this.varying() : undefined;
    this.at = end;
    return value;
  }
}

type Form = (cursor: Cursor) => number | string | undefined;

const forms: Record<number, Form> = {
  0x01: (cursor) => cursor.fixed(8),
  0x03: (cursor) => cursor.expression(cursor.fixed(2)),
  0x04: (cursor) => cursor.expression(cursor.fixed(4)),
  0x05: (cursor) => cursor.fixed(2),
  0x06: (cursor) => cursor.fixed(4),
  0x07: (cursor) => cursor.fixed(8),
  0x08: (cursor) => cursor.text(),
  0x09: (cursor) => cursor.expression(cursor.varying()),
  0x0a: (cursor) => cursor.expression(cursor.fixed(1)),
  0x0b: (cursor) => cursor.fixed(1),
  0x0c: (cursor) => cursor.fixed(1),
  0x0d: (cursor) => cursor.varying(true),
  0x0f: (cursor) => cursor.varying(),
  0x10: (cursor) => cursor.fixed(8),
  0x13: (cursor) => cursor.fixed(4),
};

/** The tag and the attributes that all entries with one code have. */
interface Abbreviation {
  readonly tag: DebugEntry['tag'];
  readonly hasChildren: boolean;
  readonly fields: readonly (readonly [string | undefined, Form])[];
}

function readAbbreviations(cursor: Cursor): Map<number, Abbreviation> {
  const all = new Map<number, Abbreviation>();
  for (let code; cursor.at < cursor.bytes.length && (code = cursor.varying());) {
    const tag = tags[cursor.varying() as keyof typeof tags];
    const hasChildren = cursor.fixed(1) !== 0;
    const fields: [string | undefined, Form][] = [];
    for (;;) {
      const [attribute, form] = [cursor.varying(), cursor.varying()];
      if (attribute === 0) break;
      if (!forms[form]) throw invalidCode(`The debug information has the unknown form ${form}`);
      fields.push([attributes[attribute as keyof typeof attributes], forms[form]]);
    }
    all.set(code, { tag, hasChildren, fields });
  }
  return all;
}

const header = { size: 11, versionAt: 4, version: 2 };

/** The functions and variables that have a symbol, with the types that they lead to. */
export function* readDebugInfo(ptx: string): Steps<DebugEntry[]> {
  const abbreviations = readAbbreviations(new Cursor(yield* assemble(ptx, '.debug_abbrev')));
  const cursor = new Cursor(yield* assemble(ptx, '.debug_info'), header.size);
  if (cursor.bytes.length > 0 && cursor.bytes[header.versionAt] !== header.version) {
    throw invalidCode(`The debug information is not in DWARF ${header.version}`);
  }
  const entries = new Map<number, DebugEntry>();
  const parents: DebugEntry[] = [];
  while (cursor.at < cursor.bytes.length) {
    const { at } = cursor;
    const abbreviation = abbreviations.get(cursor.varying());
    if (!abbreviation) {
      parents.pop();
      continue;
    }
    const entry: DebugEntry & Record<string, unknown> = { tag: abbreviation.tag, children: [] };
    for (const [field, read] of abbreviation.fields) {
      const value = read(cursor);
      if (field) entry[field] = value;
    }
    parents.at(-1)?.children.push(entry);
    if (abbreviation.hasChildren) parents.push(entry);
    if (entries.set(at, entry).size % slice.entries === 0) yield* yieldToEventLoop();
  }
  for (const entry of entries.values()) entry.type = entries.get(entry.typeAt ?? 0);
  return [...entries.values()].filter(({ symbol }) => symbol !== undefined);
}

/** The type behind any typedefs and qualifiers. */
export function bareType(type: DebugEntry | undefined): DebugEntry | undefined {
  return type?.tag === 'alias' || type?.tag === 'const' ? bareType(type.type) : type;
}

export function parametersOf({ children }: DebugEntry): DebugEntry[] {
  return children.filter(({ tag }) => tag === 'parameter');
}
