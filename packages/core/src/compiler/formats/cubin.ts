import { Binary, rowsOf, startsWith } from './binary.js';
import { type Entry, invalidCode, type Usage, type Variant } from './contents.js';
import { attributes, readInfo } from './cubin-info.js';
import { checkCubinTables, symbolSize } from './cubin-tables.js';
import {
  elfHeader,
  elfMagic,
  nameAt,
  readSections,
  relocatableFile,
  type Section,
  sectionTypes,
} from './elf.js';

const globalBinding = 1;
const weakBinding = 2;
const functionSymbol = 2;
/** An object, and CUDA's own kind of one in relocatable code. */
const variableSymbols = [1, 13];
const variableSections = /^\.nv\.(global(\.init)?|constant3)$/;
const cudaMachine = 190;
const cudaEntryFlag = 0x10;
/** Sections that take no room in the file: NOBITS, and CUDA's global, local and shared memory. */
const bodilessTypes = [sectionTypes.noBits, 0x70000007, 0x70000009, 0x7000000a, 0x70000015];

/** Also true of one that is too short to tell, which is then reported as cut short. */
export function isCubin(bytes: Uint8Array): boolean {
  return startsWith(bytes, elfMagic) && (bytes[18] ?? cudaMachine) === cudaMachine;
}

/** Version 8 of CUDA's ABI moved it from the lowest byte of the flags to the next. */
function archOf(header: Buffer): string {
  return `sm_${header.readUInt8(header.readUInt8(8) < 8 ? 48 : 49)}`;
}

function readUsage(sections: readonly Section[], symbols: readonly string[]): Map<string, Usage> {
  const usage = new Map(symbols.map((symbol): [string, Usage] => [symbol, {}]));
  const info = sections.find(({ name }) => name === '.nv.info');
  for (const { attribute, value } of (info && readInfo(info.body)) ?? []) {
    const own = value?.length === 8 && usage.get(symbols[value.readUInt32LE(0)] ?? '');
    if (!own || value.readInt32LE(4) < 0) continue;
    if (attribute === attributes.registers) own.registers = value.readInt32LE(4);
    if (attribute === attributes.leastStack) own.stack = value.readInt32LE(4);
  }
  return usage;
}

export function readCubin(bytes: Uint8Array): Variant {
  const file: Binary = new Binary('The cubin', bytes);
  const header = elfHeader(file);
  if (!isCubin(bytes)) {
    throw invalidCode('The bytes are not a cubin: they have no ELF header for CUDA');
  }
  const sections = readSections(file, bodilessTypes);
  const table = sections.find(({ type }) => type === sectionTypes.symbols);
  const names = table && sections[table.link];
  file.expect(table && names?.type === sectionTypes.strings, 'it has no symbol table');
  checkCubinTables(file, sections, table);

  const symbols: string[] = [];
  const kernels: Entry[] = [];
  const functions: string[] = [];
  const variables: string[] = [];
  const globals: string[] = [];
  const externals: string[] = [];
  const rows = table.body;
  for (const row of rowsOf(rows, symbolSize)) {
    const symbol = nameAt(file, names.body, rows.readUInt32LE(row));
    symbols.push(symbol);
    const [binding, type] = [rows.readUInt8(row + 4) >> 4, rows.readUInt8(row + 4) & 0xf];
    const section = sections[rows.readUInt16LE(row + 6)]?.name ?? '';
    if (variableSymbols.includes(type) && variableSections.test(section)) globals.push(symbol);
    if (rows.readUInt16LE(row + 6) === 0) {
      if (type === functionSymbol) externals.push(symbol);
    } else if (type === functionSymbol && rows.readUInt8(row + 5) & cudaEntryFlag) {
      kernels.push({ symbol, weak: binding === weakBinding, parameters: undefined });
    } else if (binding === globalBinding) {
      (type === functionSymbol ? functions : variables).push(symbol);
    }
  }
  const relocatable = header.readUInt16LE(16) === relocatableFile;
  return {
    form: 'cubin',
    arch: archOf(header),
    kernels,
    functions,
    variables,
    globals,
    externals,
    usage: () => readUsage(sections, symbols),
    relocatable,
  };
}
