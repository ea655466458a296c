import * as fs from 'node:fs';
import { join } from 'node:path';
import { cacheDirectory } from '@cuda-ts/pathfinder';
import { checkInteger, checkOptions, checkString } from '../../common/checks.js';
import { hashOf } from '../../common/digest.js';
import {
  listFolder,
  partialSuffix,
  removeFile,
  statFile,
  touchFile,
  unlessAbsent,
  writeWhole,
} from '../../common/file-steps.js';
import { perform, runAsync, runSync, type Steps, together } from '../../common/steps.js';
import { absolutePath } from '../files.js';
import { type CacheLimit, checkBytes } from './memory-cache.js';

/** Options of a {@link DiskCache}. */
export interface DiskCacheOptions extends CacheLimit {
  /** By default `compiled` in cuda-ts's cache folder. Other files in it are left alone. */
  readonly directory?: string | URL | undefined;
}

/** What a {@link DiskCache} holds. */
export interface CacheUsage {
  /** The number of its entries. */
  readonly size: number;
  /** What they take together. */
  readonly byteLength: number;
}

interface StoredFile {
  readonly path: string;
  readonly size: number;
  readonly lastUse: number;
}

const ownFile = /^[0-9a-f]{64}\.entry/;
/** After this long, a file that is still being written belongs to a process that has died. */
const abandonedAfterMilliseconds = 60 * 60 * 1000;

/** The bytes that may be written before a folder's size is summed again, which stats every entry. */
const allowances = new Map<string, number>();

function byteLengthOf(files: readonly StoredFile[]): number {
  return files.reduce((sum, { size }) => sum + size, 0);
}

/** Finer than the file system's own clock, so that uses in quick succession keep their order. */
function nowInSeconds(): number {
  return (performance.timeOrigin + performance.now()) / 1000;
}

/**
 * Reads an entry and sets its time of last use. Doing both through one descriptor
 * makes a hit about 5% faster.
 */
function readAndTouch(path: string, seconds: number): Steps<Buffer> {
  // If the path is a named pipe, an ordinary open would block until it had a writer.
  const flags = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK;
  return perform<Buffer>({
    block() {
      const file = fs.openSync(path, flags);
      try {
        fs.futimesSync(file, seconds, seconds);
      } catch {
        // A read-only cache still gives hits.
      }
      try {
        return fs.readFileSync(file);
      } finally {
        fs.closeSync(file);
      }
    },
    async start() {
      const file = await fs.promises.open(path, flags);
      try {
        const touching = file.utimes(seconds, seconds).catch(() => undefined);
        return (await Promise.all([file.readFile(), touching]))[0];
      } finally {
        await file.close();
      }
    },
  });
}

/**
 * A cache in a folder, of 1 GiB unless told otherwise. Processes can share it with no lock: an
 * entry is a private file that is renamed into place, and its time is that of its last use.
 * @see docs/compiler.md#the-cache
 */
export class DiskCache {
  /** Its folder, which is made at the first write. */
  readonly directory: string;
  /** The most that its entries take together. */
  readonly maxByteLength: number;

  /** Touches no file yet. */
  constructor(options: DiskCacheOptions = {}) {
    checkOptions('DiskCache', options, ['directory', 'maxByteLength']);
    const { directory = join(cacheDirectory(), 'compiled'), maxByteLength = 2 ** 30 } = options;
    this.directory = absolutePath('directory', directory);
    this.maxByteLength = checkInteger('maxByteLength', maxByteLength);
  }

