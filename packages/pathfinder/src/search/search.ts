import {
  closeSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
} from 'node:fs';
import { systemErrorCode } from '../errors.js';

const PROBLEMS: Readonly<Record<string, string>> = {
  EACCES: 'not readable',
  EISDIR: 'a folder, not a file',
  ELOOP: 'a loop of links',
  ENOENT: 'a dangling link',
  ENOTDIR: 'not a folder',
};

/** One search's view of the file system. What cannot be read is noted and passed over. */
export class Search {
  /** The stub libraries that were passed over. */
  readonly stubs = new Set<string>();
  /** The real folders that were inspected as toolkits. */
  readonly roots = new Set<string>();
  readonly #notes = new Set<string>();
  readonly #listings = new Map<string, readonly string[]>();

  get searched(): string[] {
    return [...this.#notes];
  }

  note(path: string, finding: string): void {
    this.#notes.add(`${path}: ${finding}`);
  }

  /** The real path, if there is something at the end of it. */
  resolve(path: string): string | undefined {
    return this.#attempt(path, () => realpathSync.native(path));
  }

  list(folder: string): readonly string[] {
    const names =
      this.#listings.get(folder) ?? this.#attempt(folder, () => readdirSync(folder)) ?? [];
    this.#listings.set(folder, names);
    return names;
  }

  read(path: string): Buffer | undefined {
    return this.#attempt(path, () => readFileSync(path));
  }

  readStart(path: string, byteLength: number): Buffer | undefined {
    return this.#attempt(path, () => {
      const file = openSync(path, 'r');
      try {
        const bytes = Buffer.alloc(byteLength);
        return bytes.subarray(0, readSync(file, bytes));
      } finally {
        closeSync(file);
      }
    });
  }

  #attempt<T>(path: string, action: () => T): T | undefined {
    try {
      // Most paths tried are absent, which is neither worth a note nor the cost of an exception.
      return lstatSync(path, { throwIfNoEntry: false }) === undefined ? undefined : action();
    } catch (error) {
      const code = systemErrorCode(error);
      this.note(path, PROBLEMS[code] ?? code);
      return undefined;
    }
  }
}
