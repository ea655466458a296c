// What loading has in common for both formats.
import type { Stream } from '@cuda-ts/core';
import { wrongType } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import type { DeviceArray } from '../memory/device-array.js';
import type { DType } from '../views/dtype.js';
import type { StridedMemoryView } from '../views/view.js';
import type { InputFile } from './input-file.js';
import { loadToDevice } from './load-to-device.js';
import { loadToHost } from './load-to-host.js';
import type { Wanted } from './stored-array.js';

/** What is loaded: an array on the stream's device, or with no stream a view of host memory. */
export type LoadedArray<S extends Stream | null, D extends DType = DType> = S extends null
  ? StridedMemoryView<D>
  : DeviceArray<D>;

/** How far a load has come. */
export interface LoadProgress {
  /** The bytes that have arrived. */
  readonly loaded: number;
  /** The bytes of all the arrays that are being loaded. */
  readonly total: number;
}

/** The options of every load. */
export interface LoadOptions {
  /** Called before anything is allocated, and then every few MiB. If it throws, the load fails. */
  readonly onProgress?: ((progress: LoadProgress) => void) | undefined;
}

export function progressCallbackOf({ onProgress }: LoadOptions): LoadOptions['onProgress'] {
  if (onProgress === undefined || typeof onProgress === 'function') return onProgress;
  throw wrongType('onProgress', 'a function', onProgress);
}

/** Gives one array for each of `wanted`. A failure leaves none. */
export function loadArrays(
  stream: Stream | null,
  file: InputFile,
  wanted: readonly Wanted[],
  onProgress: LoadOptions['onProgress'],
): Steps<StridedMemoryView[]> {
  const total = wanted.reduce((sum, { byteLength }) => sum + byteLength, 0);
  let loaded = 0;
  const onChunk = (byteLength: number): void => {
    loaded += byteLength;
    onProgress?.({ loaded, total });
  };
  onChunk(0);
  return stream ? loadToDevice(stream, file, wanted, onChunk) : loadToHost(file, wanted, onChunk);
}
