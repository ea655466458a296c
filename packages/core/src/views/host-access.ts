// How JavaScript reads and writes the elements of a view in host memory, whoever allocated it.
import { readHostMemory, writeHostMemory } from '@cuda-ts/bindings';
import { outOfRange, withCode, wrongValue } from '../common/errors.js';
import type { Storage } from './borrowed.js';
import { bytesInArray } from './host-bytes.js';
import type { Region } from './region.js';
import { constructorOf, type TypedArray } from './typed-arrays.js';

/** Copies it, because an external ArrayBuffer would retain the memory until a garbage collection. */
export function readElement(region: Region, byteOffset = region.byteOffset): Uint8Array {
  region.checkHostAccessible();
  const { storage, source, itemSize } = region;
  if (!storage) return bytesInArray(source.host as TypedArray, byteOffset, itemSize).slice();
  return readHostMemory(storage.address + BigInt(byteOffset), new Uint8Array(itemSize));
}

export function writeElement(region: Region, byteOffset: number, bytes: Uint8Array): void {
  region.checkHostAccessible();
  const { storage, source } = region;
  if (storage) writeHostMemory(storage.address + BigInt(byteOffset), bytes);
  else bytesInArray(source.host as TypedArray, byteOffset, bytes.length).set(bytes);
}

export function typedArrayOf(region: Region, dtype: unknown = region.dtype): TypedArray {
  const Type = constructorOf(dtype);
  if (!Type) {
    const advice = "Name the array to read the bytes with, as in toTypedArray('uint16')";
    throw wrongValue('dtype', 'one that has a typed array', dtype, advice);
  }
  const size = Type.BYTES_PER_ELEMENT;
  if (region.byteLength % size !== 0) {
    throw outOfRange("The view's byte length", `a multiple of ${size}`, region.byteLength);
  }
  const base = region.source.host?.byteOffset ?? Number((region.storage as Storage).address % 8n);
  if (region.contiguous && (base + region.byteOffset) % size !== 0) {
    const message = `The view must be aligned to ${size} bytes. clone() makes a copy that is`;
    throw withCode('ERR_MISALIGNED', new TypeError(message));
  }
  const { buffer, byteOffset, byteLength } = region.bytes({});
  return new Type(buffer, byteOffset, byteLength / size);
}
