import { readHostMemory, writeHostMemory } from '@cuda-ts/bindings';
import { CudaBuffer, Device, Program, StridedMemoryView, struct } from '@cuda-ts/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fake } from '../../../../test/fake.js';
import {
  isPending,
  pattern,
  rejectionOf,
  sameBytes,
  seeded,
  thrownBy,
} from '../../../../test/support.js';
import { copyKernelsPtx, job, jobBytes, words } from '../../dist/work/copy-ptx.js';
import { onDevice, pairs } from '../views/copy-cases.js';
import { copyByHand, counting, offsetsOf } from '../views/elements.js';

const stream = Device.get().createStream();
const kernels = words.flatMap((word) => [`copy${word}`, `transpose${word}`]);
for (const name of kernels) fake.declareKernel(name, [jobBytes]);

/** The fake driver runs no kernel, so this does what each job asks for. */
function runJobs() {
  for (const { kernel, parameters } of fake.takeLaunches()) {
    const read = (at) => parameters[0].readBigInt64LE(at);
    const column = (at) =>
      Array.from({ length: Number(read(job.rank)) }, (_, axis) =>
        Number(read(job.axes + axis * job.axisBytes + at)),
      );
    const offsets = (at) => offsetsOf({ shape: column(0), byteStrides: column(at), byteOffset: 0 });
    const [sources, word] = [offsets(16), new Uint8Array(Number(/\d+/.exec(kernel)))];
    offsets(8).forEach((at, i) => {
      readHostMemory(read(job.from) + BigInt(sources[i]), word);
      writeHostMemory(read(job.to) + BigInt(at), word);
    });
  }
}

function operationsOf(action) {
  fake.takeCalls();
  action();
  const calls = fake.takeCalls().filter((call) => /^cuMem(cpy|set)/.test(call));
  return [...calls, ...fake.takeLaunches().map(({ kernel }) => kernel)].join();
}

describe('before the kernels are loaded', () => {
  const second = Device.get(1).createStream();
  const transposed = () => second.zeros([300, 300], 'int32').permute([1, 0]);

  test('a failure to load them is reported, leaks nothing and is not remembered', async () => {
    const view = transposed();
    const before = fake.live('allocations');
    fake.fail('cuLibraryLoadData', 221);
    await expect(second.download(view)).rejects.toThrow("needs the driver's PTX compiler");
    expect(fake.live('allocations')).toBe(before);
  });

  test('transfers wait for one load, off this thread, and can be aborted meanwhile', async () => {
    const [views, controller] = [[transposed(), transposed()], new AbortController()];
    fake.takeCalls();
    const aborted = second.download(views[0], { signal: controller.signal });
    const pending = [second.download(views[1]), second.loadCopyKernels()];
    expect(fake.takeCalls()).not.toContain('cuLaunchKernel');
    controller.abort('enough');
    expect(await rejectionOf(aborted)).toBe('enough');
    await Promise.all(pending);
    expect(fake.live('libraries')).toBe(1);
    expect(fake.takeLaunches().map(({ kernel }) => kernel)).toEqual(['transpose4']);
  });
});

test('the kernels assemble', () => {
  const code = new Program(copyKernelsPtx(), { language: 'ptx', arch: 'sm_75' }).compileSync();
  expect(code.kernelNames.toSorted()).toEqual(kernels.toSorted());
});

test('the plan of a copy pairs the right bytes, and only those', () => {
  fc.assert(
    fc.property(pairs, ({ dtype, layouts }) => {
      const [from, to] = layouts.map((layout, i) => onDevice(stream, layout, dtype, 7 * i));
      stream.copy(from.view, to.view);
      runJobs();
      copyByHand(from.view, from.bytes, to.view, to.bytes);
      expect(sameBytes(stream.downloadSync(to.whole.buffer), to.bytes)).toBe(true);
      for (const { whole } of [from, to]) whole.close();
    }),
    { ...seeded, numRuns: 40 },
  );
});

test('the driver does what suits it, and a kernel the rest', () => {
  const [a, b] = [stream.empty([8192, 256], 'float32'), stream.empty([8192, 256], 'float32')];
  const copying = (carve) => operationsOf(() => stream.copy(carve(a), carve(b)));
  const columns = (stop) => (each) => each.slice({}, { stop });
  expect(copying((each) => each.permute([1, 0]).slice({ step: -1 }))).toBe('cuMemcpyDtoDAsync');
  expect(copying(columns(128))).toBe('cuMemcpy2DAsync');
  expect(copying(columns(8))).toBe('copy16');
  expect(copying(columns(0))).toBe('');
  expect(operationsOf(() => stream.copy(a.permute([1, 0])))).toBe('transpose4');
  expect(operationsOf(() => stream.copy(a, a))).toBe('');
  expect(operationsOf(() => stream.fill(a, 0))).toBe('cuMemsetD32Async');
  expect(operationsOf(() => stream.fill(columns(128)(a), 1))).toBe('cuMemsetD2D32Async');
  expect(operationsOf(() => stream.fill(a.reinterpret('float64'), 1))).toMatch(/D32Async,copy8$/);
});

test('an overlapping copy reads before it writes', () => {
  const array = stream.uploadSync(counting(6));
  stream.copy(array.slice({ stop: 4 }), array.slice({ start: 2 }));
  expect([...stream.downloadSync(array)]).toEqual([0, 1, 0, 1, 2, 3]);
});

