// nvJitLink and the driver follow the indexes in a cubin's tables without checking them.
import { type Binary, rowsOf } from './binary.js';
import { type InfoRecord, infoSection, readInfo } from './cubin-info.js';
import { type Section, sectionTypes } from './elf.js';

export const symbolSize = 24;

const cudaTypes = { info: infoSection, callGraph: 0x70000001, prototypes: 0x70000002 };
const firstReservedSection = 0xff00;
const mostAlignment = 1n << 20n;
const mostSectionBytes = 1n << 40n;

const rowSizes = new Map([
  [sectionTypes.symbols, symbolSize],
  [sectionTypes.rela, 24],
  [sectionTypes.rel, 16],
]);

/** The type that goes with a name, since CUDA's readers go by either. */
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

interface Cubin {
  readonly file: Binary;
  readonly sections: readonly Section[];
  readonly symbols: Section;
  readonly symbolCount: number;
}

function checkHeader({ sections, symbolCount }: Cubin, section: Section): boolean {
  const { name, type, size, link, info, alignment, rowSize } = section;
  const rows = BigInt(rowSizes.get(type) ?? 0);
  // A function's section has its symbol there, below its register count.
  const infoFits = name.includes('.text.')
    ? (info & 0xffffff) < Math.max(symbolCount, sections.length)
    : info <= (type === sectionTypes.symbols || name.endsWith('symtab') ? size : sections.length);
  return (
    infoFits &&
    link < sections.length &&
    size <= mostSectionBytes &&
    alignment <= mostAlignment &&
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

/** Pairs that begin with a symbol. A row of 0 and a small negative number starts a new list. */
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
  const cubin = { file, sections, symbols, symbolCount: symbols.body.length / symbolSize };
  for (const section of sections.slice(1)) {
    const isConsistent = checkHeader(cubin, section);
    if (isConsistent && (bodyChecks.get(section.type)?.(cubin, section) ?? true)) continue;
    const name = JSON.stringify(section.name);
    file.expect(isConsistent, `the header of section ${name} is not consistent`);
    file.expect(false, `section ${name} refers to what is not there`);
  }
}