  /** The entry for a key, if there is one. */
  get(key: string): Promise<Uint8Array | undefined> {
    return runAsync(this.#get(key), undefined);
  }

  /** The blocking version of {@link get}. */
  getSync(key: string): Uint8Array | undefined {
    return runSync(this.#get(key));
  }

  /** Adds or replaces an entry. One that is over the limit by itself is not kept. */
  set(key: string, bytes: Uint8Array): Promise<void> {
    return runAsync(this.#set(key, bytes), undefined);
  }

  /** The blocking version of {@link set}. */
  setSync(key: string, bytes: Uint8Array): void {
    runSync(this.#set(key, bytes));
  }

  /** Removes an entry, if there is one. */
  delete(key: string): Promise<void> {
    return runAsync(this.#delete(key), undefined);
  }

  /** The blocking version of {@link delete}. */
  deleteSync(key: string): void {
    runSync(this.#delete(key));
  }

  /** Removes every entry. */
  clear(): Promise<void> {
    return runAsync(this.#clear(), undefined);
  }

  /** The blocking version of {@link clear}. */
  clearSync(): void {
    runSync(this.#clear());
  }

  /** Counts its entries. */
  usage(): Promise<CacheUsage> {
    return runAsync(this.#usage(), undefined);
  }

  /** The blocking version of {@link usage}. */
  usageSync(): CacheUsage {
    return runSync(this.#usage());
  }

  get #folderAndLimit(): string {
    return `${this.maxByteLength} ${this.directory}`;
  }

  #pathOf(key: string): string {
    return `${this.directory}/${hashOf(checkString('key', key))}.entry`;
  }

  *#get(key: string): Steps<Uint8Array | undefined> {
    return yield* unlessAbsent(readAndTouch(this.#pathOf(key), nowInSeconds()));
  }

  *#set(key: string, bytes: Uint8Array): Steps<void> {
    const [path, copy] = [this.#pathOf(key), new Uint8Array(checkBytes(bytes))];
    if (copy.length > this.maxByteLength) return yield* this.#delete(key);
    yield* writeWhole(path, copy, 'private');
    yield* unlessAbsent(touchFile(path, nowInSeconds()));
    const allowance = (allowances.get(this.#folderAndLimit) ?? 0) - copy.length;
    allowances.set(this.#folderAndLimit, allowance);
    if (allowance >= 0) return;
    const slack = Math.floor(this.maxByteLength / 16);
    const files = yield* this.#files();
    // A full cache evicts a little extra, or every write would have to sum it again.
    const room = this.maxByteLength - (byteLengthOf(files) > this.maxByteLength ? slack : 0);
    const kept = yield* this.#shrink(files, Math.max(room, copy.length));
    allowances.set(this.#folderAndLimit, Math.min(slack, this.maxByteLength - kept));
  }

  *#delete(key: string): Steps<void> {
    yield* unlessAbsent(removeFile(this.#pathOf(key)));
  }

  *#usage(): Steps<CacheUsage> {
    const entries = (yield* this.#files()).filter(({ path }) => !path.endsWith(partialSuffix));
    return { size: entries.length, byteLength: byteLengthOf(entries) };
  }

  *#clear(): Steps<void> {
    yield* this.#shrink(yield* this.#files(), -1);
  }

  /** Evicts the least recently used files down to `byteLength`, and returns the bytes that remain. */
  *#shrink(files: readonly StoredFile[], byteLength: number): Steps<number> {
    let [seen, kept] = [0, 0];
    for (const { path, size, lastUse } of files) {
      const isSurplus = path.endsWith(partialSuffix)
        ? Date.now() - lastUse > abandonedAfterMilliseconds
        : (seen += size) > byteLength;
      if (isSurplus) yield* unlessAbsent(removeFile(path));
      else kept += size;
    }
    return kept;
  }

  /** The most recently used first. */
  *#files(): Steps<StoredFile[]> {
    const names = (yield* unlessAbsent(listFolder(this.directory))) ?? [];
    const paths = names
      .filter((name) => ownFile.test(name))
      .map((name) => join(this.directory, name));
    const files: StoredFile[] = [];
    // A few at a time, so that the program's own file calls do not queue behind thousands.
    while (paths.length > 0) {
      const batch = paths.splice(0, 64);
      const stats = yield* together(batch.map((path) => unlessAbsent(statFile(path))));
      for (const [i, path] of batch.entries()) {
        if (stats[i]) files.push({ path, size: stats[i].size, lastUse: stats[i].mtimeMs });
      }
    }
    return files.toSorted((a, b) => b.lastUse - a.lastUse);
  }
}
