import * as compute from '@cuda-ts/compute';
import { Device, StridedMemoryView, struct } from '@cuda-ts/core';
import { describe, expect, test } from 'vitest';
import { rejectionOf, thrownBy } from '../../../../test/support.js';
import { everyCall } from '../support/every-call.js';
import { Large, Packed } from '../support/operators.js';
import { functionIn, Trial } from '../support/trial.js';
import { compiles, liveAllocations, takeWork } from './watching.js';

const { cpp, lazy, Random } = compute;
const stream = Device.get().createStream();
const of = (dtype, shape = [6]) => stream.zeros(shape, dtype);
const [x, ints, complex, records] = ['float32', 'int32', 'complex64', Packed].map((dtype) =>
  of(dtype),
);
const [matrix, empty, scalar] = [[2, 3], [0], []].map((shape) => of('float32', shape));
const huge = scalar.broadcastTo([2 ** 31 + 1]);
const tooLarge = of(struct({ large: Large, more: 'int32' }));
const overlapping = StridedMemoryView.from(x, { shape: [2, 3], strides: [1, 1] });
const closed = of('float32');
const lazyOfClosed = lazy([closed], (a) => a);
closed.close();

const same = (a) => a;
const add = (a, b) => a + b;
const deep = Array.from({ length: 200 }).reduce((inner) => lazy([inner], same), x);
const captured = 2;
const random = new Random(1);

// By code: what the message has, the function, and its arguments after the target.
const refusals = {
  ERR_INVALID_ARG_TYPE: [
    ['stream.upload', 'sum', new Float32Array(4)],
    ['stream.upload', 'sort', StridedMemoryView.from(new Float32Array(4))],
    ['await', 'scan', Promise.resolve(x)],
    ['[x]', 'map', x, same],
    ['inputs[1]', 'map', [x, 'a'], add],
    ['operator', 'map', [x], 'a + 1'],
    ['of float32', 'map', [x], same, { dtype: 'float32', into: ints }],
    ["field('re')", 'convert', complex, 'float32'],
    ['only numbers', 'convert', records, 'float32'],
    ['arrays[1]', 'concat', [x, ints]],
    ['stop', 'arange', { stop: '5' }, 'float32'],
    ['field()', 'sum', records],
    ['keepDims', 'sum', x, { keepDims: 1 }],
    ['offsets', 'sum', x, { offsets: x }],
    ['no order', 'max', complex],
    ['no order', 'argmin', records],
    ['initial', 'min', x, { initial: '1' }],
    ['op', 'reduce', x, 5],
    ['exclusive', 'scan', x, { exclusive: 'yes' }],
    ['{ by }', 'sort', complex],
    ['keys', 'sortByKey', records, x],
    ['real', 'topk', complex, 1],
    ['convert()', 'searchSorted', x, ints],
    ['keep', 'partition', x, records],
    ['keep', 'filterSync', x, [true]],
    ['real', 'uniqueSync', complex],
    ['histogram()', 'bincount', x, { bins: 4 }],
    ['bins', 'bincount', ints, {}],
    ['range', 'histogram', x, { bins: 4 }],
    ['filter()', 'gather', x, of('bool')],
    ['into', 'scatter', x, ints, {}],
    ['convert()', 'scatter', ints, ints, { into: x }],
  ],
  ERR_INVALID_ARG_VALUE: [
    ['at least one array', 'map', [1], same],
    ['broadcast', 'map', [x, matrix], add],
    ["'float64' holds", 'map', [ints], (a) => a * a],
    ['dtype', 'map', [ints], cpp`[](int a) { return a; }`],
    ['imports', 'map', [x], cpp`[](float a) { return a; }`, { imports: {} }],
    ['precision', 'map', [x], same, { precision: 'float16' }],
    ['shape [6]', 'map', [x], same, { into: matrix }],
    ['do not overlap', 'map', [matrix], same, { into: overlapping }],
    ['dtype', 'convert', x, 'float'],
    ['at least one array', 'concat', []],
    ['[?, 3]', 'concat', [matrix, x]],
    ['float', 'linspace', { start: 0, stop: 1, count: 2 }, 'int32'],
    ['different axes', 'sum', matrix, { axis: [0, -2] }],
    ['float', 'sum', x, { dtype: 'int32' }],
    ['axis', 'sum', x, { offsets: ints, axis: 0 }],
    ['one axis', 'scan', matrix, { offsets: ints }],
    ['one more element', 'sort', x, { offsets: of('int32', [0]) }],
    ['{ initial }', 'max', empty],
    ['{ initial }', 'reduce', empty, add],
    ['an element', 'argmax', empty],
    ['single', 'argmin', matrix, { axis: [0] }],
    ['indexDType', 'argsort', x, { indexDType: 'uint8' }],
    ['op', 'reduce', x, 'mean'],
    ['initial', 'scan', x, { op: add, exclusive: true }],
    ['values', 'sortByKey', x, matrix],
    ['one axis', 'searchSorted', matrix, x],
    ['side', 'searchSorted', x, x, { side: 'middle' }],
    ['broadcasts to [6]', 'filter.padded', x, matrix],
    ['values', 'reduceByKeySync', x, empty],
    ['2 edges', 'histogram', x, { bins: of('float64', [1]) }],
    ['range', 'histogram', x, { bins: x, range: [0, 1] }],
    ['[2, ?]', 'gatherAlong', matrix, ints],
    ['broadcasts to [6]', 'scatter', matrix, ints, { into: x }],
  ],
  ERR_OUT_OF_RANGE: [
    ['64 bits', 'map', [x, 2n ** 64n], add],
    ['at most 64', 'map', Array(65).fill(x), same],
    ['at most 256', 'filterSync', deep, deep],
    ['at most 64', 'map', Array(65).fill(x), add],
    ['step', 'arange', { stop: 5, step: 0 }, 'int32'],
    ['fits uint8', 'arange', 257, 'uint8'],
    ['start', 'arange', { start: 0.5, stop: 5 }, 'int32'],
    ['finite', 'linspace', { start: 0, stop: Infinity, count: 2 }, 'float32'],
    ['axis', 'sum', matrix, { axis: 2 }],
    ['axes', 'scan', scalar],
    ['correction', 'variance', x, { correction: NaN }],
    ['initial', 'max', ints, { initial: 2 ** 31 }],
    ["'int64'", 'argmax', huge, { indexDType: 'int32' }],
    ['128 bytes', 'reduce', tooLarge, add],
    ['k', 'topk', x, 7],
    ['k', 'topk', x, -1],
    ['bins', 'histogram', x, { bins: 0, range: [0, 1] }],
    ['ascending', 'histogram', x, { bins: 4, range: [1, 1] }],
  ],
  ERR_READ_ONLY: [['into', 'sort', x, { into: scalar.broadcastTo([6]) }]],
  ERR_CLOSED: [
    ['x', 'sum', closed],
    ['An input of x', 'sum', lazyOfClosed],
    ['into', 'scan', x, { into: closed }],
  ],
  ERR_KERNEL_SYNTAX: [['captured', 'map', [x], (a) => a * captured]],
};

