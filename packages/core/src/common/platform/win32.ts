import { type ChildProcess, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDescriptor } from '@cuda-ts/bindings/support';
import { hasCode } from '../errors.js';
import type { Platform } from './platform.js';

function withSlashes(path: string): string {
  return path.replaceAll('\\', '/');
}

function killTree(child: ChildProcess): void {
  // The id of a child that has ended may be another process's by now.
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  // By its full path, or Windows would look in the working folder first.
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  spawnSync(taskkill, ['/f', '/t', '/pid', `${child.pid}`], { stdio: 'ignore', windowsHide: true });
  // A policy may forbid that program.
  child.kill('SIGKILL');
}

export const win32: Platform = {
  name: 'Windows',
  privileges: "an administrator's privileges",
  longBits: 32,

  withSlashes,
  isInside: (folder, path) =>
    withSlashes(path)
      .toLowerCase()
      .startsWith(`${withSlashes(folder).toLowerCase()}/`),
  pathSyntax: { root: String.raw`(?:[A-Za-z]:[\\/]|\\\\|/)`, separators: String.raw`\\/` },

  // A virus scanner or an indexer opens each new file for a moment.
  fileInUseCodes: ['EPERM', 'EACCES', 'EBUSY'],
  canTouchWhileReading: false,

  captureFile(write) {
    const folder = mkdtempSync(join(tmpdir(), 'cuda-ts-'));
    try {
      const path = join(folder, 'capture');
      write(path);
      // C's text files end their lines with CR LF.
      return readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
    } finally {
      rmSync(folder, { recursive: true, maxRetries: 5 });
    }
  },

  openMemoryFile: (_pid, _fd, name) => openDescriptor(join(tmpdir(), name)),
  outOfReach: 'has another TEMP folder',

  hasInt128: false,

  // Node puts its other children in a job, which Windows ends with it.
  survivorOptions: { detached: true },
  kill: killTree,

  groupOptions: { detached: false },

  // The console sends Ctrl-C to all its processes.
  signalGroup: (child, signal) => (signal === 'SIGINT' ? undefined : killTree(child)),
  guardGroup: () => () => {},

  isOrphaned(pid) {
    // `process.ppid` keeps the id of a parent that has ended.
    try {
      process.kill(pid, 0);
      return false;
    } catch (error) {
      return hasCode(error, 'ESRCH');
    }
  },

  isExiting: () => false,
  commandLineFile: () => undefined,
};
