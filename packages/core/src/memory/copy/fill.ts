import {
  cuMemsetD16Async,
  cuMemsetD2D16Async,
  cuMemsetD2D32Async,
  cuMemsetD2D8Async,
  cuMemsetD32Async,
  cuMemsetD8Async,
} from '@cuda-ts/bindings/driver';
import { checkInteger } from '../../common/checks.js';
import { outOfRange, wrongType } from '../../common/errors.js';
import type { Queue } from '../../context/queue.js';
import { denseLayout, type Layout } from '../../views/layout.js';
import type { Region } from '../../views/region.js';
import { checkAttached, isTypedArray } from '../../views/typed-arrays.js';
import { encodeValue, piecesOf } from '../../views/values.js';
import { Allocation } from '../allocation.js';
import { cudaSide, use } from './copy.js';
import { type End, endOf, enqueueCopy } from './enqueue.js';
import { checkDestination } from './fit.js';
import { runsOf, suitsDriver, wordOf } from './plan.js';

/** A pattern reaches the device in one call for every four bytes. */
const mostPatternBytes = 4096;

const memsets = [
  { width: 1, flat: cuMemsetD8Async, rows: cuMemsetD2D8Async },
  { width: 2, flat: cuMemsetD16Async, rows: cuMemsetD2D16Async },
  { width: 4, flat: cuMemsetD32Async, rows: cuMemsetD2D32Async },
];

function patternOf({ type, byteLength }: Region, value: unknown): Buffer {
  if (type) return Buffer.from(encodeValue(type, value, 'value').buffer);
  if (typeof value === 'number') return Buffer.of(checkInteger('value', value, 0, 255));
  if (!isTypedArray(value)) throw wrongType('value', 'a byte, or a typed array to repeat', value);
  checkAttached('value', value);
  const length = value.byteLength;
  if (length === 0 || length > mostPatternBytes || byteLength % length !== 0) {
    const expected = `a divisor of ${byteLength}, and at most ${mostPatternBytes}`;
    throw outOfRange('The byte length of value', expected, length);
  }
  return Buffer.from(new Uint8Array(value.buffer, value.byteOffset, length));
}

/** Returns false, having queued nothing, if the pattern or the layout is beyond the driver. */
function tryMemset({ handle }: Queue, to: End, pattern: Buffer): boolean {
  const runs = runsOf(to, to, pattern.length);
  const memset = memsets.find(
    ({ width }) =>
      pattern.length % width === 0 &&
      width <= wordOf(runs) &&
      pattern.subarray(width).equals(pattern.subarray(0, -width)),
  );
  if (!memset || !suitsDriver(runs)) return false;
  const [value, count] = [pattern.readUIntLE(0, memset.width), runs.runBytes / memset.width];
  const [rows] = runs.axes;
  if (rows) memset.rows(runs.to, rows.strides[0], value, count, rows.extent, handle);
  else memset.flat(runs.to, value, count, handle);
  return true;
}

/** As memsets, whose values travel in the stream itself and so need no staging. */
function writePattern({ handle }: Queue, address: bigint, padded: Buffer): void {
  const values = Array.from({ length: padded.length / 4 }, (_, i) => padded.readUInt32LE(4 * i));
  for (let start = 0, end = 1; start < values.length; end++) {
    if (values[end] === values[start]) continue;
    cuMemsetD32Async(address + BigInt(4 * start), values[start] as number, end - start, handle);
    start = end;
  }
}

/** Puts one element on the device, and copies it to every place. */
function broadcast(queue: Queue, to: End, pattern: Buffer): void {
  const padded = Buffer.concat([pattern], 4 * Math.ceil(pattern.length / 4));
  const element = new Allocation(queue, padded.length, (at) => writePattern(queue, at, padded));
  try {
    const { shape } = to.layout;
    const layout: Layout = { shape, byteStrides: shape.map(() => 0), byteOffset: 0 };
    enqueueCopy(queue, { base: element.address, layout, isPinned: false }, to, pattern.length);
  } finally {
    element.close();
  }
}

export function fill(queue: Queue, destination: unknown, value: unknown): void {
  const side = cudaSide('destination', destination);
  checkDestination(side);
  const { region } = side;
  // Reading the value can run a getter that closes the memory, so this comes before its use.
  const pattern = patternOf(region, value);
  queue.checkUsable();
  use(queue, 'destination', region);
  if (region.byteLength === 0) return;
  const repeats = [region.byteLength / pattern.length];
  const layout = region.type ? region : denseLayout(repeats, pattern.length, region.byteOffset);
  const { shape, byteStrides, byteOffset } = layout;
  const pieces = region.type ? piecesOf(region.type) : [{ start: 0, end: pattern.length }];
  for (const { start, end } of pieces) {
    const to = endOf(region, { shape, byteStrides, byteOffset: byteOffset + start });
    const piece = pattern.subarray(start, end);
    queue.context.run(() => tryMemset(queue, to, piece) || broadcast(queue, to, piece));
  }
}
