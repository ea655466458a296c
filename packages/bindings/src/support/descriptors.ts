// File descriptors that outlast the worker that made them, until its work on the GPU is over.
// On Windows they are HANDLEs, which node:fs cannot take.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getSystemErrorName } from 'node:util';
import { onWindows } from '../addon-platforms.js';
import { driverAddon } from './ownership.js';

function checked(syscall: string, outcome: number): number {
  if (outcome >= 0) return outcome;
  const code = getSystemErrorName(outcome);
  throw Object.assign(new Error(`${syscall} failed with ${code}`), { code, syscall });
}

/**
 * A file that ends with its descriptors, and stays for as long as `pool` does. On Linux it has no
 * path. On Windows it is `name` in the temporary folder.
 */
export function createMemoryFile(name: string, pool = 0n): number {
  if (!onWindows) {
    return checked('memfd_create', driverAddon().createMemoryFile(name, pool));
  }
  return checked('open', driverAddon().createMemoryFile(join(tmpdir(), name), pool));
}

/** Opens an existing file for reading and writing. */
export function openDescriptor(path: string): number {
  return checked('open', driverAddon().openDescriptor(path));
}

/** Duplicates another process's descriptor into this one. Only Linux can. */
export function takeDescriptor(pid: number, fd: number): number {
  return checked('pidfd_getfd', driverAddon().takeDescriptor(pid, fd));
}

/** Locks the file, if that needs no wait. The lock ends when the descriptor is closed. */
export function tryLock(fd: number, mode: 'shared' | 'exclusive'): boolean {
  const outcome = driverAddon().lockDescriptor(fd, mode === 'exclusive');
  if (outcome < 0 && getSystemErrorName(outcome) === 'EAGAIN') return false;
  return checked('flock', outcome) === 0;
}

/** Gives 0 past the end of the file. */
export function readByte(fd: number, position: number): number {
  return checked('read', driverAddon().readByte(fd, position));
}

export function writeByte(fd: number, position: number, value: number): void {
  checked('write', driverAddon().writeByte(fd, position, value));
}

export function closeDescriptor(fd: number): void {
  checked('close', driverAddon().closeDescriptor(fd));
}
