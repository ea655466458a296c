// Calls whose arguments and result cross in shared memory. Node-API takes 5 ns to read a number,
// 80 to read an array's element and 500 to make a typed array, where a store here takes about one.
import type { Addon } from './addon.js';

// The layout of `Exchange`, in native/call/shortcut.h.
const [mostArguments, mostElements, mostResultBytes] = [16, 8, 128];
const [shortcutAt, countAt, resultFormAt, formsAt] = [0, 1, 2, 4];
const resultAt = (formsAt + mostArguments) / 2;
const argumentsAt = resultAt + mostResultBytes / 8;
const [isNumber, isBigInt, isNothing, isBoolean, isDeclined] = [-1, -2, -3, -4, -5];

const exchange = new ArrayBuffer(8 * (argumentsAt + mostArguments * mostElements));
const header = new Int32Array(exchange);
const numbers = new Float64Array(exchange);
const words = new BigUint64Array(exchange);
const resultBytes = new Uint8Array(exchange, 8 * resultAt, mostResultBytes);

/** Results that are bytes share an ArrayBuffer, as small Buffers do. */
const slabBytes = 32768;
let slab: Uint8Array<ArrayBuffer> | undefined;
let slabBuffer = exchange;
let slabUsed = 0;

let packings = 0;
const runners = new Map<Addon, () => void>();

/** The one native function that runs all of an addon's shortcuts, which V8 can so call directly. */
export function runnerOf(addon: Addon): () => void {
  const run = runners.get(addon) ?? addon.openExchange(exchange);
  runners.set(addon, run);
  return run;
}

function packArray(array: readonly unknown[], at: number): number {
  const { length } = array;
  if (!(length <= mostElements)) return isDeclined;
  for (let i = 0; i < length; i++) {
    const element = array[i];
    if (typeof element !== 'number') return isDeclined;
    numbers[at + i] = element;
  }
  return length;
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
  return Array.isArray(value) ? packArray(value, at) : isDeclined;
}

/** Whether the call was made, with `takeResult` to follow. If not, nothing has been done. */
export function tryShortcut(run: () => void, shortcut: number, args: readonly unknown[]): boolean {
  const packing = (packings = (packings + 1) & 0xfffffff);
  if (args.length > mostArguments) return false;
  for (let i = 0; i < args.length; i++) {
    header[formsAt + i] = packOne(args[i], argumentsAt + i * mostElements);
  }
  // An array's getter may have made a call of its own.
  if (packing !== packings) return false;
  header[shortcutAt] = shortcut;
  header[countAt] = args.length;
  run();
  return header[resultFormAt] !== isDeclined;
}

function takeBytes(): Uint8Array {
  // One that has been detached all the same has no length.
  if (!slab || slabUsed >= slab.length) {
    slab = new Uint8Array(slabBytes);
    slabBuffer = slab.buffer;
    slabUsed = 0;
    process.getBuiltinModule('node:worker_threads').markAsUntransferable(slabBuffer);
  }
  const bytes = new Uint8Array(slabBuffer, slabUsed, mostResultBytes);
  slabUsed += mostResultBytes;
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
