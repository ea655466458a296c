// What a 64-bit library takes from others and gives them, as `nm -D` lists it for an ELF file.
import { openElf, wordAt } from './elf.js';
import { exportedNames, importedDlls } from './pe.js';
import type { Search } from './search.js';
import { onWindows } from './system.js';

const SECTIONS = { tableAt: 40, countAt: 60 };
const SECTION = { size: 64, typeAt: 4, offsetAt: 24, lengthAt: 32, linkAt: 40 };
const TYPE = { symbols: 11, needs: 0x6ffffffe, versions: 0x6fffffff };
const SYMBOL = { size: 24, infoAt: 4, sectionAt: 6, weak: 2 };
/** A library that is needed, and each of its versions, have records of one size. */
const NEED = { size: 16, fileAt: 4, firstAt: 8, nextAt: 12, indexAt: 6 };

interface Symbols {
  readonly defined: ReadonlySet<string>;
  /** Those that it cannot load without, each with the name of the library that is to have it. */
  readonly imported: readonly { readonly name: string; readonly from: string }[];
}

function textAt(strings: Buffer, at: number): string {
  return strings.toString('latin1', at, strings.indexOf(0, at));
}

/** The positions of records that each say how far on the next one is. */
function* chain(table: Buffer, first: number): Generator<number> {
  for (let at = first, step = 1; step > 0 && at + NEED.size <= table.length; at += step) {
    yield at;
    step = table.readUInt32LE(at + NEED.nextAt);
  }
}

function librariesByVersion(needs: Buffer, strings: Buffer): Map<number, string> {
  const libraries = new Map<number, string>();
  for (const need of chain(needs, 0)) {
    const file = textAt(strings, needs.readUInt32LE(need + NEED.fileAt));
    for (const version of chain(needs, need + needs.readUInt32LE(need + NEED.firstAt))) {
      libraries.set(needs.readUInt16LE(version + NEED.indexAt), file);
    }
  }
  return libraries;
}

function readSymbols(search: Search, path: string): Symbols | undefined {
  const file = openElf(search, path);
  if (!file) return undefined;
  const { header, read } = file;

  const count = header.readUInt16LE(SECTIONS.countAt);
  const table = read(wordAt(header, SECTIONS.tableAt), count * SECTION.size);
  const sections = Array.from({ length: Math.floor(table.length / SECTION.size) }, (_, index) =>
    table.subarray(index * SECTION.size),
  );
  const ofType = (type: number): Buffer | undefined =>
    sections.find((section) => section.readUInt32LE(SECTION.typeAt) === type);
  const contents = (section: Buffer | undefined): Buffer =>
    section
      ? read(wordAt(section, SECTION.offsetAt), wordAt(section, SECTION.lengthAt))
      : Buffer.alloc(0);

  const section = ofType(TYPE.symbols);
  if (section === undefined) return undefined;
  const symbols = contents(section);
  const strings = contents(sections[section.readUInt32LE(SECTION.linkAt)]);
  const versions = contents(ofType(TYPE.versions));
  const libraries = librariesByVersion(contents(ofType(TYPE.needs)), strings);

  const defined = new Set<string>();
  const imported: { name: string; from: string }[] = [];
  for (let index = 0; (index + 1) * SYMBOL.size <= symbols.length; index++) {
    const at = index * SYMBOL.size;
    const name = textAt(strings, symbols.readUInt32LE(at));
    const isWeak = symbols.readUInt8(at + SYMBOL.infoAt) >> 4 === SYMBOL.weak;
    if (symbols.readUInt16LE(at + SYMBOL.sectionAt) !== 0) {
      defined.add(name);
    } else if (!isWeak && (index + 1) * 2 <= versions.length) {
      const from = libraries.get(versions.readUInt16LE(index * 2));
      if (from !== undefined) imported.push({ name, from });
    }
  }
  return { defined, imported };
}

/** Nothing for a file that has lost its table of sections, or is of another format. */
function symbolsOf(search: Search, path: string): Symbols | undefined {
  return search.once(`symbols of ${path}`, () => readSymbols(search, path));
}

/** The symbols that a library cannot load without, of those libraries whose names pass a test. */
export function importedSymbols(
  search: Search,
  path: string,
  isFrom: (file: string) => boolean,
): string[] {
  if (onWindows()) {
    return importedDlls(search, path).flatMap(({ file, names }) => (isFrom(file) ? names() : []));
  }
  const imported = symbolsOf(search, path)?.imported ?? [];
  return imported.filter(({ from }) => isFrom(from)).map(({ name }) => name);
}

/** Nothing if the file does not tell. */
export function definedSymbols(search: Search, path: string): ReadonlySet<string> | undefined {
  if (!onWindows()) return symbolsOf(search, path)?.defined;
  return search.once(`exports of ${path}`, () => exportedNames(search, path));
}
