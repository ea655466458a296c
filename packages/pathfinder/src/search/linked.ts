// The libraries that a 64-bit ELF file is linked to, as `readelf -d` lists them.
import type { Search } from './search.js';

const HEADER = { magic: '\x7fELF\x02', size: 64, tableAt: 32, countAt: 56 };
const SEGMENT = { size: 56, offsetAt: 8, addressAt: 16, lengthAt: 32, load: 1, dynamic: 2 };
const ENTRY = { size: 16, valueAt: 8, needed: 1, strings: 5 };
/** Far more than any real dynamic section or library name takes. */
const MOST = { entries: 8192, name: 256 };

const wordAt = (bytes: Buffer, at: number): number => Number(bytes.readBigUInt64LE(at));

function records(bytes: Buffer, size: number): Buffer[] {
  const length = Math.floor(bytes.length / size);
  return Array.from({ length }, (_, index) => bytes.subarray(index * size, (index + 1) * size));
}

/** Empty for a file that is damaged, or of another format. */
export function linkedLibraries(search: Search, path: string): string[] {
  const read = (position: number, length: number): Buffer =>
    (Number.isSafeInteger(position) ? search.readPart(path, () => length, position) : undefined) ??
    Buffer.alloc(0);
  const header = read(0, HEADER.size);
  if (header.length < HEADER.size || header.toString('latin1', 0, 5) !== HEADER.magic) return [];

  const table = read(
    wordAt(header, HEADER.tableAt),
    header.readUInt16LE(HEADER.countAt) * SEGMENT.size,
  );
  const segments = records(table, SEGMENT.size).map((segment) => ({
    type: segment.readUInt32LE(0),
    offset: wordAt(segment, SEGMENT.offsetAt),
    address: wordAt(segment, SEGMENT.addressAt),
    length: wordAt(segment, SEGMENT.lengthAt),
  }));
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
  return valuesOf(ENTRY.needed).map((at) => {
    const text = read(holder.offset + strings - holder.address + at, MOST.name).toString('latin1');
    return text.slice(0, text.indexOf('\0'));
  });
}
