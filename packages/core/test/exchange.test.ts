import { constants } from 'node:buffer';
import { addressOf } from '@cuda-ts/bindings/support';
import { StridedMemoryView, struct } from '@cuda-ts/core';
import { describe, expect, test, vi } from 'vitest';
import { printed, runScript } from '../../../test/support.js';
import { counting, nested } from './views/elements.js';
import { callDeleter, foreignTensor, peerPath, readTensor } from './views/peer.js';

const from = (...args) => StridedMemoryView.from(...args);
const fromArrayInterface = (...args) => StridedMemoryView.fromArrayInterface(...args);
const fromDLPack = (...args) => StridedMemoryView.fromDLPack(...args);
const matrix = from(counting(12), { shape: [3, 4] });

describe.each([
  ['dense', matrix],
  ['reversed', matrix.slice({ step: -1 }, { step: -2 }).permute([1, 0])],
  ['broadcast', matrix.slice(1).broadcastTo([2, 4])],
  ['0-d', matrix.slice(2, 1)],
  ['empty', matrix.slice({}, { start: 4 })],
])('a view that is %s', (_, view) => {
  const summary = (each) => [each.shape, each.dtype, each.readonly, nested(each)];

  test('survives each route', () => {
    using taken = fromDLPack(view.toDLPack());
    expect(summary(taken)).toEqual(summary(view));
    expect(summary(taken.clone()).with(2, view.readonly)).toEqual(summary(view));
    for (const each of [view, taken]) {
      expect(summary(fromArrayInterface(each.toArrayInterface()))).toEqual(summary(view));
    }
  });
});

test("a tensor like ONNX Runtime's shares its memory", () => {
  const data = Uint16Array.of(0x3c00, 0);
  const view = from({ type: 'float16', dims: [1, 2], data });
  view.set(-2.5, 0, 1);
  expect([nested(view), data[1]]).toEqual([[[1, -2.5]], 0xc100]);
  expect(from({ type: 'bool', dims: [], data: Uint8Array.of(1) }).get()).toBe(true);
});

describe('DLPack', () => {
  test('describes our memory where it is', () => {
    const data = new Float32Array(24);
    const view = from(data, { dtype: 'float32x2', shape: [3, 4], readonly: true });
    const address = view.slice({ step: -2 }, 1).toDLPack();
    expect(readTensor(address)).toEqual({
      major: 1,
      flags: 1,
      data: addressOf(data) + 72n,
      device: [1, 0],
      dtype: [2, 32, 1],
      shape: [2, 2],
      strides: [-16, 1],
    });
    callDeleter(address);
  });

  test.each([
    ['bool', [6, 8, 1]],
    ['uint64', [1, 64, 1]],
    ['bfloat16', [4, 16, 1]],
    ['complex128', [5, 128, 1]],
  ])('knows %s', (dtype, code) => {
    const address = from(new Uint8Array(16), { dtype }).toDLPack();
    expect(readTensor(address).dtype).toEqual(code);
    using back = fromDLPack(address);
    expect(back.dtype).toBe(dtype);
  });

  test('honours offset, strides and lanes, and deletes once', () => {
    const data = counting(8);
    const tensor = foreignTensor(data, {
      shape: [2],
      strides: [-2],
      byteOffset: 20,
      dtype: [0, 32, 2],
    });
    const view = fromDLPack(tensor.address);
    const last = view.slice(1);
    last.set([-1, -2]);
    expect([view.dtype, view.get(0), data[2]]).toEqual(['int32x2', [5, 6], -2]);
    expect(() => fromDLPack(tensor.address)).toThrow('has not been taken yet');
    expect(tensor.deletions()).toBe(0);
    view.close();
    view.close();
    expect(tensor.deletions()).toBe(1);
    expect(() => last.get()).toThrow('closed');
  });

  test("reads a negative stride that has wrapped, as CuPy's do", () => {
    const described = { shape: [2], strides: [2n ** 62n - 2n], byteOffset: 12 };
    using view = fromDLPack(foreignTensor(counting(4), described).address);
    expect(nested(view)).toEqual([3, 1]);
  });

  test('keeps memory that was exported again until that deleter runs, on any thread', async () => {
    const tensor = foreignTensor(counting(2), { shape: [2] });
    const view = fromDLPack(tensor.address);
    const again = view.toDLPack();
    view.close();
    expect(tensor.deletions()).toBe(0);
    callDeleter(again);
    await vi.waitFor(() => expect(tensor.deletions()).toBe(1), 30_000);
  });

  test.each([
    [{ major: 2 }, 'major version must be 1'],
    [{ device: [10, 0] }, 'device type'],
    [{ dtype: [10, 8, 1] }, "DLPack's code 10"],
    [{ dtype: [0, 32, 0] }, '0 lanes'],
    [{ rank: -1 }, 'rank must be'],
    [{ shape: [-1] }, 'shape[0] must be'],
    [{ shape: [2 ** 30], strides: [2 ** 40] }, 'under 2^53 bytes'],
    [{ data: 0n }, 'address of the data'],
  ])('refuses and deletes %o', ({ data = counting(1), ...flaw }, message) => {
    const tensor = foreignTensor(data, { shape: [1], ...flaw });
    expect(() => fromDLPack(tensor.address)).toThrow(message);
    expect(tensor.deletions()).toBe(1);
  });

  test('deletes what a worker took when that ends, and outlasts a worker that gave', () => {
    const script = `
      import { once } from 'node:events';
      import { createRequire } from 'node:module';
      import { Worker } from 'node:worker_threads';
      import { addressOf } from '@cuda-ts/bindings/support';
      const peer = createRequire(import.meta.url)(${JSON.stringify(peerPath)});
      const [count, tensor] = [new Int32Array(1), new BigUint64Array(10)];
      tensor.set([1n, addressOf(count), 0n, 0n, addressOf(count), 1n, 0x12000n << 32n]);
      peer.giveDeleter(tensor);
      const worker = new Worker(\`
        import { parentPort } from 'node:worker_threads';
        import { StridedMemoryView } from '@cuda-ts/core';
        globalThis.view = StridedMemoryView.fromDLPack(\${addressOf(tensor)}n);
        parentPort.postMessage([view.toDLPack(), view.clone().toDLPack()]);
        globalThis.bytes = view.bytes();
        setInterval(() => {}, 1000);\`, { eval: true });
      const [given] = await once(worker, 'message');
      const before = count[0];
      await worker.terminate();
      for (const each of given) peer.deleteOnAnotherThread(BigUint64Array.of(each));
      console.log(before, count[0], tensor.length);`;
    expect(runScript(script)).toEqual(printed('0 1 10'));
  });
});

