import type { Stream } from '@cuda-ts/core';
import type { AbortOptions } from '../common/checks.js';
import { unsupportedDType, withCode } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import { absolutePath } from '../compiler/files.js';
import { isBigEndian, unnest } from '../views/composites.js';
import { type DType, type ElementType, elementType } from '../views/dtype.js';
import { nativeType } from './byte-order.js';
import { callAsync, callSync } from './calls.js';
import { chunkBytes } from './chunks.js';
import { InputFile } from './input-file.js';
import { loadArrays, type LoadedArray, type LoadOptions, progressCallbackOf } from './load.js';
import { npyHeader, readNpyHeader } from './npy-header.js';
import { type Savable, saveArrays, sourceOf } from './save.js';
import type { StoredArray, Wanted } from './stored-array.js';

/** The options of {@link loadNpy}. */
export interface LoadNpyOptions<D extends DType = DType> extends LoadOptions {
  /**
   * The dtype that the result must have. No value is converted. A vector such
   * as `'float32x4'` takes the place of the last axis.
   */
  readonly dtype?: D | undefined;
}

const loadOptions = ['dtype', 'onProgress'];

function resultOf(path: string, stored: StoredArray, expected?: ElementType): Wanted['result'] {
  const { shape } = stored;
  if (isBigEndian(stored.type) && stored.type.itemSize > chunkBytes) {
    throw unsupportedDType(
      `'${path}' holds big-endian elements of more than ${chunkBytes} bytes each`,
    );
  }
  const type = nativeType(stored.type);
  if (!expected) return { type, shape };
  const { element, shape: inner } = unnest(expected, 'and vectors');
  const rank = Math.max(shape.length - inner.length, 0);
  if (element.key === type.key && shape.slice(rank).join() === inner.join()) {
    return { type: expected, shape: shape.slice(0, rank) };
  }
  const found = `${type.name} with shape [${shape.join(', ')}]`;
  const message = `dtype is ${expected.name}, but '${path}' holds ${found}`;
  throw withCode('ERR_DTYPE_MISMATCH', new TypeError(message));
}

function load<S extends Stream | null, D extends DType>(
  stream: S,
  path: unknown,
  options: LoadNpyOptions<D>,
): Steps<LoadedArray<S, D>> {
  const [{ dtype }, onProgress] = [options, progressCallbackOf(options)];
  const expected = dtype === undefined ? undefined : elementType('dtype', dtype);
  return InputFile.open(absolutePath('path', path), '.npy', function* (file) {
    const stored = yield* readNpyHeader(file);
    const wanted = { ...stored, result: resultOf(file.path, stored, expected) };
    const [array] = yield* loadArrays(stream, file, [wanted], onProgress);
    return array as LoadedArray<S, D>;
  });
}

/**
 * Loads a `.npy` file onto the stream's device, or with `null` into host memory. The result is
 * contiguous and little-endian, whatever the file's order, and any stream can use it.
 * @example
 * ```ts
 * const x = await loadNpy(stream, 'x.npy', { dtype: 'float32' }); // DeviceArray<'float32'>
 * ```
 * @throws `ERR_INVALID_FILE` if the file is truncated, damaged or of another format.
 * @see docs/files.md
 */
export function loadNpy<S extends Stream | null, const D extends DType = DType>(
  stream: S,
  path: string | URL,
  options: LoadNpyOptions<D> & AbortOptions = {},
): Promise<NoInfer<LoadedArray<S, D>>> {
  return callAsync('loadNpy', stream, options, loadOptions, () => load(stream, path, options));
}

/** The blocking version of {@link loadNpy}. */
export function loadNpySync<S extends Stream | null, const D extends DType = DType>(
  stream: S,
  path: string | URL,
  options: LoadNpyOptions<D> = {},
): NoInfer<LoadedArray<S, D>> {
  return callSync('loadNpySync', stream, options, loadOptions, () => load(stream, path, options));
}

function save(stream: Stream | null, path: unknown, array: unknown, isSync: boolean): Steps<void> {
  const destination = absolutePath('path', path);
  const source = sourceOf('array', array, stream);
  const header = npyHeader(source.type, source.region.shape);
  return saveArrays(stream, destination, header, [source], isSync);
}

/**
 * Saves an array as a `.npy` file, which appears whole or not at all. CUDA's memory is saved as the
 * work queued so far leaves it, and can be overwritten or closed straight after the call. Leave
 * JavaScript's memory alone until the promise settles. For that, `stream` may be `null`.
 * @see docs/files.md#saving
 */
export function saveNpy(
  stream: Stream | null,
  path: string | URL,
  array: Savable,
  options: AbortOptions = {},
): Promise<void> {
  return callAsync('saveNpy', stream, options, [], () => save(stream, path, array, false));
}

/** The blocking version of {@link saveNpy}. It needs no snapshot of a contiguous array. */
export function saveNpySync(stream: Stream | null, path: string | URL, array: Savable): void {
  callSync('saveNpySync', stream, {}, [], () => save(stream, path, array, true));
}
