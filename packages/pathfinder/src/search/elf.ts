// The header and the segment table of a 64-bit ELF file.
import type { Search } from './search.js';

/** Far more than any real table takes. */
const MOST_BYTES = 2 ** 24;

export const HEADER = {
  magic: '\x7fELF',
  size: 64,
  classAt: 4,
  machineAt: 18,
  tableAt: 32,
  countAt: 56,
};
export const SEGMENT = { size: 56, offsetAt: 8, addressAt: 16, lengthAt: 32, load: 1, dynamic: 2 };

interface Segment {
  readonly type: number;
  readonly offset: number;
  readonly address: number;
  readonly length: number;
}

export const isElf = (bytes: Buffer): boolean => bytes.toString('latin1', 0, 4) === HEADER.magic;

export const hasHeader = (bytes: Buffer): boolean => isElf(bytes) && bytes.length >= HEADER.size;

interface ElfFile {
  readonly header: Buffer;
  /** Empty for a part that a damaged file has made up. */
  readonly read: (position: number, length: number) => Buffer;
}

/** Undefined for a file of any other format. */
export function openElf(search: Search, path: string): ElfFile | undefined {
  const read = (position: number, length: number): Buffer =>
    (Number.isSafeInteger(position) && length <= MOST_BYTES
      ? search.readPart(path, length, position)
      : undefined) ?? Buffer.alloc(0);
  const header = read(0, HEADER.size);
  return hasHeader(header) && header[HEADER.classAt] === 2 ? { header, read } : undefined;
}

/** Reads 64 bits as two 32-bit numbers, since a bigint for every field slows a first search. */
export const wordAt = (bytes: Buffer, at: number): number =>
  bytes.readUInt32LE(at) + bytes.readUInt32LE(at + 4) * 2 ** 32;

export function segmentTable(header: Buffer): { offset: number; length: number } {
  return {
    offset: wordAt(header, HEADER.tableAt),
    length: header.readUInt16LE(HEADER.countAt) * SEGMENT.size,
  };
}

export function segmentsIn(table: Buffer): Segment[] {
  const segments: Segment[] = [];
  for (let at = 0; at + SEGMENT.size <= table.length; at += SEGMENT.size) {
    segments.push({
      type: table.readUInt32LE(at),
      offset: wordAt(table, at + SEGMENT.offsetAt),
      address: wordAt(table, at + SEGMENT.addressAt),
      length: wordAt(table, at + SEGMENT.lengthAt),
    });
  }
  return segments;
}
