// Calls that pass their arguments and result in a shared buffer. Node-API takes 5 ns to read a
// number, 80 to read an array's element and 500 to make a typed array. A store here takes about one.
import { markAsUntransferable } from 'node:worker_threads';
import type { Addon } from './addon-types.js';

// The layout of `FastCallBuffer`, in native/call/fast_call.h.
const [maxArguments, maxElements, maxResultBytes] = [16, 8, 128];
const [fastCallAt, countAt, resultFormAt, formsAt] = [0, 1, 2, 4];
const resultAt = (formsAt + maxArguments) / 2;
const argumentsAt = resultAt + maxResultBytes / 8;
const [isNumber, isBigInt, isNothing, isBoolean, isDeclined] = [-1, -2, -3, -4, -5];

/** A Uint8Array has this plus its length as its form. */
const isBytes = 256;

const buffer = new ArrayBuffer(8 * (argumentsAt + maxArguments * maxElements));
const header = new Int32Array(buffer);
const numbers = new Float64Array(buffer);
const words = new BigUint64Array(buffer);
const cellBytes = new Uint8Array(buffer);
const resultBytes = new Uint8Array(buffer, 8 * resultAt, maxResultBytes);

/** Results that are bytes share an ArrayBuffer, as small Buffers do. */
const slabBytes = 32768;
let slab: Uint8Array<ArrayBuffer> | undefined;
let slabBuffer = buffer;
let slabUsed = 0;

let packings = 0;
const runners = new Map<Addon, () => void>();

/** The one native function that runs all of an addon's fast calls. With only one, V8 can call it directly. */
export function runnerOf(addon: Addon): () => void {
  const run = runners.get(addon) ?? addon.openFastCalls(buffer);
  runners.set(addon, run);
  return run;
}

function packArray(array: readonly unknown[], at: number): number {
  const { length } = array;
  if (!(length <= maxElements)) return isDeclined;
  for (let i = 0; i < length; i++) {
    const element = array[i];
    if (typeof element !== 'number') return isDeclined;
    numbers[at + i] = element;
  }
  return length;
}

function packBytes(bytes: Uint8Array, at: number): number {
  const { length } = bytes;
  if (!(length > 0 && length <= 8 * maxElements)) return isDeclined;
  for (let i = 0; i < length; i++) cellBytes[8 * at + i] = bytes[i] as number;
  return isBytes + length;
}

function packOne(value: unknown, at: number): number {
  if (typeof value === 'number') {
    numbers[at] = value;
    return isNumber;
  }
  if (typeof value === 'bigint') {
    words[at] = value;
    return words[at] === value ? isBigInt : isDeclined;
  }
  if (value === null) return isNothing;
  if (Array.isArray(value)) return packArray(value, at);
  return value instanceof Uint8Array && ArrayBuffer.isView(value)
    ? packBytes(value, at)
    : isDeclined;
}

/** Returns whether the call was made. If so, `takeResult` has its result. If not, nothing has happened. */
export function tryFastCall(run: () => void, fastCall: number, args: readonly unknown[]): boolean {
  const packing = (packings = (packings + 1) & 0xfffffff);
  if (args.length > maxArguments) return false;
  for (let i = 0; i < args.length; i++) {
    header[formsAt + i] = packOne(args[i], argumentsAt + i * maxElements);
  }
  // An array's getter may have made a call of its own.
  if (packing !== packings) return false;
  header[fastCallAt] = fastCall;
  header[countAt] = args.length;
  run();
  return header[resultFormAt] !== isDeclined;
}

function takeBytes(): Uint8Array {
  // A slab that was detached despite the mark has length 0, and is replaced too.
  if (!slab || slabUsed >= slab.length) {
    slab = new Uint8Array(slabBytes);
    slabBuffer = slab.buffer;
    slabUsed = 0;
    markAsUntransferable(slabBuffer);
  }
  const bytes = new Uint8Array(slabBuffer, slabUsed, maxResultBytes);
  slabUsed += maxResultBytes;
  bytes.set(resultBytes);
  return bytes;
}

export function takeResult(): unknown {
  const form = header[resultFormAt];
  if (form === isNothing) return undefined;
  if (form === isNumber) return numbers[resultAt];
  if (form === isBigInt) return words[resultAt];
  return form === isBoolean ? numbers[resultAt] === 1 : takeBytes();
}
