// Uint8Arrays over host memory, which copy nothing.
import { mapHostMemory } from '@cuda-ts/bindings/support';
import { Allocation } from '../allocation/allocation.js';
import { withCode } from '../common/errors.js';
import { releaseOrWarn } from '../common/lifetime.js';
import type { Storage } from './borrowed.js';
import { checkBounds, denseLayout, type Layout } from './layout.js';
import { checkAttached, trueByteLength, type TypedArray } from './typed-arrays.js';

/** A view's array may have been transferred, or have shrunk, since the view was made. */
export function checkInArray(array: TypedArray, layout: Layout, itemSize: number): void {
  checkAttached("The view's array", array);
  checkBounds(layout, itemSize, trueByteLength(array));
}

/** Checks the range first, since the array may have been transferred or have shrunk. */
export function bytesInArray(array: TypedArray, byteOffset: number, length: number): Uint8Array {
  checkAttached("The view's array", array);
  if (byteOffset < 0 || byteOffset + length > array.byteLength) {
    checkBounds(denseLayout([length], 1, byteOffset), 1, array.byteLength);
  }
  return new Uint8Array(array.buffer, array.byteOffset + byteOffset, length);
}

/**
 * Makes an external ArrayBuffer, which retains the storage until it is garbage collected. To detach
 * it on `close()` would not be safe, since an `fs.read` may be filling it on another thread.
 */
export function bytesInStorage(storage: Storage, byteOffset: number, length: number): Uint8Array {
  if (length === 0) return new Uint8Array(0);
  let release: (() => void) | undefined;
  const address = storage.address + BigInt(byteOffset);
  const buffer = mapHostMemory(address, length, () => releaseOrWarn(release));
  if (!buffer) {
    const message =
      'This runtime forbids ArrayBuffers on outside memory. ' +
      'get(), set(), clone(), upload() and download() copy, and work here';
    throw withCode('ERR_NO_EXTERNAL_BUFFERS', new Error(message));
  }
  release = storage.retain();
  if (storage instanceof Allocation) storage.hasArrayBuffer = true;
  return new Uint8Array(buffer);
}
