import { types } from 'node:util';
import type { Stream } from '@cuda-ts/core';
import {
  type AbortOptions,
  checkArray,
  checkBoolean,
  checkString,
  isRecord,
} from '../common/checks.js';
import { show, withCode, wrongType, wrongValue } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import { absolutePath } from '../compiler/files.js';
import { unnest } from '../views/composites.js';
import { regionOf } from '../views/region.js';
import { callAsync, callSync } from './calls.js';
import { InputFile } from './input-file.js';
import { loadArrays, type LoadedArray, type LoadOptions, progressCallbackOf } from './load.js';
import {
  metadataKey,
  readSafetensorsHeader,
  safetensorsHeader,
  type TensorEntry,
  type TensorInfo,
  tensorInfo,
  wantedTensor,
} from './safetensors-header.js';
import { type Savable, saveArrays, sourceOf } from './save.js';

/** The options of {@link loadSafetensors}. */
export interface LoadSafetensorsOptions<Name extends string = string> extends LoadOptions {
  /** The tensors to load, or a function that is asked about each. By default, all of them. */
  readonly names?: readonly Name[] | ((name: string, info: TensorInfo) => boolean) | undefined;
  /**
   * Loads a tensor for which there is no dtype as `'uint8'`, and does not refuse it. One of 8-bit
   * floats keeps its shape, and any other has one axis.
   */
  readonly raw?: boolean | undefined;
}

/** What {@link loadSafetensors} gives. */
export interface Safetensors<S extends Stream | null = Stream, Name extends string = string> {
  /** By name, in an object with no prototype. Each has its own memory, and is closed by itself. */
  readonly tensors: Record<Name, LoadedArray<S>>;
  /** The file's metadata, which is empty if it has none. */
  readonly metadata: Record<string, string>;
}

/** The arrays to save, by name. */
export type NamedTensors = Readonly<Record<string, Savable>> | ReadonlyMap<string, Savable>;

/** The options of {@link saveSafetensors}. */
export interface SaveSafetensorsOptions {
  /** Strings to keep in the file's header. */
  readonly metadata?: Readonly<Record<string, string>> | undefined;
}

const loadOptions = ['names', 'raw', 'onProgress'];

type Selector = (entries: readonly TensorEntry[], path: string) => readonly TensorEntry[];

function selectorOf({ names }: LoadSafetensorsOptions): Selector {
  if (names === undefined) return (entries) => entries;
  if (typeof names === 'function') {
    return (entries) =>
      entries.filter(({ name, dtype, shape, byteLength }) =>
        checkBoolean('The result of names', names(name, { dtype, shape: [...shape], byteLength })),
      );
  }
  if (!Array.isArray(names)) throw wrongType('names', 'an array of strings, or a function', names);
  const wanted = [...new Set(checkArray('names', names, checkString))];
  return (entries, path) => {
    const byName = new Map(entries.map((entry) => [entry.name, entry]));
    return wanted.map((name) => {
      const entry = byName.get(name);
      if (entry) return entry;
      const known = show([...byName.keys()]);
      const message = `'${path}' has no tensor ${JSON.stringify(name)}. It has ${known}`;
      throw withCode('ERR_TENSOR_NOT_FOUND', new RangeError(message));
    });
  };
}

function load<S extends Stream | null, Name extends string>(
  stream: S,
  path: unknown,
  options: LoadSafetensorsOptions<Name>,
): Steps<Safetensors<S, Name>> {
  const [select, onProgress] = [selectorOf(options), progressCallbackOf(options)];
  const raw = checkBoolean('raw', options.raw ?? false);
  return InputFile.open(absolutePath('path', path), 'safetensors', function* (file) {
    const { entries, metadata } = yield* readSafetensorsHeader(file);
    const chosen = select(entries, file.path);
    const wanted = chosen.map((entry) => wantedTensor(file.path, entry, raw));
    const arrays = yield* loadArrays(stream, file, wanted, onProgress);
    // With no prototype, '__proto__' and 'constructor' are names like any other.
    const tensors = Object.create(null) as Record<string, LoadedArray<S>>;
    chosen.forEach(({ name }, i) => (tensors[name] = arrays[i] as LoadedArray<S>));
    return { tensors, metadata };
  });
}

