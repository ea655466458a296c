import { isMainThread, markAsUntransferable } from 'node:worker_threads';
import { readHostMemory, writeHostMemory } from '@cuda-ts/bindings';
import { addressOf, createTensor, deleteTensor, takeTensor } from '@cuda-ts/bindings/support';
import { rangeToKeep } from '../allocation/lending.js';
import { checkAddress, checkInteger } from '../common/checks.js';
import {
  closedError,
  outOfRange,
  unsupportedDType,
  withCode,
  wrongType,
  wrongValue,
} from '../common/errors.js';
import { releaseOrWarn } from '../common/lifetime.js';
import { type AnyStream, handleOf } from '../context/borrowed-stream.js';
import { borrow, legacyStream } from './borrowed.js';
import { arrayOf } from './composites.js';
import { type ElementType, findElementType } from './dtype.js';
import { checkInArray } from './host-bytes.js';
import { checkShape, checkStrides, denseStrides } from './layout.js';
import { Region } from './region.js';
import { type TypedArray } from './typed-arrays.js';

/** For taking a tensor from another library. */
export interface ImportOptions {
  /** The stream on which the tensor becomes ready. Our streams wait for its work so far. */
  readonly stream?: AnyStream | null | undefined;
}

/** No library makes more axes, so a higher rank means that the address is not a tensor's. */
const maxRank = 1024;

/** Of the fields of a `DLManagedTensorVersioned`. */
const offsets = {
  major: 0,
  minor: 4,
  flags: 24,
  data: 32,
  deviceType: 40,
  deviceId: 44,
  rank: 48,
  code: 52,
  bits: 53,
  lanes: 54,
  shape: 56,
  strides: 64,
  byteOffset: 72,
  end: 80,
};

const readOnlyFlag = 1;

/** Values of `DLDeviceType`. */
const deviceTypes = { host: 1, device: 2, pinned: 3, managed: 13 };

/** By `DLDataTypeCode`. */
const families = ['int', 'uint', 'float', undefined, 'bfloat', 'complex', 'bool'];

function typeFromCode(code: number, bits: number, lanes: number): ElementType {
  const name = `${families[code]}${bits}`;
  const element = findElementType(name === 'bool8' ? 'bool' : name);
  if (!element || lanes === 0) {
    throw unsupportedDType(
      `There is no dtype for DLPack's code ${code}, ${bits} bits, ${lanes} lanes`,
    );
  }
  return lanes === 1 ? element : (findElementType(`${name}x${lanes}`) ?? arrayOf(element, lanes));
}

function codeOf({ key, name }: ElementType): number {
  const code = families.indexOf(/^([a-z]+)\d*$/.exec(key)?.[1] ?? '');
  if (code >= 0) return code;
  throw unsupportedDType(
    `DLPack cannot describe ${name}. Export each field(), or use one of the array interfaces`,
  );
}

function read(address: bigint, byteLength: number): DataView {
  return readHostMemory(address, new DataView(new ArrayBuffer(byteLength)));
}

function readAxes(what: string, address: bigint, rank: number, scale = 1): number[] {
  if (rank === 0) return [];
  if (address === 0n) throw wrongValue(`The tensor's ${what}`, 'an address', null);
  // The products wrap at 64 bits, which undoes CuPy's unsigned division of a negative stride.
  const scaled = readHostMemory(address, new BigInt64Array(rank)).map((n) => n * BigInt(scale));
  return Array.from(scaled, Number);
}

function describedRegion(
  tensor: DataView,
  stream: bigint | undefined,
  release: () => void,
): Region {
  const word = (at: number): bigint => tensor.getBigUint64(at, true);
  const deviceType = tensor.getInt32(offsets.deviceType, true);
  const kinds = Object.keys(deviceTypes) as (keyof typeof deviceTypes)[];
  const kind = kinds.find((each) => deviceTypes[each] === deviceType);
  if (!kind) throw wrongValue("The tensor's device type", "the CPU's or CUDA's", deviceType);
  const type = typeFromCode(
    tensor.getUint8(offsets.code),
    tensor.getUint8(offsets.bits),
    tensor.getUint16(offsets.lanes, true),
  );
  const { itemSize } = type;
  const rank = checkInteger("The tensor's rank", tensor.getInt32(offsets.rank, true), 0, maxRank);
  const shape = checkShape(readAxes('shape', word(offsets.shape), rank), itemSize);
  const byteStrides =
    word(offsets.strides) === 0n
      ? denseStrides(shape, itemSize)
      : checkStrides(readAxes('strides', word(offsets.strides), rank, itemSize), shape, 1);
  const address = word(offsets.data) && word(offsets.data) + word(offsets.byteOffset);
  // Only device memory comes with its device's number.
  const hasDeviceId = kind === 'device' || shape.includes(0);
  const ordinal = hasDeviceId ? tensor.getInt32(offsets.deviceId, true) : undefined;
  const layout = { shape, byteStrides, byteOffset: 0 };
  const borrowed =
    kind === 'host'
      ? borrow('host', { address, release }, layout, itemSize)
      : borrow('cuda', { address, release, kind, ordinal, stream }, layout, itemSize);
  const readonly = (tensor.getUint8(offsets.flags) & readOnlyFlag) !== 0;
  return new Region({ ...borrowed.source, givenOwner: undefined }, type, borrowed.layout, readonly);
}

