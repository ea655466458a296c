import type { Allocation } from '../allocation/allocation.js';
import { checkInteger } from '../common/checks.js';
import { outOfRange, wrongType } from '../common/errors.js';
import { denseLayout, type Layout } from '../views/layout.js';
import type { Region } from '../views/region.js';
import { checkAttached, isTypedArray } from '../views/typed-arrays.js';
import { encodeValue, piecesOf } from '../views/values.js';
import { type CopyEnd, copyLayout, endOf } from './copy.js';
import { runsOf, suitsDriver, wordOf } from './copy-plan.js';
import { checkWritable, operandOf } from './operand.js';
import { fillLabel, type CopyScope } from './scope.js';

/** A pattern reaches the device in one call for every four bytes. */
const mostPatternBytes = 4096;

const widths = [1, 2, 4] as const;

function patternOf({ type, byteLength }: Region, value: unknown): Buffer {
  if (type) return encodeValue(type, value, 'value');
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
function tryMemset(scope: CopyScope, memory: Allocation, to: CopyEnd, pattern: Buffer): boolean {
  const runs = runsOf(to, to, pattern.length);
  const width = widths.find(
    (each) =>
      pattern.length % each === 0 &&
      each <= wordOf(runs) &&
      pattern.subarray(each).equals(pattern.subarray(0, -each)),
  );
  if (!width || !suitsDriver(runs) || !scope.canMemset(runs, memory)) return false;
  scope.memset(runs, width, pattern.readUIntLE(0, width));
  return true;
}

/** As memsets, whose values travel in the stream itself and so need no staging. */
function writePattern(scope: CopyScope, address: bigint, padded: Buffer): void {
  const values = Array.from({ length: padded.length / 4 }, (_, i) => padded.readUInt32LE(4 * i));
  for (let start = 0, end = 1; start < values.length; end++) {
    if (values[end] === values[start]) continue;
    const to = address + BigInt(4 * start);
    scope.memset(
      { to, from: to, runBytes: 4 * (end - start), axes: [] },
      4,
      values[start] as number,
    );
    start = end;
  }
}

/** Puts one element on the device, and copies it to every place. */
function broadcast(scope: CopyScope, to: CopyEnd, pattern: Buffer): void {
  const padded = Buffer.concat([pattern], 4 * Math.ceil(pattern.length / 4));
  const base = scope.scratch(padded.length);
  writePattern(scope, base, padded);
  const { shape } = to.layout;
  const layout: Layout = { shape, byteStrides: shape.map(() => 0), byteOffset: 0 };
  copyLayout(scope, { base, layout, isPinned: false }, to, pattern.length);
}

function isZeroing({ type, contiguous }: Region, value: unknown): boolean {
  const takesNumber = !type || (type.form === 'scalar' && type.name !== 'bool');
  return contiguous && takesNumber && Object.is(value, 0);
}

/** The commonest fill. With no pattern to encode and no runs to find, it takes a tenth of the time. */
function clear(scope: CopyScope, region: Region): void {
  scope.run(() => {
    scope.write(region, 'destination');
    const { address, byteLength, addressLow } = region;
    if (byteLength === 0) return;
    const runs = { to: address, from: address, runBytes: byteLength, axes: [] };
    if (scope.canMemset(runs, region.device as Allocation))
      scope.memset(runs, (addressLow | byteLength) & 3 ? 1 : 4, 0);
    else broadcast(scope, endOf(region), Buffer.alloc(region.itemSize));
  }, fillLabel);
}

export function fill(scope: CopyScope, destination: unknown, value: unknown): void {
  const operand = operandOf('destination', destination);
  checkWritable(operand);
  const { region, allocation } = operand;
  if (isZeroing(region, value)) return clear(scope, region);
  // Reading the value can run a getter that closes the memory, so this comes before its use.
  const pattern = patternOf(region, value);
  const repeats = [region.byteLength / pattern.length];
  const layout = region.type ? region : denseLayout(repeats, pattern.length, region.byteOffset);
  const { shape, byteStrides, byteOffset } = layout;
  scope.run(() => {
    scope.write(region, 'destination');
    if (region.byteLength === 0) return;
    const pieces = region.type ? piecesOf(region.type) : [{ start: 0, end: pattern.length }];
    for (const { start, end } of pieces) {
      const to = endOf(region, { shape, byteStrides, byteOffset: byteOffset + start });
      const piece = pattern.subarray(start, end);
      if (!tryMemset(scope, allocation, to, piece)) broadcast(scope, to, piece);
    }
  }, fillLabel);
}
