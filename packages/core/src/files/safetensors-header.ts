// A safetensors file is the length of a JSON header, that header, and the tensors with no gaps.
import { isRecord } from '../common/checks.js';
import { outOfRange, show, unsupportedDType } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import { shareEventLoop } from '../transfer/turns.js';
import { unnest } from '../views/composites.js';
import { alignUp, type ElementType, elementType } from '../views/dtype.js';
import { sizeOf } from '../views/layout.js';
import { HeaderError } from './errors.js';
import type { InputFile } from './input-file.js';
import { isCount, storedShape, type Wanted } from './stored-array.js';

/** What the header of a safetensors file says of a tensor. */
export interface TensorInfo {
  /** As the file spells it, such as `'F32'`, `'BF16'` or `'F8_E4M3'`. */
  readonly dtype: string;
  /** Its extents. */
  readonly shape: readonly number[];
  /** The bytes that its elements take. */
  readonly byteLength: number;
}

export interface TensorEntry extends TensorInfo {
  readonly name: string;
  /** Of its first byte in the file. */
  readonly position: number;
}

interface Header {
  readonly entries: readonly TensorEntry[];
  readonly metadata: Record<string, string>;
}

export const metadataKey = '__metadata__';
const lengthBytes = 8;
/** The format's own limit. */
const maxHeaderBytes = 100_000_000;

const dtypes = {
  BOOL: 'bool',
  I8: 'int8',
  U8: 'uint8',
  I16: 'int16',
  U16: 'uint16',
  I32: 'int32',
  U32: 'uint32',
  I64: 'int64',
  U64: 'uint64',
  F16: 'float16',
  BF16: 'bfloat16',
  F32: 'float32',
  F64: 'float64',
  C64: 'complex64',
};
const types = new Map(
  Object.entries(dtypes).map(([name, dtype]) => [name, elementType(name, dtype)]),
);
const namesByKey = new Map([...types].map(([name, { key }]) => [key, name]));

/** The bytes of an element: a fraction for F4 and F6, and undefined for a dtype that is unknown. */
function itemSizeOf(dtype: string): number | undefined {
  const bits = /^F([468])(_|$)/.exec(dtype)?.[1];
  return bits ? Number(bits) / 8 : types.get(dtype)?.itemSize;
}

function parseEntry(name: string, entry: unknown, dataStart: number): TensorEntry {
  const what = `the tensor ${JSON.stringify(name)}`;
  const { dtype, shape: extents, data_offsets: offsets } = isRecord(entry) ? entry : {};
  if (typeof dtype !== 'string') throw new HeaderError(`${what} has no dtype`);
  const itemSize = itemSizeOf(dtype);
  const shape = storedShape(`the shape of ${what}`, extents, Math.ceil(itemSize ?? 1));
  const [start, end] = Array.isArray(offsets) && offsets.length === 2 ? (offsets as unknown[]) : [];
  if (!isCount(start) || !isCount(end) || end < start) {
    throw new HeaderError(
      `the data_offsets of ${what} are ${show(offsets)}, not a start and an end`,
    );
  }
  const byteLength = end - start;
  if (itemSize !== undefined && byteLength !== sizeOf(shape) * itemSize) {
    const need = `${dtype} with shape [${shape.join(', ')}] takes ${sizeOf(shape) * itemSize}`;
    throw new HeaderError(`${what} has ${byteLength} bytes, but ${need}`);
  }
  return { name, dtype, shape, byteLength, position: dataStart + start };
}

function parseMetadata(metadata: unknown): Record<string, string> {
  if (isRecord(metadata) && Object.values(metadata).every((each) => typeof each === 'string')) {
    return metadata as Record<string, string>;
  }
  throw new HeaderError(`its ${metadataKey} is ${show(metadata)}, not an object of strings`);
}

function parseJson(bytes: Uint8Array): Record<string, unknown> {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return JSON.parse(text) as Record<string, unknown>;
  } catch (error) {
    throw new HeaderError(`its header is not JSON. ${(error as Error).message}`);
  }
}

/** Each byte after the header belongs to exactly one tensor. */
function* checkCoverage(
  file: InputFile,
  entries: readonly TensorEntry[],
  dataStart: number,
): Steps<void> {
  let end = dataStart;
  const inOrder = entries.toSorted(
    (a, b) => a.position - b.position || a.byteLength - b.byteLength,
  );
  for (const { name, position, byteLength } of inOrder) {
    const what = `tensor ${JSON.stringify(name)}`;
    if (position < end) throw file.invalid(`the ${what} overlaps another`);
    if (position > end) throw file.invalid(`${position - end} bytes before the ${what} are unused`);
    end += byteLength;
    file.checkReaches(`The ${what}`, end);
    yield* shareEventLoop();
  }
  if (end < file.size) throw file.invalid(`${file.size - end} bytes follow its last tensor`);
}