export function importTensor(address: unknown, options: ImportOptions): Region {
  if (typeof address !== 'bigint') throw wrongType('address', 'a bigint', address);
  if (checkAddress('address', address) === 0n || address % 8n !== 0n) {
    throw outOfRange('address', 'that of a DLManagedTensorVersioned', address);
  }
  const stream = handleOf(options.stream);
  // Another major version may have other fields after the deleter, so those are not read.
  const major = read(address, offsets.minor).getUint32(offsets.major, true);
  const tensor = major === 1 ? read(address, offsets.end) : undefined;
  // A host tensor is deleted as its worker exits. A kernel may still be using one in CUDA memory.
  const isHost = tensor?.getInt32(offsets.deviceType, true) === deviceTypes.host;
  if (isHost && stream !== undefined) {
    throw wrongValue('stream', 'left out for a tensor in ordinary memory', stream);
  }
  if (!takeTensor(address, isHost && !isMainThread)) {
    throw wrongValue('address', 'that of a tensor that has not been taken yet', address);
  }
  let deleted = false;
  const release = (): void => {
    if (!deleted) deleteTensor(address);
    deleted = true;
  };
  try {
    if (!tensor) throw wrongValue("The tensor's major version", '1', major);
    return describedRegion(tensor, stream, release);
  } catch (error) {
    release();
    throw error;
  }
}

/** The address of JavaScript memory, whose ArrayBuffer is made untransferable so that it stays valid. */
function pin(host: TypedArray, region: Region): bigint {
  checkInArray(host, region, region.itemSize);
  if ((host.buffer as { resizable?: boolean }).resizable) {
    throw wrongValue("The view's ArrayBuffer", 'of fixed length', host.buffer, 'Export a clone()');
  }
  markAsUntransferable(host.buffer);
  return addressOf(host) + BigInt(region.byteOffset);
}

function elementStrides({ shape, byteStrides, itemSize }: Region): number[] {
  return byteStrides.map((stride, axis) => {
    if (stride % itemSize === 0) return stride / itemSize;
    if (shape[axis] === 1 || shape.includes(0)) return 1;
    const message =
      `DLPack counts strides in elements, and ${stride} bytes are no multiple of ${itemSize}. ` +
      'Export a contiguous copy';
    throw withCode('ERR_MISALIGNED', new TypeError(message));
  });
}

/** The tensor's deleter. Until it is called, it retains the storage or keeps the typed array alive. */
function deleterFor({ storage, source }: Region, stream: bigint | undefined): () => void {
  const retained = { release: storage?.retain(), array: source.host };
  // Only the legacy stream is sure to exist still, so only its work is waited for.
  return () =>
    releaseOrWarn(() => retained.release?.(stream === legacyStream ? stream : undefined));
}

export function exportTensor(view: Region, stream: bigint | undefined): bigint {
  // A vector becomes one more axis, since few libraries support DLPack's lanes.
  const region = view.part(view.type as ElementType, 0, 'and vectors');
  const { shape, device, storage, source } = region;
  if (storage?.closed) throw closedError('The array');
  const rank = checkInteger("The view's rank", shape.length, 0, maxRank);
  const code = codeOf(region.type as ElementType);
  const axes = [...shape, ...elementStrides(region)];
  const data = source.host ? pin(source.host, region) : region.address;

  const bytes = new Uint8Array(offsets.end + 8 * axes.length);
  const tensor = new DataView(bytes.buffer);
  tensor.setUint32(offsets.major, 1, true);
  tensor.setUint8(offsets.flags, region.readonly ? readOnlyFlag : 0);
  tensor.setBigUint64(offsets.data, region.byteLength === 0 ? 0n : data, true);
  tensor.setInt32(offsets.deviceType, deviceTypes[device?.kind ?? 'host'], true);
  tensor.setInt32(offsets.deviceId, device?.kind === 'device' ? device.ordinal : 0, true);
  tensor.setInt32(offsets.rank, rank, true);
  tensor.setUint8(offsets.code, code);
  tensor.setUint8(offsets.bits, 8 * region.itemSize);
  tensor.setUint16(offsets.lanes, 1, true);
  new BigInt64Array(bytes.buffer, offsets.end).set(axes.map(BigInt));

  if (stream !== undefined) device?.orderBefore(stream);
  device?.expose();
  const address = createTensor(bytes, deleterFor(region, stream), device && rangeToKeep(device));
  const pointers = [0, rank].map((skipped) => address + BigInt(offsets.end + 8 * skipped));
  writeHostMemory(address + BigInt(offsets.shape), BigUint64Array.from(pointers));
  return address;
}
