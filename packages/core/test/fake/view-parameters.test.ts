import { cppType, Device, ObjectCode, Program, StridedMemoryView, struct } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import { thrownBy } from '../../../../test/support.js';

const stream = Device.get().createStream();
const Body = struct({ mass: 'float32', id: 'int16' });
const Packed = struct({ mass: 'float32', tag: 'uint8' }, { packed: true });
const built = new Program(`#include <cuda_ts/view.h>
  using cuda_ts::view;
  using Body = ${cppType(Body)};
  using Packed = ${cppType(Packed)};
  extern "C" {
  __global__ void line(view<const float> x) {}
  __global__ void plane(view<float, 2> m) {}
  __global__ void bodies(view<Body> x) {}
  __global__ void packed(view<Packed> x) {}
  __global__ void waves(view<float2> x) {}
  }`).compileSync();
const code = ObjectCode.deserialize(built.serialize());
for (const name of code.kernelNames) {
  fake.declareKernel(name, [code.getKernel(name).parameters[0].size]);
}
const run = (name, x, on = stream) => on.launch(code.getKernel(name), { grid: 1, block: 1 }, x);
const matrix = stream.zeros([2, 3], 'float32');
const row = matrix.slice(1);
const bodies = stream.zeros(5, Body);
const packed = stream.zeros(5, Packed);

test.each([
  ['a matrix', 'plane', matrix, [2, 3, 12, 4]],
  ['a transposed matrix', 'plane', matrix.permute([1, 0]), [3, 2, 4, 12]],
  ['a reversed row', 'line', row.slice({ step: -1 }), [3, -4]],
  ['a broadcast', 'line', row.slice(0).broadcastTo([2 ** 48]), [2 ** 48, 0]],
  ['a field', 'line', bodies.field('mass'), [5, 8]],
  ['one packed field', 'line', packed.slice({ stop: 1 }).field('mass'), [1, 5]],
  ['nothing', 'plane', stream.zeros([0, 3], 'float32'), [0, 3, 12, 4]],
  ['structs', 'bodies', bodies, [5, 8]],
  ['packed structs', 'packed', packed, [5, 5]],
  ['complex numbers', 'waves', stream.zeros(2, 'complex64'), [2, 8]],
])('a view gets the address, shape and strides of %s', (_, name, x, numbers) => {
  // The second launch takes the short path.
  run(name, x);
  run(name, x);
  const words = ({ parameters: [bytes] }) => [...new BigInt64Array(Uint8Array.from(bytes).buffer)];
  const expected = [x.address, ...numbers.map(BigInt)];
  expect(fake.takeLaunches().map(words)).toEqual([expected, expected]);
});

test.each([
  ['line', matrix, 'ERR_INVALID_ARG_VALUE', 'have 1 axis'],
  ['plane', row, 'ERR_INVALID_ARG_VALUE', 'have 2 axes'],
  ['line', stream.zeros(1, 'int32'), 'ERR_INVALID_ARG_TYPE', 'elements of float32'],
  ['line', matrix.buffer, 'ERR_INVALID_ARG_TYPE', 'whole elements of 4 bytes'],
  ['line', new Float32Array(4), 'ERR_INVALID_ARG_TYPE', 'stream.upload'],
  ['line', packed.field('mass'), 'ERR_MISALIGNED', 'multiples of 4 bytes'],
  ['line', row.slice(0).broadcastTo([2 ** 48 + 1]), 'ERR_OUT_OF_RANGE', 'no extent above 2^48'],
  ['plane', StridedMemoryView.from(matrix, { readonly: true }), 'ERR_READ_ONLY', 'be writable'],
  [
    'bodies',
    stream.zeros(1, struct({ id: 'int32', mass: 'float32' })),
    'ERR_INVALID_ARG_TYPE',
    'They differ',
  ],
])('the view of %s refuses what does not fit (%#)', (name, x, errorCode, message) => {
  expect(thrownBy(() => run(name, x))).toMatchObject({
    code: errorCode,
    message: expect.stringContaining(message),
  });
  expect(fake.takeLaunches()).toEqual([]);
});

test('a view of const elements reads, and any other writes', () => {
  const other = Device.get().createStream();
  other.fill(matrix, 0);
  other.sync();
  const waits = (name, x) => {
    fake.takeCalls();
    run(name, x, other);
    return fake.takeCalls().includes('cuStreamWaitEvent');
  };
  using _held = holding(stream);
  run('line', row);
  expect([waits('line', row), waits('plane', matrix)]).toEqual([false, true]);
});
