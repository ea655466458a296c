// What a library's bytes tell, without loading it.
import { onArm } from './system.js';

const ELF = {
  magic: '\x7fELF',
  classAt: 4,
  machineAt: 18,
  sectionsAt: 40,
  headerSize: 64,
  x64: 62,
  arm64: 183,
};
/** NVIDIA's largest stub, of NPP, has 560 KiB. */
const STUBS_UP_TO = 640 * 1024;

const isElf = (bytes: Buffer): boolean => bytes.toString('latin1', 0, 4) === ELF.magic;

/** How much of a file of this size the functions below need. */
export const judgedLength = (size: number): number => (size > STUBS_UP_TO ? ELF.headerSize : size);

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

/** The table of sections comes last, and loading a file that ends before it can kill the process. */
export function isCutShort(bytes: Buffer, size: number): boolean {
  if (!isElf(bytes) || bytes.length < ELF.headerSize) return size === 0;
  return bytes.readBigUInt64LE(ELF.sectionsAt) >= size;
}
