// Checks the indexes in a cubin's tables, which nvJitLink and the driver follow without checking.
import { type Binary, rowsOf } from './binary.js';
import { type Section, sectionTypes } from './elf.js';

export const symbolSize = 24;

const cudaTypes = { info: 0x70000000, callGraph: 0x70000001, prototypes: 0x70000002 };
const firstReservedSection = 0xff00;
const maxAlignment = 1n << 20n;
const maxSectionBytes = 1n << 40n;

const rowSizes = new Map([
  [sectionTypes.symbols, symbolSize],
  [sectionTypes.rela, 24],
  [sectionTypes.rel, 16],
]);

/** A section's name and type must agree, since some of CUDA's readers go by one and some by the other. */
const typesByName: readonly [RegExp, number][] = [
  [/^\.symtab$/, sectionTypes.symbols],
  [/^\.(sh)?strtab$/, sectionTypes.strings],
  [/^\.rela\./, sectionTypes.rela],
  [/^\.rel\./, sectionTypes.rel],
  [/^\.note\./, sectionTypes.note],
  [/^\.text\./, sectionTypes.program],
  [/^\.nv\.info(\.|$)/, cudaTypes.info],
  [/^\.nv\.callgraph$/, cudaTypes.callGraph],
  [/^\.nv\.prototype$/, cudaTypes.prototypes],
];

/** The attributes in `.nv.info` whose value begins with a symbol's index. */
const attributesOfSymbols = [0x0a, 0x0f, 0x11, 0x12, 0x23, 0x2f];

const sizedFormat = 4;

interface InfoRecord {
  readonly attribute: number;
  /** Only records in the sized format have one. */
  readonly value: Buffer | undefined;
}

/**
 * Reads `.nv.info`, whose records are a format, an attribute, and 16 bits that may be the length of
 * a value. Undefined if the section is not a whole number of records.
 */
export function readInfo(body: Buffer): InfoRecord[] | undefined {
  const records: InfoRecord[] = [];
  let at = 0;
  while (at + 4 <= body.length) {
    const format = body.readUInt8(at);
    if (format < 1 || format > sizedFormat) return undefined;
    const end = at + 4 + (format === sizedFormat ? body.readUInt16LE(at + 2) : 0);
    const value = format === sizedFormat ? body.subarray(at + 4, end) : undefined;
    records.push({ attribute: body.readUInt8(at + 1), value });
    at = end;
  }
  return at === body.length ? records : undefined;
}

interface Cubin {
  readonly sections: readonly Section[];
  readonly symbols: Section;
  readonly symbolCount: number;
}

function checkHeader({ sections, symbolCount }: Cubin, section: Section): boolean {
  const { name, type, size, link, info, alignment, rowSize } = section;
  const rows = BigInt(rowSizes.get(type) ?? 0);
  // In a function's section, `info` has the symbol's index in its low 24 bits.
  const infoFits = name.includes('.text.')
    ? (info & 0xffffff) < Math.max(symbolCount, sections.length)
    : info <= (type === sectionTypes.symbols || name.endsWith('symtab') ? size : sections.length);
  return (
    infoFits &&
    link < sections.length &&
    size <= maxSectionBytes &&
    alignment <= maxAlignment &&
    (alignment & (alignment - 1n)) === 0n &&
    (rows === 0n || (rowSize === rows && size % rows === 0n)) &&
    (typesByName.find(([pattern]) => pattern.test(name))?.[1] ?? type) === type
  );
}

function checkSymbols({ sections }: Cubin, { body }: Section): boolean {
  return rowsOf(body, symbolSize).every((row) => {
    const index = body.readUInt16LE(row + 6);
    return index < sections.length || index >= firstReservedSection;
  });
}

function checkRelocations({ sections, symbolCount }: Cubin, section: Section): boolean {
  const target = sections[section.info];
  if (!target) return false;
  const { body, rowSize } = section;
  return rowsOf(body, Number(rowSize)).every(
    (row) => body.readBigUInt64LE(row) < target.size && body.readUInt32LE(row + 12) < symbolCount,
  );
}

function checkAttributes({ symbolCount }: Cubin, { body }: Section): boolean {
  const isWhole = ({ attribute, value }: InfoRecord): boolean =>
    !value ||
    !attributesOfSymbols.includes(attribute) ||
    (value.length >= 4 && value.readUInt32LE(0) < symbolCount);
  return readInfo(body)?.every(isWhole) ?? false;
}

/** Each row is a pair that begins with a symbol, or 0 and a small negative number, which starts a new list. */
function checkCallGraph({ symbolCount }: Cubin, { body }: Section): boolean {
  let list = -1;
  return rowsOf(body, 8).every((row) => {
    const [from, to] = [body.readUInt32LE(row), body.readInt32LE(row + 4)];
    if (from === 0) return (list = to) < 0 && to >= -8;
    return from < symbolCount && to >= 0 && (list !== -1 || to < symbolCount);
  });
}

function checkPrototypes({ sections, symbols, symbolCount }: Cubin, { body }: Section): boolean {
  const namesLength = sections[symbols.link]?.body.length ?? 0;
  return rowsOf(body, 8).every(
    (row) => body.readUInt32LE(row) < symbolCount && body.readUInt32LE(row + 4) < namesLength,
  );
}

const bodyChecks = new Map([
  [sectionTypes.symbols, checkSymbols],
  [sectionTypes.rela, checkRelocations],
  [sectionTypes.rel, checkRelocations],
  [cudaTypes.info, checkAttributes],
  [cudaTypes.callGraph, checkCallGraph],
  [cudaTypes.prototypes, checkPrototypes],
]);

export function checkCubinTables(
  file: Binary,
  sections: readonly Section[],
  symbols: Section,
): void {
  const cubin = { sections, symbols, symbolCount: symbols.body.length / symbolSize };
  for (const section of sections.slice(1)) {
    if (!checkHeader(cubin, section)) {
      throw file.damaged(`the header of section ${JSON.stringify(section.name)} is not consistent`);
    }
    if (bodyChecks.get(section.type)?.(cubin, section) === false) {
      throw file.damaged(`section ${JSON.stringify(section.name)} refers to what is not there`);
    }
  }
}
