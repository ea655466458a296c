// NumPy's array interface, and the CUDA array interface that is modelled on it.
import { checkAddress, checkBoolean, checkInteger, isRecord } from '../common/checks.js';
import { closedError, wrongType, wrongValue } from '../common/errors.js';
import { type AnyStream, handleOf } from '../context/borrowed-stream.js';
import { borrow, legacyStream } from './borrowed.js';
import { describeDType, readDescription, type TypeDescription } from './descr.js';
import type { ElementType } from './dtype.js';
import { bytesInArray } from './host-bytes.js';
import {
  checkBounds,
  checkShape,
  checkStrides,
  denseStrides,
  type Layout,
  spanOf,
} from './layout.js';
import { type Memory, Region } from './region.js';
import { bytesRegion } from './sources.js';
import { checkArrayLength, type TypedArray } from './typed-arrays.js';

/** The address of an array's first element, and whether the array is read-only. */
export type DataPointer<Address = bigint | number> = readonly [address: Address, readonly: boolean];

/** What the two array interfaces have in common. */
export interface InterfaceLayout extends TypeDescription {
  /** The array's extents. */
  readonly shape: readonly number[];
  /** In bytes. Absent or null if the array is C-contiguous. */
  readonly strides?: readonly number[] | null | undefined;
  /** Of the protocol: at most 3. */
  readonly version?: number;
}

/** NumPy's `__array_interface__`. */
export interface ArrayInterface<
  Data = TypedArray | DataView | ArrayBufferLike | Memory | DataPointer,
> extends InterfaceLayout {
  /** The bytes, or an address. */
  readonly data: Data;
  /** Bytes from the start of `data` to the first element. An address takes none. */
  readonly offset?: number;
  /** Our addition, since JavaScript's bytes cannot say so themselves. */
  readonly readonly?: boolean;
}

/** The `__cuda_array_interface__` of CuPy, Numba, PyTorch and others. */
export interface CudaArrayInterface<Address = bigint | number> extends InterfaceLayout {
  /** An address in CUDA memory. */
  readonly data: DataPointer<Address>;
  /** The stream whose work so far must come before any use of the array. */
  readonly stream?: Address | null | undefined;
}

/** For memory that comes as an address. */
export interface BorrowOptions {
  /** Kept from the garbage collector for as long as the memory is in use. */
  readonly owner?: unknown;
}

/** For handing CUDA memory to another library. */
export interface ExportOptions {
  /**
   * The stream that is made to wait for the work queued with this memory. By default CUDA's legacy
   * default stream; null leaves the ordering to you.
   */
  readonly stream?: AnyStream | null | undefined;
}

export function consumerStreamOf({ stream = legacyStream }: ExportOptions): bigint | undefined {
  return handleOf(stream);
}

function readLayout(given: InterfaceLayout): { type: ElementType; layout: Layout } {
  if (!isRecord(given)) throw wrongType('An array interface', 'an object', given);
  const { version = 3, mask = null, strides = null } = given;
  checkInteger('version', version, 0, 3);
  if (mask !== null) throw wrongValue('mask', 'null', mask, 'A view has no way to show a mask');
  const type = readDescription(given);
  const shape = checkShape(given.shape, type.itemSize);
  const byteStrides =
    strides === null ? denseStrides(shape, type.itemSize) : checkStrides(strides, shape, 1);
  return { type, layout: { shape, byteStrides, byteOffset: 0 } };
}

function readPointer(data: unknown): DataPointer<bigint> {
  if (!Array.isArray(data) || data.length !== 2)
    throw wrongType('data', '[address, readonly]', data);
  return [checkAddress('data[0]', data[0]), checkBoolean('data[1]', data[1])];
}

/** A `release` that keeps the owners from the garbage collector until it is called. */
function keepAlive(...owners: unknown[]): () => void {
  return () => void owners.splice(0);
}

export function importArrayInterface(given: ArrayInterface, { owner }: BorrowOptions): Region {
  const { type, layout } = readLayout(given);
  const { data, offset = 0 } = given;
  const marked = checkBoolean('readonly', given.readonly ?? false);
  if (Array.isArray(data)) {
    if (offset !== 0) throw wrongValue('offset', '0 where data is an address', offset);
    const [address, readonly] = readPointer(data);
    const borrowed = borrow('host', { address, release: keepAlive(owner) }, layout, type.itemSize);
    return new Region(
      { ...borrowed.source, givenOwner: owner },
      type,
      borrowed.layout,
      readonly || marked,
    );
  }
  const whole = bytesRegion('data', data);
  if (!whole?.contiguous) throw wrongType('data', 'contiguous bytes or [address, readonly]', data);
  whole.checkHostAccessible();
  const byteOffset = checkInteger('offset', offset);
  checkBounds({ ...layout, byteOffset }, type.itemSize, whole.byteLength);
  const placed = { ...layout, byteOffset: whole.byteOffset + byteOffset };
  return new Region(whole.source, type, placed, whole.readonly || marked);
}

export function importCudaArrayInterface(
  given: CudaArrayInterface,
  { owner }: BorrowOptions,
): Region {
  const { type, layout } = readLayout(given);
  const [address, readonly] = readPointer(given.data);
  // An empty array has no valid address, so the driver cannot be asked for its kind and device.
  const place = layout.shape.includes(0) && ({ kind: 'device', ordinal: 0 } as const);
  const memory = {
    address,
    ...place,
    stream: handleOf(given.stream),
    streamWaitsForUses: true,
    release: keepAlive(owner),
  };
  const borrowed = borrow('cuda', memory, layout, type.itemSize);
  return new Region({ ...borrowed.source, givenOwner: owner }, type, borrowed.layout, readonly);
}

function describeLayout(region: Region): InterfaceLayout {
  const { shape, byteStrides, contiguous, dtype } = region.part(
    region.type as ElementType,
    0,
    'and vectors',
  );
  const strides = contiguous ? null : [...byteStrides];
  return { version: 3, shape: [...shape], ...describeDType(dtype), strides };
}

export function exportArrayInterface(
  region: Region,
): ArrayInterface<Uint8Array | DataPointer<bigint>> {
  region.blockForHost(!region.readonly);
  region.device?.expose();
  const { address, readonly, source } = region;
  if (!source.host) return { ...describeLayout(region), data: [address, readonly] };
  const { start, end } = spanOf(region, region.itemSize);
  checkArrayLength("The bytes of the view's span", end - start, 'Export it in parts, with slice()');
  const data = bytesInArray(source.host, start, end - start);
  const offset = region.byteOffset - start;
  return { ...describeLayout(region), data, offset, ...(readonly && { readonly }) };
}

export function exportCudaArrayInterface(
  region: Region,
  options: ExportOptions,
): CudaArrayInterface<bigint> {
  const [stream, layout] = [consumerStreamOf(options), describeLayout(region)];
  const { device, address, byteLength, readonly } = region;
  if (!device) {
    throw wrongValue('The view', 'of CUDA memory', 'host memory', 'Use toArrayInterface()');
  }
  if (device.closed) throw closedError('The array');
  if (stream !== undefined) device.orderBefore(stream);
  device.expose();
  device.isExported = true;
  return { ...layout, data: [byteLength === 0 ? 0n : address, readonly], stream: stream ?? null };
}