/**
 * Loads the tensors of a safetensors file onto the stream's device, or with `null` into host
 * memory. Any stream can use them.
 * @example
 * ```ts
 * const { tensors } = await loadSafetensors(stream, 'model.safetensors', { names: ['bias'] });
 * console.log(tensors.bias.shape);
 * ```
 * @throws `ERR_INVALID_FILE` if the file is truncated, damaged or of another format.
 * @see docs/files.md#safetensors
 */
export function loadSafetensors<S extends Stream | null, const Name extends string = string>(
  stream: S,
  path: string | URL,
  options: LoadSafetensorsOptions<Name> & AbortOptions = {},
): Promise<NoInfer<Safetensors<S, Name>>> {
  return callAsync('loadSafetensors', stream, options, loadOptions, () =>
    load(stream, path, options),
  );
}

/** The blocking version of {@link loadSafetensors}. */
export function loadSafetensorsSync<S extends Stream | null, const Name extends string = string>(
  stream: S,
  path: string | URL,
  options: LoadSafetensorsOptions<Name> = {},
): NoInfer<Safetensors<S, Name>> {
  return callSync('loadSafetensorsSync', stream, options, loadOptions, () =>
    load(stream, path, options),
  );
}

/** The header is UTF-8, which cannot hold half of a surrogate pair. */
function checkText(what: string, value: unknown): string {
  const text = checkString(what, value);
  if (/\p{Surrogate}/u.test(text)) throw wrongValue(what, 'well-formed Unicode', text);
  return text;
}

function metadataOf({ metadata }: SaveSafetensorsOptions): Record<string, string> | undefined {
  if (metadata === undefined) return undefined;
  if (!isRecord(metadata)) throw wrongType('metadata', 'an object of strings', metadata);
  const entries = Object.entries(metadata).map(([key, value]): [string, string] => [
    checkText('A key of metadata', key),
    checkText(`metadata[${JSON.stringify(key)}]`, value),
  ]);
  return Object.fromEntries(entries);
}

function entriesOf(tensors: unknown): [unknown, unknown][] {
  if (types.isMap(tensors)) return [...tensors];
  if (isRecord(tensors) && !regionOf(tensors)) {
    // Several times quicker than Object.entries() for an object with many keys.
    return Object.keys(tensors).map((name) => [name, tensors[name]]);
  }
  throw wrongType('tensors', 'an object or a Map of arrays by name', tensors);
}

function save(
  stream: Stream | null,
  path: unknown,
  tensors: unknown,
  options: SaveSafetensorsOptions,
  isSync: boolean,
): Steps<void> {
  const [destination, metadata] = [absolutePath('path', path), metadataOf(options)];
  const named = entriesOf(tensors).map(([key, value]) => {
    const name = checkText("A tensor's name", key);
    if (name === metadataKey)
      throw wrongValue("A tensor's name", "other than the metadata's key", name);
    const source = sourceOf(`tensors[${JSON.stringify(name)}]`, value, stream);
    const { what, type, region } = source;
    const { itemSize } = unnest(type, 'and vectors').element;
    return { name, info: tensorInfo(what, type, region.shape), source, itemSize };
  });
  // The format allows no padding, so the widest elements go first and all stay aligned.
  named.sort((a, b) => b.itemSize - a.itemSize);
  const sources = named.map(({ source }) => source);
  return saveArrays(stream, destination, safetensorsHeader(named, metadata), sources, isSync);
}

/**
 * Saves arrays as a safetensors file, which appears whole or not at all. They may be on the device
 * and on the host, and each is saved as by {@link saveNpy}.
 * @see docs/files.md#saving
 */
export function saveSafetensors(
  stream: Stream | null,
  path: string | URL,
  tensors: NamedTensors,
  options: SaveSafetensorsOptions & AbortOptions = {},
): Promise<void> {
  return callAsync('saveSafetensors', stream, options, ['metadata'], () =>
    save(stream, path, tensors, options, false),
  );
}

/** The blocking version of {@link saveSafetensors}. It needs no snapshot of a contiguous array. */
export function saveSafetensorsSync(
  stream: Stream | null,
  path: string | URL,
  tensors: NamedTensors,
  options: SaveSafetensorsOptions = {},
): void {
  callSync('saveSafetensorsSync', stream, options, ['metadata'], () =>
    save(stream, path, tensors, options, true),
  );
}