describe('a typed array over borrowed memory', () => {
  test('shares the memory of a typed array or an address', () => {
    const data = counting(6);
    const raw = fromArrayInterface({
      shape: [2, 3],
      typestr: '<i4',
      data: [addressOf(data), false],
    });
    for (const [i, view] of [from(data, { shape: [2, 3] }), raw].entries()) {
      view.slice(1).toTypedArray()[i] = -1;
      view.bytes({ offset: 4 * i, length: 1 }).fill(77);
    }
    expect([...data]).toEqual([77, 77, 2, -1, -1, 5]);
    expect([...raw.slice(0, 2).toTypedArray('uint16')]).toEqual([2, 0]);
  });

  test("reaches past 4 GiB, in parts where the engine's arrays end there", () => {
    // So large an array is mapped at a high address, with room below for the view to begin.
    const [data, far] = [new Uint8Array(2 ** 26), 2 ** 33];
    data.set([1, 2, 3]);
    const described = {
      shape: [2 * far],
      typestr: '|u1',
      data: [addressOf(data) - BigInt(far), false],
    };
    const view = fromArrayInterface(described);
    expect([view.get(far + 2), ...view.bytes({ offset: far + 1, length: 2 })]).toEqual([3, 2, 3]);
    if (constants.MAX_LENGTH > far) return;
    expect(() => view.bytes()).toThrow('bytes({ offset, length })');
  });

  test('keeps closed memory until it is collected, as does a view that is dropped', () => {
    const script = `
      import { createRequire } from 'node:module';
      import { setTimeout } from 'node:timers/promises';
      import { addressOf } from '@cuda-ts/bindings/support';
      import { StridedMemoryView } from '@cuda-ts/core';
      const peer = createRequire(import.meta.url)(${JSON.stringify(peerPath)});
      const [count, tensor] = [new Int32Array(1), new BigUint64Array(10)];
      tensor.set([1n, addressOf(count), 0n, 0n, addressOf(count), 1n, 0x12000n << 32n]);
      peer.giveDeleter(tensor);
      const collect = async () => { gc(); await setTimeout(2); };
      const take = () => StridedMemoryView.fromDLPack(addressOf(tensor));

      const view = take();
      let bytes = view.bytes();
      view.close();
      if (bytes.buffer.transfer) bytes = new Uint8Array(bytes.buffer.transfer());
      for (let i = 0; i < 4; i++) await collect();
      console.log(count[0], bytes.length);
      bytes = undefined;
      while (count[0] < 1) await collect();
      take();
      while (count[0] < 2) await collect();
      console.log(count[0]);`;
    expect(runScript(script)).toEqual(printed('0 4\n2'));
  });
});

