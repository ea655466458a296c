// The dtypes of results. Each call really compiles, so together they cover the kernels' branches.
import * as compute from '@cuda-ts/compute';
import { Device } from '@cuda-ts/core';
import { describe, expect, test } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { typeAndShape } from '../support/compare.js';
import { ends, join, Large, Packed } from '../support/operators.js';
import { functionIn, partsOf } from '../support/trial.js';

const { cpp, lazy } = compute;
const stream = Device.get().createStream();
const of = (dtype, shape = [6]) => stream.zeros(shape, dtype);
const huge = (dtype) => of(dtype, []).broadcastTo([2 ** 32 + 1]);
const offsets = (dtype) => ({ offsets: of(dtype, [3]) });

describe('a call compiles, and gives its dtype and shape', () => {
  test.for([
    [
      'map',
      'bool[2,6]',
      () => [[of('float16'), of('int64', [2, 1]), 1n], (a, b, c) => a > 0 && b > c],
    ],
    ['map', 'float32[6]', () => [[of('complex64'), true], (z, is) => (is ? z.re : z.im)]],
    [
      'map',
      'uint8x3[6]',
      () => [[of(Packed)], cpp`[](auto p) { return Result{p.first, 1, 2}; }`, { dtype: 'uint8x3' }],
    ],
    ['convert', 'bfloat16[6]', () => [of('uint64'), 'bfloat16']],
    ['convert', 'int64[2,2,2,2,2,2,2]', () => [of('float16', Array(7).fill(2)), 'int64']],
    [
      'arange',
      'uint64[3]',
      () => [{ start: 2n ** 63n, stop: 0n, step: -(2n ** 62n) + 1n }, 'uint64'],
    ],
    ['sum', 'int64[1,6]', () => [of('bool', [2, 6]), { axis: 0, keepDims: true }]],
    ['sum', 'float32[3]', () => [of('bfloat16', [2, 3, 4]), { axis: [-1, 0] }]],
    ['product', 'complex128[]', () => [of('complex128')]],
    ['mean', 'float64[2]', () => [of('uint16'), offsets('uint64')]],
    ['variance', 'float32[]', () => [of('complex64')]],
    ['argmin', 'int64[]', () => [huge('float16')]],
    ['reduce', '{first,last}[]', () => [of(Large), ends]],
    ['scan', 'uint64[6]', () => [of('uint8')]],
    ['scan', 'int8[6]', () => [of('int8'), { op: 'max' }]],
    ['scan', '{first,total,last}[6]', () => [of(Packed), { op: join }]],
    ['sort', 'bool[6]', () => [of('bool')]],
    ['topk', 'float64[2] int64[2]', () => [of('float64'), 2, { indexDType: 'int64' }]],
    ['sortByKey', 'bfloat16[6] int8[6]', () => [of('bfloat16'), of('int8')]],
    [
      'partition',
      '{first,total,last}[6] int32[]',
      () => [of(Packed, [2, 3]), of('complex64', [3])],
    ],
    ['bincount', 'int64[2]', () => [of('bool'), { bins: 2 }]],
    ['histogram', 'int64[3]', () => [of('float16'), { bins: of('float64', [4]) }]],
    [
      'gather',
      'float32x4[5,2,3]',
      () => [of('float32x4', [5, 6]), of('uint8', [2, 3]), { axis: 1 }],
    ],
  ])('%s: %s', ([name, outline, makeArguments]) => {
    const parts = partsOf(functionIn(compute, name)(stream, ...makeArguments()));
    expect(parts.map(([, array]) => typeAndShape(array)).join(' ')).toBe(outline);
    expect(fake.takeLaunches()).not.toEqual([]);
  });

  test.for([
    ['uniform', 'bfloat16'],
    ['normal', 'float64'],
    ['integers', 'int8', { high: 5 }],
    ['integers', 'uint64', { high: 2n ** 64n }],
  ])('%s: %s', ([kind, dtype, options]) => {
    const random = new compute.Random(2n ** 64n - 1n);
    expect(random[kind](stream, [2, 3], dtype, options)).toMatchObject({ dtype, shape: [2, 3] });
    expect(random.position).toBe(6);
  });
});

// These follow map's rules, and need no compile.
test.for([
  ['float16', 'float16', (a) => a * 2],
  ['float32', 'bool', (a) => a > 0],
  ['int32', 'int32', (a) => a | 1],
  ['int32', 'float64', (a) => a * a],
  ['int64', 'int64', (a) => a >> 1n],
  ['complex128', 'complex128', (z) => ({ re: z.im, im: z.re })],
  ['complex128', 'float64', (z) => z.re],
  ['float32', 'float32', cpp`[](float a) { return a; }`],
])('a lazy of %s is of %s (%#)', ([from, dtype, operator]) => {
  expect(lazy([of(from)], operator)).toMatchObject({ dtype, shape: [6] });
});