/** Reads the header, and checks it against the file's size. */
export function* readSafetensorsHeader(file: InputFile): Steps<Header> {
  file.checkReaches("Its header's length", lengthBytes);
  const length = Number(file.start.readBigUInt64LE());
  if (length > maxHeaderBytes) {
    throw file.unrecognized(
      `its header claims ${length} bytes, and the limit is ${maxHeaderBytes}`,
    );
  }
  if (file.size > lengthBytes && !/^\s*\{/.test(file.start.toString('latin1', lengthBytes))) {
    throw file.unrecognized('its header is not a JSON object');
  }
  const dataStart = lengthBytes + length;
  file.checkReaches('Its header', dataStart);
  const bytes = yield* file.read(lengthBytes, length);
  const json = file.parse(() => parseJson(bytes));
  const metadata = file.parse(() => parseMetadata(json[metadataKey] ?? {}));
  const entries: TensorEntry[] = [];
  for (const name in json) {
    if (name === metadataKey) continue;
    entries.push(file.parse(() => parseEntry(name, json[name], dataStart)));
    yield* shareEventLoop();
  }
  yield* checkCoverage(file, entries, dataStart);
  return { entries, metadata };
}

/** With `raw`, a dtype that CUDA's arrays lack gives bytes. */
function resultOf(path: string, entry: TensorEntry, raw: boolean): Wanted['result'] {
  const { name, dtype, shape, byteLength } = entry;
  const type = types.get(dtype);
  if (type) return { type, shape };
  if (!raw) {
    const advice = 'Leave it out with names, or load its bytes with { raw: true }';
    const what = `The tensor ${JSON.stringify(name)} in '${path}'`;
    throw unsupportedDType(`${what} is ${dtype}, for which there is no dtype. ${advice}`);
  }
  const bytesShape = itemSizeOf(dtype) === 1 ? shape : [byteLength];
  return { type: elementType('dtype', 'uint8'), shape: bytesShape };
}

/** A tensor is stored just as it is to be loaded. */
export function wantedTensor(path: string, entry: TensorEntry, raw: boolean): Wanted {
  const { position, byteLength } = entry;
  const result = resultOf(path, entry, raw);
  const { type, shape } = result;
  return { position, byteLength, type, shape, isFortranOrder: false, result };
}

/** The dtype and shape that the header gives to an array. Vectors become further axes. */
export function tensorInfo(what: string, type: ElementType, shape: readonly number[]): TensorInfo {
  const { element, shape: inner } = unnest(type, 'and vectors');
  const dtype = namesByKey.get(element.key);
  if (dtype === undefined) {
    const choices = Object.values(dtypes).join(', ');
    throw unsupportedDType(`${what} is ${type.name}, and a safetensors file holds only ${choices}`);
  }
  return { dtype, shape: [...shape, ...inner], byteLength: sizeOf(shape) * type.itemSize };
}

function jsonMember(key: string, value: object): string {
  return `${JSON.stringify(key)}:${JSON.stringify(value)}`;
}

/** All that comes before the tensors, which follow in this order. */
export function safetensorsHeader(
  tensors: readonly { readonly name: string; readonly info: TensorInfo }[],
  metadata: Record<string, string> | undefined,
): Buffer {
  let end = 0;
  // Joined as text, since an object with a key for each of many tensors is slow to make.
  const members = tensors.map(({ name, info: { dtype, shape, byteLength } }) =>
    jsonMember(name, { dtype, shape, data_offsets: [end, (end += byteLength)] }),
  );
  if (metadata) members.unshift(jsonMember(metadataKey, metadata));
  const json = `{${members.join()}}`;
  // The padding aligns the tensors for readers that map the file.
  const length = alignUp(Buffer.byteLength(json), 8);
  if (length > maxHeaderBytes) {
    throw outOfRange("The header's byte length", `at most ${maxHeaderBytes}`, length);
  }
  const header = Buffer.alloc(lengthBytes + length, ' ');
  header.writeBigUInt64LE(BigInt(length));
  header.write(json, lengthBytes);
  return header;
}
