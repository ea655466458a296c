import { spawn } from 'node:child_process';
import { readFileSync, readlinkSync } from 'node:fs';
import { closeDescriptor, createMemoryFile, openDescriptor } from '@cuda-ts/bindings/support';
import { hasCode } from '../errors.js';
import type { Platform } from './platform.js';

/** Linux's PF_EXITING. */
const exitingFlag = 4;

export const posix: Platform = {
  name: 'Linux',
  privileges: "root's privileges",
  longBits: 64,

  withSlashes: (path) => path,
  isInside: (folder, path) => path.startsWith(`${folder}/`),
  pathSyntax: { root: '/', separators: '/' },

  fileInUseCodes: [],
  canTouchWhileReading: true,

  captureFile(write) {
    const descriptor = createMemoryFile('cuda-ts-capture');
    try {
      const path = `/proc/self/fd/${descriptor}`;
      write(path);
      return readFileSync(path, 'utf8');
    } finally {
      closeDescriptor(descriptor);
    }
  },

  openMemoryFile(pid, fd, name) {
    const isWanted = (link: string): boolean => readlinkSync(link).startsWith(`/memfd:${name}`);
    const path = `/proc/${pid}/fd/${fd}`;
    // The number may have been used again, for something that must not even be opened.
    if (!isWanted(path)) return undefined;
    const ours = openDescriptor(path);
    if (isWanted(`/proc/self/fd/${ours}`)) return ours;
    closeDescriptor(ours);
    return undefined;
  },
  outOfReach: 'is in another PID namespace',

  hasInt128: true,

  survivorOptions: { detached: false },
  kill: (child, signal) => void child.kill(signal),

  groupOptions: { detached: true },

  signalGroup({ pid }, signal) {
    try {
      if (pid !== undefined) process.kill(-pid, signal);
    } catch (error) {
      // The group is empty, or has only processes of another user.
      if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
    }
  },

  guardGroup(pid) {
    // We cannot pass on a SIGKILL, but it closes this process's stdin, which then kills the group.
    const watchdog = spawn('/bin/sh', ['-c', `read line; kill -s KILL -- -${pid}`], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    // An image with no shell runs without this safeguard.
    watchdog.on('error', () => {});
    return () => {
      if (watchdog.pid !== undefined) watchdog.kill('SIGKILL');
    };
  },

  isOrphaned: (pid) => process.ppid !== pid,

  isExiting(pid) {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
      // The program's name comes in brackets, and may itself have spaces and brackets.
      const flags = stat.slice(stat.lastIndexOf(')') + 2).split(' ')[6];
      return (Number(flags) & exitingFlag) !== 0;
    } catch {
      return true;
    }
  },

  commandLineFile: (pid) => `/proc/${pid}/cmdline`,
};
