import { Device, pointer, Program, StridedMemoryView, struct } from '@cuda-ts/core';
import { describe, expect, test, vi } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { isPending, thrownBy } from '../../../../test/support.js';
import { counting } from '../views/elements.js';
import { callDeleter, foreignTensor, readTensor } from '../views/peer.js';

const [ours, theirs] = [Device.get().createStream(), Device.get().createStream()];

test.each([
  ['DLPack', (view) => callDeleter(view.toDLPack({ stream: theirs }))],
  ['the CUDA array interface', (view) => view.toCudaArrayInterface({ stream: theirs.handle })],
])("an export by %s makes the taker's stream wait", async (_, give) => {
  fake.hold(ours.handle);
  give(ours.zeros(4, 'int32'));
  const done = theirs.done();
  expect(await isPending(done)).toBe(true);
  fake.resume(ours.handle);
  await done;
});

test.each([
  [
    'DLPack',
    (view) => StridedMemoryView.fromDLPack(view.toDLPack({ stream: null }), { stream: theirs }),
  ],
  [
    'the CUDA array interface',
    (view) =>
      StridedMemoryView.fromCudaArrayInterface(view.toCudaArrayInterface({ stream: theirs })),
  ],
])("an import by %s waits for the giver's stream, and keeps the layout", async (_, take) => {
  using array = theirs.uploadSync(counting(4));
  fake.hold(theirs.handle);
  theirs.fill(array.slice(0), 9);
  using view = take(array.slice({ start: 2, step: -1 }));
  using empty = take(array.slice({ stop: 0 }));
  const result = ours.download(view);
  expect([await isPending(result), view.memoryKind, empty.shape]).toEqual([true, 'device', [0]]);
  fake.resume(theirs.handle);
  expect([...(await result)]).toEqual([2, 1, 9]);
});

test('an exported array lasts until the deleter is called', async () => {
  const array = Device.get(1).createStream().zeros(4, 'int32');
  const [address, before] = [array.toDLPack(), fake.live('allocations')];
  expect(readTensor(address)).toMatchObject({ device: [2, 1], data: array.address });
  array.close();
  expect([fake.live('allocations'), thrownBy(() => array.toDLPack()).code]).toEqual([
    before,
    'ERR_CLOSED',
  ]);
  callDeleter(address);
  await vi.waitFor(() => expect(fake.live('allocations')).toBeLessThan(before), 30_000);
});

test('an imported tensor is deleted after our work on it, or at once if it overstates its size', async () => {
  using array = theirs.uploadSync(counting(4));
  const [tensor, inflated] = [4, 5].map((n) =>
    foreignTensor(array.address, { shape: [n], device: [2, 0] }),
  );
  expect(() => StridedMemoryView.fromDLPack(inflated.address)).toThrow('at most the 16 allocated');
  const view = StridedMemoryView.fromDLPack(tensor.address);
  fake.hold(ours.handle);
  ours.fill(view, 1);
  view.close();
  expect([tensor.deletions(), inflated.deletions()]).toEqual([0, 1]);
  fake.resume(ours.handle);
  await vi.waitFor(() => expect(tensor.deletions()).toBe(1), 30_000);
});

describe('a launch', () => {
  const code = new Program(`
    struct Pair { float2 at; };
    __global__ void pairs(Pair*) {}
    __global__ void complex(float2*) {}`).compileSync();
  const launch = (kernel, value) => ours.launch(kernel, { grid: 1, block: 1 }, value);
  const records = (...field) => {
    const described = { typestr: '|V8', descr: [field], shape: [1], data: new Uint8Array(8) };
    return ours.uploadSync(StridedMemoryView.fromArrayInterface(described));
  };

  test("takes NumPy's records and complex numbers", () => {
    const typed = code.getKernel('pairs', [pointer(struct({ at: 'float32x2' }))]);
    launch(typed, records('at', '<f4', [2]));
    launch(code.getKernel('complex'), ours.zeros(1, 'complex64'));
    expect(fake.takeLaunches()).toHaveLength(2);
    expect(() => launch(typed, records('at', '<i4', [2]))).toThrow('must have elements of');
  });

  test('refuses big-endian records, and an address that is misaligned', () => {
    const pairs = code.getKernel('pairs');
    expect(() => launch(pairs, records('at', '>f4', [2]))).toThrow('must have elements of');
    const data = [ours.allocate(16).address + 4n, false];
    const odd = StridedMemoryView.fromCudaArrayInterface({ shape: [1], typestr: '|V8', data });
    expect(thrownBy(() => launch(pairs, odd)).code).toBe('ERR_MISALIGNED');
  });
});

test('an empty array that was imported suits any device', async () => {
  const second = Device.get(1).createStream();
  const view = StridedMemoryView.fromCudaArrayInterface(
    second.empty([0, 3], 'float32').toCudaArrayInterface(),
  );
  expect(await second.download(view)).toEqual(new Float32Array());
});
