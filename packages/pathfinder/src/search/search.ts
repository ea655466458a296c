import {
  closeSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
} from 'node:fs';
import { foldersOf, type Component } from '../catalogue.js';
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
  readonly #listings: Map<string, readonly string[]>;

  /** Starts with no notes, but does not list again the folders that an earlier search did. */
  constructor(earlier?: Search) {
    this.#listings = earlier ? earlier.#listings : new Map<string, readonly string[]>();
  }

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
    const known = this.#listings.get(folder);
    if (known !== undefined) return known;
    // The large system folders go by several names.
    const real = this.resolve(folder);
    if (real === undefined) return [];
    const names = this.#listings.get(real) ?? this.#attempt(folder, () => readdirSync(real)) ?? [];
    this.#listings.set(real, names);
    this.#listings.set(folder, names);
    return names;
  }

  /** The folders under a root that may hold a component. One listing rules most of them out. */
  foldersFor(root: string, component: Component): string[] {
    const top = this.list(root);
    return foldersOf(component)
      .filter((sub) => sub === '.' || top.includes(sub.split('/', 1)[0] ?? sub))
      .map((sub) => (sub === '.' ? root : `${root}/${sub}`));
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
