import { types } from 'node:util';
import { withCode, wrongType } from '../../common/errors.js';
import { perform, type Steps } from '../../common/steps.js';
import { DiskCache } from './disk-cache.js';
import { MemoryCache } from './memory-cache.js';

/** Where compiled code is kept. A `Map` is one, and so are {@link MemoryCache} and {@link DiskCache}. */
export interface CacheStore {
  /** The bytes that were set for a key, which is 64 hexadecimal digits. */
  get(key: string): CacheAnswer | Promise<CacheAnswer>;
  /** May return a promise, which is awaited. */
  set(key: string, bytes: Uint8Array): unknown;
  /** Used by `compileSync` in place of `get`. */
  getSync?(key: string): CacheAnswer;
  /** Used by `compileSync` in place of `set`. */
  setSync?(key: string, bytes: Uint8Array): unknown;
}

/** What a {@link CacheStore} has for a key. */
export type CacheAnswer = Uint8Array | null | undefined;

let defaultMemory: MemoryCache | undefined;

/** The stores to look in, nearest first, or undefined for none. */
export function storesOf(cache: unknown): readonly CacheStore[] | undefined {
  if (cache === undefined || cache === false) return undefined;
  if (cache === true) return [(defaultMemory ??= new MemoryCache()), new DiskCache()];
  const { get, set } = (cache ?? {}) as Partial<Record<string, unknown>>;
  if (typeof get === 'function' && typeof set === 'function') return [cache as CacheStore];
  throw wrongType('cache', 'a boolean, or an object with get and set', cache);
}

/** A store that fails costs a compile, and does not fail it. */
function warnOf(error: unknown): undefined {
  const message = `The compile cache failed: ${error instanceof Error ? error.message : 'it threw'}`;
  process.emitWarning(message, { type: 'CudaWarning', code: 'ERR_CUDA_CACHE' });
  return undefined;
}

function ask(block: () => unknown, start: () => unknown): Steps<unknown> {
  return perform({
    block() {
      let result: unknown;
      try {
        result = block();
      } catch (error) {
        return warnOf(error);
      }
      if (!types.isPromise(result)) return result;
      result.catch(warnOf);
      const message = 'The cache gave a promise. Use compile(), or give it getSync and setSync';
      throw withCode('ERR_INVALID_ARG_VALUE', new TypeError(message));
    },
    start: () => Promise.resolve().then(start).catch(warnOf),
  });
}

export function* readFrom(store: CacheStore, key: string): Steps<Uint8Array | undefined> {
  const answer = yield* ask(
    () => (store.getSync ? store.getSync(key) : store.get(key)),
    () => store.get(key),
  );
  if (answer === undefined || answer === null) return undefined;
  if (types.isUint8Array(answer)) return answer;
  return warnOf(wrongType("The result of the cache's get", 'a Uint8Array or undefined', answer));
}

export function* writeTo(store: CacheStore, key: string, bytes: Uint8Array): Steps<void> {
  yield* ask(
    () => (store.setSync ? store.setSync(key, bytes) : store.set(key, bytes)),
    () => store.set(key, bytes),
  );
}
