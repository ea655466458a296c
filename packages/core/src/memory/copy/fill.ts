import { checkInteger } from '../../common/checks.js';
import { outOfRange, wrongType } from '../../common/errors.js';
import { denseLayout, type Layout } from '../../views/layout.js';
import type { Region } from '../../views/region.js';
import { checkAttached, isTypedArray } from '../../views/typed-arrays.js';
import { encodeValue, piecesOf } from '../../views/values.js';
import type { Allocation } from '../allocation.js';
import { cudaSide, use } from './copy.js';
import { type End, endOf, enqueueCopy } from './enqueue.js';
import { checkDestination } from './fit.js';
import { runsOf, suitsDriver, wordOf } from './plan.js';
import type { Sink } from './sink.js';

/** A pattern reaches the device in one call for every four bytes. */
const mostPatternBytes = 4096;

const widths = [1, 2, 4] as const;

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
function tryMemset(sink: Sink, memory: Allocation, to: End, pattern: Buffer): boolean {
  const runs = runsOf(to, to, pattern.length);
  const width = widths.find(
    (each) =>
      pattern.length % each === 0 &&
      each <= wordOf(runs) &&
      pattern.subarray(each).equals(pattern.subarray(0, -each)),
  );
  if (!width || !suitsDriver(runs) || !sink.takesMemset(runs, memory)) return false;
  sink.memset(runs, width, pattern.readUIntLE(0, width));
  return true;
}

/** As memsets, whose values travel in the stream itself and so need no staging. */
function writePattern(sink: Sink, address: bigint, padded: Buffer): void {
  const values = Array.from({ length: padded.length / 4 }, (_, i) => padded.readUInt32LE(4 * i));
  for (let start = 0, end = 1; start < values.length; end++) {
    if (values[end] === values[start]) continue;
    const to = address + BigInt(4 * start);
    sink.memset(
      { to, from: to, runBytes: 4 * (end - start), axes: [] },
      4,
      values[start] as number,
    );
    start = end;
  }
}

/** Puts one element on the device, and copies it to every place. */
function broadcast(sink: Sink, to: End, pattern: Buffer): void {
  const padded = Buffer.concat([pattern], 4 * Math.ceil(pattern.length / 4));
  sink.withScratch(padded.length, (base) => {
    writePattern(sink, base, padded);
    const { shape } = to.layout;
    const layout: Layout = { shape, byteStrides: shape.map(() => 0), byteOffset: 0 };
    enqueueCopy(sink, { base, layout, isPinned: false }, to, pattern.length);
  });
}

export function fill(sink: Sink, destination: unknown, value: unknown): void {
  const side = cudaSide('destination', destination);
  checkDestination(side);
  const { region } = side;
  // Reading the value can run a getter that closes the memory, so this comes before its use.
  const pattern = patternOf(region, value);
  sink.checkUsable();
  use(sink, 'destination', region);
  if (region.byteLength === 0) return;
  const memory = region.device as Allocation;
  const repeats = [region.byteLength / pattern.length];
  const layout = region.type ? region : denseLayout(repeats, pattern.length, region.byteOffset);
  const { shape, byteStrides, byteOffset } = layout;
  const pieces = region.type ? piecesOf(region.type) : [{ start: 0, end: pattern.length }];
  for (const { start, end } of pieces) {
    const to = endOf(region, { shape, byteStrides, byteOffset: byteOffset + start });
    const piece = pattern.subarray(start, end);
    sink.context.run(() => tryMemset(sink, memory, to, piece) || broadcast(sink, to, piece));
  }
}
