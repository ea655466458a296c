import { type Contents, type Entry, invalidCode } from './contents.js';

// From the ELF-64 specification, apart from the two marked as CUDA's.
const headerSize = 64;
const sectionHeaderSize = 64;
const symbolSize = 24;
const relocatableFile = 1;
const symbolTableSection = 2;
const globalBinding = 1;
const weakBinding = 2;
const functionSymbol = 2;
const cudaMachine = 190;
const cudaEntryFlag = 0x10;
/** Sections that take no room in the file: NOBITS, and CUDA's global, local and shared memory. */
const bodilessSections = [8, 0x70000007, 0x70000009, 0x7000000a, 0x70000015];

interface Section {
  readonly type: number;
  readonly link: number;
  readonly body: Buffer;
}

function part(file: Buffer, offset: bigint, length: bigint | number): Buffer {
  const end = offset + BigInt(length);
  if (end > file.length) {
    throw invalidCode(`The cubin is cut short or damaged: it has ${file.length} bytes of ${end}`);
  }
  return file.subarray(Number(offset), Number(end));
}

function readSections(file: Buffer, header: Buffer): Section[] {
  part(file, header.readBigUInt64LE(32), header.readUInt16LE(54) * header.readUInt16LE(56));
  const count = header.readUInt16LE(60);
  const table = part(file, header.readBigUInt64LE(40), count * sectionHeaderSize);
  return Array.from({ length: count }, (_, i) => {
    const row = table.subarray(i * sectionHeaderSize);
    const type = row.readUInt32LE(4);
    const length = bodilessSections.includes(type) ? 0 : row.readBigUInt64LE(32);
    return { type, link: row.readUInt32LE(40), body: part(file, row.readBigUInt64LE(24), length) };
  });
}

/** Also checks that every table and section lies within the file, which CUDA's readers do not. */
export function readCubin(bytes: Uint8Array): Contents {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const header = part(file, 0n, headerSize);
  if (
    header.toString('latin1', 0, 5) !== '\x7fELF\x02' ||
    header.readUInt16LE(18) !== cudaMachine
  ) {
    throw invalidCode('The bytes are not a cubin: they have no ELF header for CUDA');
  }
  const sections = readSections(file, header);
  const table = sections.find(({ type }) => type === symbolTableSection);
  const names = table && sections[table.link]?.body;
  if (!names) throw invalidCode('The cubin is damaged: it has no symbol table');

  const kernels: Entry[] = [];
  const exclusiveSymbols: string[] = [];
  for (let at = 0; at + symbolSize <= table.body.length; at += symbolSize) {
    const row = table.body.subarray(at);
    const start = row.readUInt32LE(0);
    const end = names.indexOf(0, start);
    if (end < 0) throw invalidCode('The cubin is damaged: a symbol has no name');
    if (row.readUInt16LE(6) === 0) continue;

    const symbol = names.toString('utf8', start, end);
    const [binding, type] = [row.readUInt8(4) >> 4, row.readUInt8(4) & 0xf];
    if (type === functionSymbol && row.readUInt8(5) & cudaEntryFlag) {
      kernels.push({ symbol, weak: binding === weakBinding, parameters: undefined });
    } else if (binding === globalBinding) {
      exclusiveSymbols.push(symbol);
    }
  }
  return { kernels, exclusiveSymbols, relocatable: header.readUInt16LE(16) === relocatableFile };
}
