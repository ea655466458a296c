import {
  CudaBuffer,
  Device,
  Program,
  StridedMemoryView,
  VirtualMemoryResource,
} from '@cuda-ts/core';
import { describe, expect, test } from 'vitest';
import { fake } from '../../../../test/fake.js';

const device = Device.get();
const stream = device.createStream();
const size = 4 * 2 ** 20;
const ones = new Uint8Array(size).fill(1);
const program = new Program('extern "C" __global__ void touch(void*) {}');
const touch = program.compileSync().getKernel('touch');
const one = { grid: 1, block: 1 };
fake.declareKernel('touch', [8]);

const growing = (reserve) => [
  { resource: new VirtualMemoryResource(device, { reserve }) },
  (array) => stream.grow(array.buffer, 2 * size),
];

describe.each([
  ['a grow in place', ...growing(2 * size)],
  ['a grow that moves', ...growing(size)],
  ['DLPack', {}, (array) => StridedMemoryView.fromDLPack(array.toDLPack())],
  ['an import', {}, (array) => stream.import(stream.shareSync(array, { processes: false }))],
  [
    'a resource of your own',
    {},
    ({ address }) =>
      stream.allocate(size, { resource: { allocate: () => address, deallocate() {} } }),
  ],
  ['an address', {}, (array) => CudaBuffer.fromAddress(array.address, size)],
])('with a second handle from %s, a large upload', (_, options, aliasOf) => {
  test.each([0, 1])('into handle %d comes before work on the other', async (which) => {
    using array = stream.zeros(size, 'uint8', options);
    using alias = aliasOf(array);
    const [target, other] = which === 0 ? [array, alias] : [alias, array];
    const data = new Uint8Array(target.byteLength).fill(1);
    const uploaded = stream.upload(data, { into: target });
    stream.fill(other, 2);
    await uploaded;
    expect(stream.downloadSync(array)[0]).toBe(2);

    stream.launch(touch, one, other);
    const again = stream.upload(data, { into: target });
    fake.takeCalls();
    stream.launch(touch, one, other);
    expect(fake.takeCalls()).toContain('cuMemcpyHtoDAsync');
    await again;
  });
});

test('work on other memory does not hurry an upload', async () => {
  using array = stream.zeros(size, 'uint8');
  using unrelated = stream.zeros(size, 'uint8');
  const uploaded = stream.upload(ones, { into: array });
  fake.takeCalls();
  stream.fill(CudaBuffer.fromAddress(unrelated.address, size), 2);
  expect(fake.takeCalls()).not.toContain('cuMemcpyHtoDAsync');
  await uploaded;
});
