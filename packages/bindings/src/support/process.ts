// File descriptors and values that belong to the whole process, and outlive the worker that made them.
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { anyAddon } from '../addon.js';

function checked(syscall: string, outcome: number): number {
  if (outcome >= 0) return outcome;
  const code = getSystemErrorName(outcome);
  throw Object.assign(new Error(`${syscall} failed with ${code}`), { code, syscall });
}

/** A file with no path, which ends with its last descriptor. */
export function createMemoryFile(name: string): number {
  return checked('memfd_create', anyAddon().createMemoryFile(name));
}

/** Opens an existing file for reading and writing. */
export function openDescriptor(path: string): number {
  return checked('open', anyAddon().openDescriptor(path));
}

/** Duplicates another process's descriptor into this one. */
export function takeDescriptor(pid: number, fd: number): number {
  return checked('pidfd_getfd', anyAddon().takeDescriptor(pid, fd));
}

/** Takes an `flock` if that needs no wait. It ends when the descriptor is closed. */
export function tryLock(fd: number, mode: 'shared' | 'exclusive'): boolean {
  const outcome = anyAddon().lockDescriptor(fd, mode === 'exclusive');
  return outcome !== -constants.errno.EWOULDBLOCK && checked('flock', outcome) === 0;
}

export function closeDescriptor(fd: number): void {
  checked('close', anyAddon().closeDescriptor(fd));
}

/** Replaces a value that all threads see, and keeps them out meanwhile. `''` stands for none. */
export function updateProcessEntry(key: string, update: (value: string) => string): void {
  anyAddon().updateProcessEntry(key, update);
}

/** Removes an entry when this thread ends, even if it is terminated. */
export function endEntryWithThread(key: string): void {
  anyAddon().endEntryWithThread(key);
}
