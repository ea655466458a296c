// What a library's bytes tell, without loading it.
import { onArm } from './system.js';

const ELF = {
  magic: '\x7fELF',
  classAt: 4,
  machineAt: 18,
  segmentsAt: 32,
  segmentCountAt: 56,
  headerSize: 64,
  x64: 62,
  arm64: 183,
};
const SEGMENT = { size: 56, offsetAt: 8, lengthAt: 32, most: 32 };
/** NVIDIA's largest stub, of NPP, has 560 KiB. */
const STUBS_UP_TO = 640 * 1024;

const isElf = (bytes: Buffer): boolean => bytes.toString('latin1', 0, 4) === ELF.magic;

/** How much of a file of this size the functions below need. */
export const judgedLength = (size: number): number =>
  size > STUBS_UP_TO ? ELF.headerSize + SEGMENT.most * SEGMENT.size : size;

/** What is wrong with a library that this CPU cannot run, in words. */
export function cpuMismatch(bytes: Buffer): string | undefined {
  if (!isElf(bytes)) return undefined;
  if (bytes[ELF.classAt] === 1) return 'a 32-bit library';
  if (bytes.length < ELF.machineAt + 2) return undefined;
  const runs = bytes.readUInt16LE(ELF.machineAt) === (onArm() ? ELF.arm64 : ELF.x64);
  return runs ? undefined : 'a library for another CPU';
}

/** Knows a stub that was copied out of its folder, as Dockerfiles do to get through a build. */
export function isStub(bytes: Buffer): boolean {
  if (!isElf(bytes)) return false;
  // The driver's stub prints no warning, but unlike any real library it has no variables.
  const isDriverStub = bytes.includes('\0cuInit\0') && !bytes.includes('.data');
  return isDriverStub || bytes.includes('the stub version of') || bytes.includes('GDK package');
}

/** Whether a segment ends beyond the file. The loader maps it all the same, and dies of SIGBUS. */
export function isCutShort(bytes: Buffer, size: number): boolean {
  if (!isElf(bytes) || bytes.length < ELF.headerSize) return size === 0;
  const first = Number(bytes.readBigUInt64LE(ELF.segmentsAt));
  const end = first + bytes.readUInt16LE(ELF.segmentCountAt) * SEGMENT.size;
  for (let at = first; at + SEGMENT.size <= Math.min(end, bytes.length); at += SEGMENT.size) {
    const offset = bytes.readBigUInt64LE(at + SEGMENT.offsetAt);
    if (offset + bytes.readBigUInt64LE(at + SEGMENT.lengthAt) > size) return true;
  }
  return end > size;
}
