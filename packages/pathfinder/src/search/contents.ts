// What a library's bytes tell, without loading it.
import { hasHeader, HEADER, isElf, SEGMENT, segmentsIn, segmentTable } from './elf.js';
import { onArm } from './system.js';

const MACHINE = { x64: 62, arm64: 183 };
const MOST_SEGMENTS = 32;
/** NVIDIA's largest stub, of NPP, has 560 KiB. */
const STUBS_UP_TO = 640 * 1024;

/** How much of a file of this size the functions below need. */
export const judgedLength = (size: number): number =>
  size > STUBS_UP_TO ? HEADER.size + MOST_SEGMENTS * SEGMENT.size : size;

/** What is wrong with a library that this CPU cannot run, in words. */
export function cpuMismatch(bytes: Buffer): string | undefined {
  if (!isElf(bytes)) return undefined;
  if (bytes[HEADER.classAt] === 1) return 'a 32-bit library';
  if (bytes.length < HEADER.machineAt + 2) return undefined;
  const runs = bytes.readUInt16LE(HEADER.machineAt) === (onArm() ? MACHINE.arm64 : MACHINE.x64);
  return runs ? undefined : 'a library for another CPU';
}

/** Recognizes a stub that was copied out of its folder, as Dockerfiles do to get through a build. */
export function isStub(bytes: Buffer): boolean {
  if (!isElf(bytes)) return false;
  // The driver's stub prints no warning, but unlike any real library it has no variables.
  const isDriverStub = bytes.includes('\0cuInit\0') && !bytes.includes('.data');
  return isDriverStub || bytes.includes('the stub version of') || bytes.includes('GDK package');
}

/** Whether a segment ends beyond the file. The loader maps it all the same, and dies of SIGBUS. */
export function isCutShort(bytes: Buffer, size: number): boolean {
  if (!hasHeader(bytes)) return size === 0;
  const table = segmentTable(bytes);
  const segments = segmentsIn(bytes.subarray(table.offset, table.offset + table.length));
  return [table, ...segments].some(({ offset, length }) => offset + length > size);
}
