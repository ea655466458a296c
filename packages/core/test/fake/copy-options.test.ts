import { array, Device, StridedMemoryView } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import '../../../../test/fake.js';

const stream = Device.get().createStream();
const options = { overlapWithCompute: true };

test('a vector and an array of its components are one type to every kind of copy', () => {
  using vectors = stream.uploadSync(
    StridedMemoryView.from(Int32Array.of(1, 2), { dtype: 'int32x2' }),
  );
  const ways = [
    (to) => stream.copy(vectors, to),
    (to) => stream.copy(vectors, to, options),
    (to) => stream.copyBatch([vectors], [to]),
  ];
  for (const copyInto of ways) {
    using arrays = stream.zeros(1, array('int32', 2));
    copyInto(arrays);
    expect(stream.downloadSync(arrays).get(0)).toEqual([1, 2]);
  }
});

test('a copy with options names its own arguments', () => {
  using a = stream.empty(4, 'int32');
  using b = stream.empty(4, 'float32');
  const refusals = [
    [new Int32Array(4), a, /^source must be a buffer/],
    [a.slice({ step: -1 }), a, /^source must be contiguous/],
    [a, b, /^destination must be of the same type and shape as DeviceArray<int32>/],
    [a, a, /^destination overlaps source,/],
  ];
  for (const [from, to, message] of refusals)
    expect(() => stream.copy(from, to, options)).toThrow(message);
});
