import { realpathSync, type Stats, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { hashOf } from '../../common/digest.js';
import { readFile, unlessRefused } from '../../common/file-steps.js';
import { platform } from '../../common/platform/index.js';
import { yieldToEventLoop, type Steps, together } from '../../common/steps.js';

export const filesAtOnce = 16;
const statsBetweenTurns = 256;

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // Such as a file in place of a folder, which the compilers skip too.
    return undefined;
  }
}

/** A file's inode, size and change time. Undefined if there is no such file. */
export function stampOf(path: string): string | undefined {
  const stats = statsOf(path);
  return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
}

/** A header that cannot be read counts as empty. NVRTC reports it if it is really included. */
export function* readHeader(path: string): Steps<Buffer> {
  return (yield* unlessRefused(readFile(path))) ?? Buffer.alloc(0);
}

function kindOf(path: string): 'file' | 'folder' | 'none' {
  const stats = statsOf(path);
  if (stats?.isFile()) return 'file';
  return stats?.isDirectory() ? 'folder' : 'none';
}

export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return '';
  }
}

/** Which file a command runs. A compiler is too large to hash, so its size and time stand for it. */
function programOf(command: string): string {
  const folders = isAbsolute(command) ? [''] : (process.env.PATH ?? '').split(delimiter);
  for (const path of folders.map((folder) => join(folder, command))) {
    const stats = statsOf(path);
    if (stats?.isFile()) return `${realPathOf(path)} ${stats.size} ${stats.mtimeMs}`;
  }
  return '';
}

/** Hashed, because a record may go to a shared store. */
function variableOf(name: string): string {
  return hashOf(process.env[name] ?? '\0');
}

const checks = { kind: kindOf, realPath: realPathOf, program: programOf, variable: variableOf };

type Fact = readonly [check: keyof typeof checks, subject: string, answer: string];

/** A file with a stamp is read again only if that differs. */
type Contents = [path: string, digest: string, stamp?: string];

/** A {@link DiskRecord} as JSON. */
export interface StoredRecord {
  readonly facts: readonly Fact[];
  readonly contents: readonly Contents[];
}

/**
 * What a compile took from the machine: the files that it read, the paths where it found none, and
 * the programs and variables that it used. While that is unchanged, it would give the same result.
 */
export class DiskRecord {
  /** Why no record can vouch for this compile. It completes "this compile is not cached, since". */
  unreliable: string | undefined;
  /** Whether the compiler has listed the files that it read, so that no scan is needed. */
  isListed = false;
  readonly #facts = new Map<string, Fact>();
  readonly #folders = new Set<string>();
  readonly #contents = new Map<string, Contents>();
  readonly #started = Date.now();

  /**
   * The file's path through its real folder, if it exists, as an `#include` can name it. A symbolic
   * link to the file itself is not resolved, because `#include "x"` looks beside the link.
   */
  find(path: string): string | undefined {
    if (this.#kindOf(path) !== 'file') return undefined;
    return platform.withSlashes(join(this.#check('realPath', dirname(path)), basename(path)));
  }

  /**
   * Give a stamp only for a system header. The user's are always read again, since a stamp can miss
   * an edit within one tick of the file system's clock, or on another client of a network share.
   */
  addContents(path: string, digest: string, stamp?: string): void {
    if (this.#contents.has(path)) return;
    this.#contents.set(path, stamp ? [path, digest, stamp] : [path, digest]);
  }

  /** A program that the compile ran: its path, or a name to look up in `PATH`. */
  addProgram(command: string): void {
    this.#check('program', command);
  }

  /** An environment variable that bears on the result, whether it is set or not. */
  addVariable(name: string): void {
    this.#check('variable', name);
  }

  /** For a result that holds the path of the working folder. */
  addWorkingFolder(): void {
    this.#check('realPath', '.');
  }

  /** Undefined if a file was edited meanwhile, as there is then no telling which text was compiled. */
  *finish(): Steps<StoredRecord | undefined> {
    const all = [...this.#facts.values()];
    const files = all.filter(([check, , answer]) => check === 'kind' && answer === 'file');
    for (const [i, [, path]] of files.entries()) {
      if (this.#wasEdited(path)) return undefined;
      if ((i + 1) % statsBetweenTurns === 0) yield* yieldToEventLoop();
    }
    // The contents of a file imply that it exists.
    const facts = all.filter(([check, path]) => check !== 'kind' || !this.#contents.has(path));
    const stored = { facts, contents: [...this.#contents.values()] };
    return (yield* changesSince(stored)).length === 0 ? stored : undefined;
  }

  #wasEdited(path: string): boolean {
    const changed = statsOf(path)?.ctimeMs ?? 0;
    // Some file systems round times down to a second or two.
    const latest = changed % 1000 === 0 ? changed + 2000 : changed;
    // Date.now() rounds down too. A time in the future is from another clock, and tells nothing.
    return latest >= this.#started + 1 && changed <= Date.now() + 1000;
  }

  /** One missing folder stands for all the paths in it, which saves most of a lookup's work. */
  #kindOf(path: string): string {
    return this.#isFolder(dirname(path)) ? this.#check('kind', path) : 'none';
  }

  /** Records only a missing folder. If one that exists is removed, the files found in it show that. */
  #isFolder(path: string): boolean {
    if (dirname(path) === path || this.#folders.has(path)) return true;
    if (this.#facts.has(`kind ${path}`)) return this.#check('kind', path) === 'folder';
    if (!this.#isFolder(dirname(path))) return false;
    const kind = kindOf(path);
    if (kind === 'folder') this.#folders.add(path);
    else this.#facts.set(`kind ${path}`, ['kind', path, kind]);
    return kind === 'folder';
  }

  #check(check: keyof typeof checks, subject: string): string {
    const key = `${check} ${subject}`;
    const fact = this.#facts.get(key) ?? [check, subject, checks[check](subject)];
    this.#facts.set(key, fact);
    return fact[2];
  }
}

/** Empty if the file is as it was. A copy of a toolkit has other stamps, which are then taken over. */
function* changeOf(contents: Contents): Steps<string[]> {
  const [path, digest, stamp] = contents;
  const current = stampOf(path);
  const now = current && hashOf(yield* readHeader(path));
  if (now !== digest) return [`${path} ${now}`];
  if (stamp && current) contents[2] = current;
  return [];
}

/** What is different now, each with its new state. */
export function* changesSince({ facts, contents }: StoredRecord): Steps<string[]> {
  const changes: string[] = [];
  let count = 0;
  for (const [check, subject, answer] of facts) {
    const now = checks[check](subject);
    if (now !== answer) changes.push(`${check} ${subject} ${now}`);
    if (++count % statsBetweenTurns === 0) yield* yieldToEventLoop();
  }
  const toRead: Contents[] = [];
  for (const each of contents) {
    if (!each[2] || stampOf(each[0]) !== each[2]) toRead.push(each);
    if (++count % statsBetweenTurns === 0) yield* yieldToEventLoop();
  }
  while (toRead.length > 0) {
    changes.push(...(yield* together(toRead.splice(0, filesAtOnce).map(changeOf))).flat());
  }
  return changes;
}
