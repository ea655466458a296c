// The libraries that a 64-bit library is linked to, as `readelf -d` lists them for an ELF file.
import { openElf, SEGMENT, segmentsIn, segmentTable, wordAt } from './elf.js';
import { importedDlls } from './pe.js';
import type { Search } from './search.js';
import { onWindows } from './system.js';

const ENTRY = { size: 16, valueAt: 8, needed: 1, strings: 5 };
/** Far more than any real dynamic section, library name or table of names takes. */
const MOST = { entries: 8192, name: 256, strings: 2 ** 22 };

function records(bytes: Buffer, size: number): Buffer[] {
  const length = Math.floor(bytes.length / size);
  return Array.from({ length }, (_, index) => bytes.subarray(index * size, (index + 1) * size));
}

/** Empty for a file that is damaged, or of another format. */
export function linkedLibraries(search: Search, path: string): string[] {
  if (onWindows()) return importedDlls(search, path).map(({ file }) => file);
  const file = openElf(search, path);
  if (!file) return [];
  const { header, read } = file;

  const table = segmentTable(header);
  const segments = segmentsIn(read(table.offset, table.length));
  const dynamic = segments.find(({ type }) => type === SEGMENT.dynamic);
  if (dynamic === undefined) return [];
  const entries = records(read(dynamic.offset, Math.min(dynamic.length, MOST.entries)), ENTRY.size);
  const valuesOf = (tag: number): number[] =>
    entries
      .filter((entry) => wordAt(entry, 0) === tag)
      .map((entry) => wordAt(entry, ENTRY.valueAt));

  const [strings = -1] = valuesOf(ENTRY.strings);
  const holder = segments.find(
    ({ type, address, length }) =>
      type === SEGMENT.load && strings >= address && strings < address + length,
  );
  if (holder === undefined) return [];
  // Linkers put these names near each other, so one read has them all.
  const needed = valuesOf(ENTRY.needed);
  const first = Math.min(...needed);
  const length = Math.min(Math.max(...needed) - first + MOST.name, MOST.strings);
  const names = read(holder.offset + strings - holder.address + first, length);
  return needed.map((at) => {
    const text = names.subarray(at - first, at - first + MOST.name).toString('latin1');
    return text.slice(0, text.indexOf('\0'));
  });
}