test('a buffer is copied as bytes, and filled with a byte or a pattern', () => {
  const buffer = stream.allocate(12);
  stream.fill(buffer, 255);
  stream.fill(buffer.slice(2, 6), Uint8Array.of(1, 2));
  stream.fill(buffer.slice(8), Uint32Array.of(0x06050403));
  const expected = [255, 255, 1, 2, 1, 2, 255, 255, 3, 4, 5, 6];
  expect([...stream.downloadSync(stream.copy(buffer))]).toEqual(expected);
  const matrix = stream.copy(buffer, stream.empty([2, 3], 'uint16'));
  expect([...stream.downloadSync(matrix.slice({}, 1))]).toEqual([0x0201, 0x0403]);
});

test('both ends outlast a copy that is queued', async () => {
  const other = Device.get().createStream();
  const [from, to] = [stream.uploadSync(counting(4)), stream.zeros(4, 'int32')];
  fake.hold(other.handle);
  other.copy(from, to);
  from.close();
  const result = other.download(to);
  to.close();
  expect(await isPending(result)).toBe(true);
  fake.resume(other.handle);
  expect([...(await result)]).toEqual([0, 1, 2, 3]);
});

test.each([
  ['cuLaunchKernel', (square) => stream.copy(square.permute([1, 0]))],
  ['cuLaunchKernel', (square) => stream.copy(square.permute([1, 0]), square)],
  ['cuLaunchKernel', (square) => stream.fill(square, 0.1)],
  ['cuMemsetD32Async', (square) => stream.fill(square, 0.1)],
  ['cuMemcpy2DAsync', (square) => stream.copy(square.slice({}, 0))],
  ['cuLaunchKernel', (square) => stream.downloadSync(square.permute([1, 0]))],
])('a failure of %s leaks nothing (%#)', (call, action) => {
  using square = stream.zeros([200, 200], 'float64');
  const before = fake.live('allocations');
  fake.fail(call, 999);
  expect(thrownBy(() => action(square)).code).toBe('CUDA_ERROR_UNKNOWN');
  expect(fake.live('allocations')).toBe(before);
});

describe('misuse', () => {
  const [matrix, buffer] = [stream.zeros([2, 3], 'int8'), stream.allocate(6)];
  const records = stream.zeros(2, struct({ a: 'int8' }));
  const closed = stream.zeros([2, 3], 'int8');
  closed.close();
  const folded = StridedMemoryView.from(matrix, { shape: [2, 3], strides: [1, 1] });
  const far = Device.get(1).createStream().zeros([2, 3], 'int8');

  test.each([
    [() => stream.copy(pattern(6), matrix), 'source must be a buffer, an array or a view of CUDA'],
    [() => stream.copy(matrix, matrix.permute([1, 0])), 'same type and shape'],
    [() => stream.copy(matrix, matrix.reinterpret('uint8')), 'same type and shape'],
    [() => stream.copy(matrix, buffer.slice(1)), 'same type and shape'],
    [() => stream.copy(matrix, folded), 'do not overlap'],
    [() => stream.copy(matrix, closed), 'destination has been closed'],
    [() => stream.copy(far, far), 'source is on device 1'],
    [() => stream.copy(matrix, matrix.broadcastTo([2, 3])), 'destination is read-only'],
    [() => stream.copy(matrix, buffer, { fast: true }), "no option 'fast'"],
    [() => stream.fill(matrix, 128), 'value must be an integer from -128 to 127'],
    [() => stream.fill(records, { b: 1 }), 'There is no field b'],
    [() => stream.fill(buffer, 256), 'value must be an integer from 0 to 255'],
    [() => stream.fill(buffer, new Uint32Array(1)), 'a divisor of 6'],
    [() => stream.fill(buffer, 'a'), 'a byte, or a typed array'],
  ])('%# is refused before anything is queued', (mistake, words) => {
    expect(thrownBy(mistake).message).toContain(words);
    expect(fake.takeCalls().filter((call) => call.endsWith('Async'))).toEqual([]);
  });
});

test('alignment is that of the first element, also in memory from elsewhere', () => {
  using array = stream.zeros([512], 'uint8');
  const alignments = [0, 1, 6, 48, 256].map((start) => array.slice({ start }).alignment);
  expect(alignments).toEqual([256, 1, 2, 16, 256]);
  const foreign = StridedMemoryView.from(CudaBuffer.fromAddress(array.address + 4n, 64));
  expect([foreign.alignment, foreign.slice({ start: 12 }).alignment]).toEqual([4, 16]);
});

test('overlaps() compares CUDA memory by address, and refuses what is closed', () => {
  const [array, apart] = [stream.zeros(8, 'int32'), stream.zeros(8, 'int32')];
  const [head, tail] = [array.slice({ stop: 4 }), array.slice({ start: 4 })];
  using alias = StridedMemoryView.fromDLPack(tail.toDLPack());
  const host = StridedMemoryView.from(new Int32Array(8));
  const others = [array.buffer, alias, head, apart, host];
  expect(others.map((other) => tail.overlaps(other))).toEqual([true, true, false, false, false]);
  apart.close();
  expect(thrownBy(() => array.overlaps(apart)).code).toBe('ERR_CLOSED');
  expect(thrownBy(() => apart.overlaps(array)).code).toBe('ERR_CLOSED');
});
