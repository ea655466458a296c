// What cubins and host objects share. Offsets and numbers are from the ELF-64 specification.
import { type Binary, rowsOf } from './binary.js';

export const elfMagic = '\x7fELF\x02\x01';
export const sectionTypes = {
  program: 1,
  symbols: 2,
  strings: 3,
  rela: 4,
  note: 7,
  noBits: 8,
  rel: 9,
};

const relocatableFile = 1;
const headerSize = 64;
const sectionHeaderSize = 64;
const indexIsElsewhere = 0xffff;

export interface Section {
  readonly name: string;
  readonly type: number;
  /** In memory. Some sections have no body in the file. */
  readonly size: bigint;
  readonly link: number;
  readonly info: number;
  readonly alignment: bigint;
  readonly rowSize: bigint;
  readonly body: Buffer;
}

export function isRelocatable(file: Binary): boolean {
  return file.part(0, headerSize).readUInt16LE(16) === relocatableFile;
}

export function nameAt(file: Binary, names: Buffer, start: number): string {
  const end = names.indexOf(0, start);
  if (end < 0) throw file.damaged('a name lies outside its table');
  return names.toString('utf8', start, end);
}

/** Checks that every table and section lies within the file, which CUDA's readers do not. */
export function readSections(file: Binary, bodilessTypes: readonly number[]): Section[] {
  const header = file.part(0, headerSize);
  // The program headers are not read, only checked to be there.
  file.part(header.readBigUInt64LE(32), header.readUInt16LE(54) * header.readUInt16LE(56));
  if (header.readUInt16LE(52) !== headerSize || header.readUInt16LE(58) !== sectionHeaderSize) {
    throw file.damaged('its header gives the wrong sizes');
  }
  // Numbers too large for the header are kept in the first section's row.
  const first = file.part(header.readBigUInt64LE(40), sectionHeaderSize);
  const count = BigInt(header.readUInt16LE(60)) || first.readBigUInt64LE(32);
  const namesIndex = header.readUInt16LE(62);
  const table = file.part(header.readBigUInt64LE(40), count * BigInt(sectionHeaderSize));
  const rows = rowsOf(table, sectionHeaderSize);
  const view = new DataView(table.buffer, table.byteOffset, table.length);
  const word = (at: number): number => view.getUint32(at, true);
  const long = (at: number): bigint => view.getBigUint64(at, true);
  const bodyOf = (row: number): Buffer => {
    const hasNone = row === 0 || bodilessTypes.includes(word(row + 4));
    return file.part(long(row + 24), hasNone ? 0 : long(row + 32));
  };

  const namesRow = rows[namesIndex === indexIsElsewhere ? first.readUInt32LE(40) : namesIndex];
  const hasNames = namesRow !== undefined && word(namesRow + 4) === sectionTypes.strings;
  if (!hasNames) throw file.damaged('its sections have no names');
  const names = bodyOf(namesRow);
  return rows.map((row) => ({
    name: nameAt(file, names, word(row)),
    type: word(row + 4),
    size: long(row + 32),
    link: word(row + 40),
    info: word(row + 44),
    alignment: long(row + 48),
    rowSize: long(row + 56),
    body: bodyOf(row),
  }));
}