async function expectRefusal(action, code, words) {
  const [allocations, compiled] = [await liveAllocations(stream), { ...compiles }];
  takeWork();
  expect(thrownBy(action)).toMatchObject({ code, message: expect.stringContaining(words) });
  expect(takeWork()).toEqual([]);
  expect(compiles).toEqual(compiled);
  expect(await liveAllocations(stream)).toBe(allocations);
}

describe.for(Object.entries(refusals))('%s leaves nothing queued or allocated', ([code, cases]) => {
  test.for(cases)('%s, from %s', ([words, name, ...args]) =>
    expectRefusal(() => functionIn(compute, name)(stream, ...args), code, words),
  );
});

describe.for(everyCall(9))('$title', ({ make }) => {
  test('refuses a missing target and an unknown option, also in prepare', async () => {
    using trial = new Trial(stream, make());
    const { name, args } = trial;
    const hasOptions = args.at(-1).constructor === Object;
    const mistyped = hasOptions
      ? args.with(-1, { ...args.at(-1), axes: 0 })
      : [...args, { axes: 0 }];
    const [call, { prepare }] = [
      functionIn(compute, name),
      functionIn(compute, name.split('.')[0]),
    ];
    await expectRefusal(() => call(...args), 'ERR_INVALID_ARG_TYPE', 'a stream');
    await expectRefusal(() => call(stream, ...mistyped), 'ERR_UNSUPPORTED_OPTION', 'axes');
    expect((await rejectionOf(prepare(stream, ...mistyped))).code).toBe('ERR_UNSUPPORTED_OPTION');
  });
});

const waiting = { filter: [x, x], nonzero: [x], unique: [x], reduceByKey: [x, x] };

test.for(Object.entries(waiting))(
  '%s points to its padded form in a capture',
  async ([name, args]) => {
    const error = {
      code: 'ERR_INVALID_ARG_TYPE',
      message: expect.stringContaining(`${name}.padded`),
    };
    const waits = [];
    using _ = stream.capture((builder) => {
      waits.push(functionIn(compute, name)(builder, ...args));
      expect(thrownBy(() => functionIn(compute, `${name}Sync`)(builder, ...args))).toMatchObject(
        error,
      );
    });
    expect(await rejectionOf(waits[0])).toMatchObject(error);
  },
);

test.for([
  ['ERR_OUT_OF_RANGE', 'seed', () => new Random(-1)],
  ['ERR_OUT_OF_RANGE', 'seed', () => new Random(2n ** 64n)],
  ['ERR_OUT_OF_RANGE', 'position', () => (random.position = 0.5)],
  ['ERR_OUT_OF_RANGE', 'high', () => random.uniform(stream, 4, 'float32', { low: 1 })],
  ['ERR_OUT_OF_RANGE', 'float16', () => random.uniform(stream, 4, 'float16', { high: 1e5 })],
  ['ERR_OUT_OF_RANGE', 'std', () => random.normal(stream, 4, 'float32', { std: -1 })],
  ['ERR_OUT_OF_RANGE', 'high', () => random.integers(stream, 4, 'uint8', { high: 257 })],
  ['ERR_OUT_OF_RANGE', 'shape[1]', () => random.normal(stream, [2, -1], 'float32')],
  ['ERR_INVALID_ARG_VALUE', 'integers()', () => random.uniform(stream, 4, 'int32')],
  ['ERR_INVALID_ARG_VALUE', 'shape [4]', () => random.normal(stream, 4, 'float32', { into: x })],
])('Random gives %s for its %s, and stays where it was', async ([code, words, action]) => {
  await expectRefusal(action, code, words);
  expect(random.position).toBe(0);
});

test('cpp takes no values, and is only a tag', () => {
  expect(thrownBy(() => cpp`[](float a) { return a * ${2}; }`).message).toContain('as an input');
  expect(thrownBy(() => cpp('[](float a) { return a; }')).message).toContain('tag');
});
