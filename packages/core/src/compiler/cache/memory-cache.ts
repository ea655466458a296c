import { types } from 'node:util';
import { checkInteger, checkOptions, checkString } from '../../common/checks.js';
import { wrongType } from '../../common/errors.js';

/** How much a cache holds. */
export interface CacheLimit {
  /** Past this, the entries that were read longest ago are dropped. */
  readonly maxByteLength?: number | undefined;
}

export function checkBytes(bytes: unknown): Uint8Array {
  if (!types.isUint8Array(bytes)) throw wrongType('bytes', 'a Uint8Array', bytes);
  return bytes;
}

/**
 * A cache in this thread's memory, of 64 MiB unless told otherwise. It keeps and gives copies.
 * @see docs/compiler.md#the-cache
 */
export class MemoryCache {
  /** The most that its entries take together. */
  readonly maxByteLength: number;
  /** In the order of their last use. */
  readonly #entries = new Map<string, Uint8Array>();
  #byteLength = 0;

  /** Makes an empty one. */
  constructor(options: CacheLimit = {}) {
    checkOptions('MemoryCache', options, ['maxByteLength']);
    this.maxByteLength = checkInteger('maxByteLength', options.maxByteLength ?? 64 * 2 ** 20);
  }

  /** The number of its entries. */
  get size(): number {
    return this.#entries.size;
  }

  /** What its entries take together. */
  get byteLength(): number {
    return this.#byteLength;
  }

  /** The entry for a key, if there is one. */
  get(key: string): Uint8Array | undefined {
    return this.getWithoutCopy(checkString('key', key))?.slice();
  }

  /** Adds or replaces an entry. One that is over the limit by itself is not kept. */
  set(key: string, bytes: Uint8Array): void {
    const copy = new Uint8Array(checkBytes(bytes));
    this.delete(key);
    if (copy.length > this.maxByteLength) return;
    this.#entries.set(key, copy);
    this.#byteLength += copy.length;
    for (const oldest of this.#entries.keys()) {
      if (this.#byteLength <= this.maxByteLength) break;
      this.delete(oldest);
    }
  }

  /** Removes an entry, and tells whether there was one. */
  delete(key: string): boolean {
    this.#byteLength -= this.#entries.get(checkString('key', key))?.length ?? 0;
    return this.#entries.delete(key);
  }

  /** Removes every entry. */
  clear(): void {
    this.#entries.clear();
    this.#byteLength = 0;
  }

  /**
   * As `get`, but the stored array itself, which must not be changed.
   * @internal
   */
  getWithoutCopy(key: string): Uint8Array | undefined {
    const bytes = this.#entries.get(key);
    if (!bytes) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, bytes);
    return bytes;
  }
}
