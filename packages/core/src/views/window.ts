// JavaScript's access to the bytes of host memory, whoever allocated it.
import { readHostMemory, writeHostMemory } from '@cuda-ts/bindings';
import { mapHostMemory } from '@cuda-ts/bindings/support';
import { checkInteger, checkOptions } from '../common/checks.js';
import { closedError, outOfRange, withCode, wrongValue } from '../common/errors.js';
import { releaseOrWarn } from './borrowed.js';
import { checkBounds, denseLayout } from './layout.js';
import type { Region } from './region.js';
import type { Storage } from './storage.js';
import { checkAttached, checkArrayLength, constructorOf, type TypedArray } from './typed-arrays.js';

/** A part of some memory. */
export interface ByteRange {
  /** Bytes to skip. */
  readonly offset?: number | undefined;
  /** In bytes. By default, all the rest. */
  readonly length?: number | undefined;
}

export function checkHostAccessible({ storage, device }: Region): void {
  if (storage?.closed) throw closedError('The memory');
  if (device?.kind !== 'device') return;
  const message =
    'The host cannot reach device memory. Download it, or allocate pinned or managed memory';
  throw withCode('ERR_NOT_HOST_ACCESSIBLE', new TypeError(message));
}

/** JavaScript's memory may have been transferred or have shrunk since the view was made. */
export function withinArray(host: TypedArray, byteOffset: number, length: number): Uint8Array {
  checkAttached("The view's array", host);
  checkBounds(denseLayout([length], 1, byteOffset), 1, host.byteLength);
  return new Uint8Array(host.buffer, host.byteOffset + byteOffset, length);
}

// Single elements are copied, because a window would hold on to the memory until it is collected.
export function readElement(region: Region, byteOffset = region.byteOffset): Uint8Array {
  checkHostAccessible(region);
  const { storage, source, itemSize } = region;
  if (!storage) return withinArray(source.host as TypedArray, byteOffset, itemSize).slice();
  return readHostMemory(storage.address + BigInt(byteOffset), new Uint8Array(itemSize));
}

export function writeElement(region: Region, byteOffset: number, bytes: Uint8Array): void {
  checkHostAccessible(region);
  const { storage, source } = region;
  if (storage) writeHostMemory(storage.address + BigInt(byteOffset), bytes);
  else withinArray(source.host as TypedArray, byteOffset, bytes.length).set(bytes);
}

/**
 * Closing does not detach a window, since that would not stop an `fs.read` that is filling it on
 * another thread. The window keeps the memory instead.
 */
function mapStorage(storage: Storage, byteOffset: number, length: number): Uint8Array {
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
  storage.noteWindow?.();
  return new Uint8Array(buffer);
}

export function bytesOf(region: Region, range: ByteRange): Uint8Array {
  checkOptions('bytes', range, ['offset', 'length']);
  const offset = checkInteger('offset', range.offset ?? 0, 0, region.byteLength);
  const rest = region.byteLength - offset;
  const length = checkInteger('length', range.length ?? rest, 0, rest);
  checkHostAccessible(region);
  if (!region.contiguous) {
    const message = 'Only a contiguous view has a window. clone() makes a contiguous copy';
    throw withCode('ERR_NOT_CONTIGUOUS', new TypeError(message));
  }
  if (region.readonly) {
    const message = 'The view is read-only, and no typed array is. clone() makes a writable copy';
    throw withCode('ERR_READ_ONLY', new TypeError(message));
  }
  checkArrayLength(
    'The bytes of a window',
    length,
    'Take it in parts: bytes({ offset, length }) or slice()',
  );
  const start = region.byteOffset + offset;
  return region.storage
    ? mapStorage(region.storage, start, length)
    : withinArray(region.source.host as TypedArray, start, length);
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
  const { buffer, byteOffset, byteLength } = bytesOf(region, {});
  return new Type(buffer, byteOffset, byteLength / size);
}