const gone = new ArrayBuffer(4);
structuredClone(gone, { transfer: [gone] });
const floats = { shape: [2], typestr: '<f4', data: new Uint8Array(8) };
const packed = from(new Uint8Array(6), {
  dtype: struct({ a: 'int8', b: 'int16' }, { packed: true }),
});

test.each([
  [() => from({ type: 'string', dims: [1], data: ['a'] }), 'source.type must be a dtype'],
  [() => from({ type: 'float32', dims: [1], data: counting(1) }), 'an array of float32'],
  [() => from({ type: 'int32', dims: [2], data: counting(3) }), 'of 3 elements'],
  [() => from(gone), 'source must be memory that a Uint8Array can show'],
  [() => fromArrayInterface(null), 'must be an object'],
  [() => fromArrayInterface({ ...floats, offset: 1 }), 'from byte 1 to 9 of 8'],
  [() => fromArrayInterface({ ...floats, strides: [-4] }), 'from byte -4'],
  [() => fromArrayInterface({ ...floats, mask: floats }), 'mask must be null'],
  [() => fromArrayInterface({ ...floats, version: 4 }), 'version must be'],
  [() => fromArrayInterface({ ...floats, data: [0, false] }), 'address of the data'],
  [() => fromArrayInterface({ ...floats, data: [2 ** 60, false] }), 'an exact integer'],
  [() => fromArrayInterface({ ...floats, data: [8n, true] }).set(1, 0), 'read-only'],
  [
    () => StridedMemoryView.fromCudaArrayInterface({ ...floats, data: [8n, true], stream: 0 }),
    'ambiguous',
  ],
  [() => matrix.toCudaArrayInterface(), 'must be of CUDA memory'],
  [() => fromDLPack(8), 'address must be a bigint'],
  [() => fromDLPack(0n), 'that of a DLManagedTensorVersioned'],
  [() => packed.toDLPack(), 'Export each field()'],
  [() => packed.field('b').toDLPack(), '3 bytes are no multiple of 2'],
  [() => from(new ArrayBuffer(4, { maxByteLength: 8 })).toDLPack(), 'of fixed length'],
  [() => matrix.bytes({ offset: 40, length: 9 }), 'length must be an integer from 0 to 8'],
  [() => matrix.permute([1, 0]).bytes(), 'Only a contiguous view'],
  [() => from(matrix, { readonly: true }).toTypedArray(), 'read-only'],
  [() => packed.toTypedArray(), 'one that has a typed array'],
  [() => packed.field('b').slice(0).toTypedArray(), 'aligned to 2 bytes'],
])('mistake %# is refused', (action, message) => {
  expect(action).toThrow(message);
});

test('a typed array is taken at its true length, whatever its properties say', () => {
  const array = Object.defineProperties(new Uint8Array(8), {
    length: { value: 2 ** 31 },
    byteLength: { value: 2 ** 31 },
  });
  expect(StridedMemoryView.fromDLPack(StridedMemoryView.from(array).toDLPack()).shape).toEqual([8]);
});

test('a view tells what holds its memory', () => {
  const [array, owner] = [new Float32Array(2), {}];
  const lent = { shape: [0], typestr: '<f4', data: [0n, false] };
  expect(StridedMemoryView.from(array).slice(1).owner).toBe(array);
  expect(StridedMemoryView.fromArrayInterface(lent, { owner }).reshape([0, 2]).owner).toBe(owner);
});

test('an empty view takes any element size, and a clone of a lost array says so', () => {
  const array = new Float32Array(1);
  const view = StridedMemoryView.from(array);
  expect(view.broadcastTo([0, 4]).reinterpret('float64').shape).toEqual([0, 2]);
  structuredClone(array, { transfer: [array.buffer] });
  expect(() => view.clone()).toThrow("The view's array is detached");
});
