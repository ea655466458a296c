import { expect, test } from 'vitest';
import { programOf } from '../../dist/engine/kernels.js';

const floats = ['float32', 'float64', 'complex64', 'complex128'];
const epilogues = [
  ...floats.map((dtype) => [dtype, dtype, dtype]),
  ['float32', 'float16', 'float32'],
  ['float32', 'bfloat16', 'float32'],
  ['int32', 'int32', 'int32'],
  ['int32', 'float32', 'float32'],
  ['float32', 'complex64', 'complex64'],
  ['complex64', 'complex128', 'complex128'],
  ['complex128', 'complex64', 'complex64'],
  ['float64', 'complex128', 'complex128'],
];

test.for([
  ...epilogues.map(([In, Out, Value]) => ['epilogue', { In, Out, Value }]),
  ...[
    ['int8', 'int32', 'float32', 'float32'],
    ['float16', 'float32', 'float16', 'float32'],
    ['complex128', 'complex128', 'complex128', 'complex128'],
  ].map(([In, Sum, Out, Value]) => ['small-product', { In, Sum, Out, Value }]),
  ...floats.flatMap((T) => ['matrices', 'small-solvers', 'sparse'].map((file) => [file, { T }])),
  ['sort', {}],
  ...floats.slice(2).map((T) => ['spectrum', { T }]),
])('%s compiles without a warning for %o', async ([file, types]) => {
  using code = await programOf(file, types, 'sm_75').compile();
  expect(code.log).toBe('');
  expect(code.kernelNames).not.toEqual([]);
});
