// Plain numbers and short arrays cross to the addon by another way than all other values.
import { MessageChannel } from 'node:worker_threads';
import { writeHostMemory } from '@cuda-ts/bindings';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded, thrownBy } from '../../../../test/support.js';
import { entryPoint, major, peek, play, pokeWord } from '../recorder/library.js';

const cu = entryPoint(`${major}/driver`);
const tiled = (type, address, size, strides, box, steps) =>
  cu.cuTensorMapEncodeTiled(type, address, size, strides, box, steps, 0, 0, 0, 0);

/** What the library was given, or the error that kept it from being called. */
function outcome(...args) {
  let seen;
  play({
    cuTensorMapEncodeTiled(_map, type, rank, address, size, strides, box, steps) {
      const count = Number(BigInt.asUintN(32, rank));
      const read = (at, bytes) => at && [...peek(at, bytes)];
      const arrays = [read(size, 8 * count), read(strides, 8 * Math.max(count - 1, 0))];
      seen = [BigInt.asIntN(32, type), count, address, ...arrays];
      seen.push(read(box, 4 * count), read(steps, 4 * count));
    },
  });
  try {
    tiled(...args);
    return seen;
  } catch (error) {
    return [error.name, error.message];
  }
}

test('a call gives and refuses the same by either way', () => {
  const edges = [-1, -0, 0.5, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 53 - 1, 2 ** 53, NaN, Infinity];
  const number = fc.oneof({ arbitrary: fc.nat(), weight: 12 }, fc.constantFrom(...edges));
  const address = fc.oneof(
    { arbitrary: fc.bigInt(0n, 2n ** 64n - 1n), weight: 8 },
    fc.constantFrom(null, -1n, 2n ** 64n, 5, undefined),
  );
  const arrays = fc
    .nat(9)
    .chain((rank) =>
      fc.tuple(
        ...[rank, Math.max(rank - 1, 0), rank, rank].map((length) =>
          fc.oneof(
            { arbitrary: fc.array(number, { minLength: length, maxLength: length }), weight: 12 },
            fc.array(number, { maxLength: 3 }),
          ),
        ),
      ),
    );
  const accepted = new Set();
  fc.assert(
    fc.property(number, address, arrays, (type, at, lists) => {
      const typed = lists.map((list) => Float64Array.from(list));
      const plain = outcome(type, at, ...lists);
      expect(plain).toEqual(outcome(type, at, ...typed));
      accepted.add(plain.length > 2);
    }),
    { ...seeded, numRuns: 500 },
  );
  expect(accepted.size).toBe(2);
});

test("a call from an element's getter does not disturb the arguments before it", () => {
  const box = Object.defineProperty([0], 0, {
    get: () => (tiled(9, 64n, [9], [], [9], [9]), 2),
  });
  expect(outcome(7, 16n, [4], [], box, [1])).toEqual(outcome(7, 16n, [4], [], [2], [1]));
});

test('tensor maps keep their own bytes, also when one is posted with its buffer', () => {
  play({ cuTensorMapEncodeTiled: (map, _type, _rank, address) => pokeWord(map + 120n, address) });
  const maps = Array.from({ length: 600 }, (_, i) => tiled(7, BigInt(i), [4], [], [4], [1]));
  const { port1 } = new MessageChannel();
  try {
    port1.postMessage(maps[0], [maps[0].buffer]);
  } catch (error) {
    // Node 20 copies what cannot be transferred, and later releases refuse it.
    if (error.name !== 'DataCloneError') throw error;
  }
  port1.close();
  const last = (map) => Number(Buffer.from(map).readBigUInt64LE(120));
  expect(maps.map((map) => [map.length, last(map)])).toEqual(maps.map((_, i) => [128, i]));
});

test('a tensor map can be made after a byte stream has detached an earlier one', async () => {
  play({ cuTensorMapEncodeTiled: () => undefined });
  const map = tiled(7, 0n, [4], [], [4], [1]);
  const start = (controller) => controller.enqueue(map);
  try {
    await new ReadableStream({ type: 'bytes', start }).cancel();
  } catch (error) {
    // Later releases of Node refuse it.
    if (!(error instanceof TypeError)) throw error;
  }
  expect(tiled(7, 0n, [4], [], [4], [1])).toHaveLength(128);
});

test('a wrong count of arguments is named', () => {
  expect(thrownBy(() => cu.cuCtxGetDevice(1)).message).toContain('takes 0 arguments, but got 1');
});

test('a scalar and an algorithm arrive, or are refused, the same as bytes and as another view', () => {
  const lt = entryPoint(`${major}/cublaslt`);
  const multiply = (alpha, algo, mode) => {
    let seen;
    play({
      cublasLtMatmulDescGetAttribute: (_descriptor, _attribute, out) =>
        writeHostMemory(out, Int32Array.of(mode)),
      cublasLtMatmul: (...args) =>
        void (seen = [[...peek(args[2], 16)], args[7], [...peek(args[12], 64)]]),
    });
    try {
      lt.cublasLtMatmul(1n, 1n, alpha, 1n, 1n, 1n, 1n, 96n, 1n, 1n, 1n, 1n, algo, null, 0, null);
      return seen;
    } catch (error) {
      return error.message;
    }
  };
  const kinds = new Set();
  const algos = fc
    .constantFrom(64, 64, 64, 63, 65)
    .chain((length) => fc.uint8Array({ minLength: length, maxLength: length }));
  fc.assert(
    fc.property(
      fc.uint8Array({ maxLength: 18, size: 'max' }),
      algos,
      fc.constantFrom(0, 0, 1),
      (alpha, algo, mode) => {
        const fast = multiply(alpha, algo, mode);
        expect(fast).toEqual(multiply(new DataView(alpha.buffer), algo, mode));
        kinds.add(typeof fast);
      },
    ),
    { ...seeded, numRuns: 200 },
  );
  expect(kinds).toEqual(new Set(['string', 'object']));
});
