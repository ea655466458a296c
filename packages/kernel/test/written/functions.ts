// `translate()`, with a kernel in C++ that calls its functions.
import { struct } from '@cuda-ts/core';
import { arrayOf, translate } from '@cuda-ts/kernel';
import { Random } from '../random/random.js';
import { edgeOf } from '../random/edges.js';
import { zeroOf } from '../runner/values.js';
import { readSignature } from '../../dist/signature.js';
import { Body, bodyOf } from './elements.js';

const block = 128;
const random = new Random(1);
const Pair = struct({ low: 'int16', high: 'float32' });

function columnOf(dtype) {
  const value = (i) => {
    if (dtype === Body) return bodyOf(i % 6);
    if (dtype === 'complex64') return { re: edgeOf(random, 'float32'), im: i };
    return edgeOf(random, dtype);
  };
  return Array.from({ length: block }, (_, i) => value(i));
}

/** Each function has an array for its results, and then one for each parameter. */
function caseOf(name, ...functions) {
  const [signature, args, sources, parameters, calls, references] = [[], [], [], [], [], []];
  functions.forEach(([dtypes, body, options], i) => {
    const made = translate(dtypes, body, { name: `f${i}`, ...options });
    const first = args.length;
    const [{ element }] = readSignature([made.returns]);
    signature.push(arrayOf(made.returns), ...dtypes.map((each) => arrayOf(each, { const: true })));
    args.push(Array(block).fill(zeroOf(element)), ...dtypes.map(columnOf));
    sources.push(made.source);
    parameters.push(made.returnType, ...made.parameterTypes.map((type) => `const ${type}`));
    const operands = dtypes.map((_, k) => `p${first + 1 + k}(threadIdx.x)`);
    calls.push(`p${first}(threadIdx.x) = ${made.name}(${[...operands, 'checks'].join(', ')});`);
    references.push((t, arrays) => {
      const result = body(...dtypes.map((_, k) => arrays[first + 1 + k][t]), options);
      const out = arrays[first];
      out[t] = result;
      if (!options?.returns && !Object.is(out[t], result))
        throw new Error(`The dtype of ${made.name} does not hold ${result}`);
    });
  });
  const views = parameters.map((type: string, i) => `cuda_ts::view<${type}> p${i}`);
  const source = `#include <cuda_ts/view.h>\n${sources.join('\n')}
    __global__ void run(${views.join(', ')}, cuda_ts::checks checks) { ${calls.join(' ')} }`;
  const reference = (gpu, ...arrays) => references.forEach((each) => each(gpu.index, arrays));
  return {
    name,
    signature,
    args,
    block,
    source,
    reference,
    body: functions.map(([, body]) => body).join('\n'),
  };
}

export const functionCases = [
  caseOf(
    'the dtype that a function is given holds its result',
    [['uint8', 'uint8'], (a, b) => a * b],
    [['int8', 'int8'], (a, b) => a * b],
    [['int32', 'int32'], (a, b) => a + b],
    [['int32', 'int32'], (a, b) => a % b],
    [['int32'], (a) => Math.abs(a)],
    [['float32', 'float16'], (a, b) => Math.max(a, -b)],
    [['float32', 'bfloat16'], (a, b) => a * b],
    [['float64', 'bool'], (a, b) => a > 0 !== b],
    [['uint64', 'uint64'], (a, b) => (a * b) >> 64n],
    [['int64'], (a) => a / 3n],
    [[], () => -0],
  ),
  caseOf(
    'a result is converted as a store would',
    [['float64'], (a) => a * 3, { returns: 'uint8' }],
    [['float64'], (a) => a, { returns: 'float16' }],
    [['float64', 'int64'], (a, b) => a && b, { returns: 'bool' }],
    [['int64', 'uint64'], (a, b) => a * b + 1n, { returns: 'int64' }],
    [['int32'], (a) => [a, a / 2, -a], { returns: 'int16x3' }],
  ),
  caseOf(
    'functions with structs, loops and imports share a program',
    [
      [Body, 'float32'],
      (body, k) => ({ ...body, id: body.id + k, at: [k, body.at[0], body.at[1]] }),
      { returns: Body },
    ],
    [
      [Body, Body],
      (a, b) => (a.alive ? { low: a.id * 200, high: b.mass } : { high: a.at[2], low: -1 }),
      { returns: Pair },
    ],
    [['complex64'], ({ re, im }) => ({ re: im, im: -re / 3 }), { returns: 'complex128' }],
    [
      ['uint32', 'uint32'],
      (a, b) => {
        for (;;) {
          if (b === 0) return a;
          [a, b] = [b, a % b];
        }
      },
    ],
    [['uint8'], (i, gpu) => gpu.imports.table[i % 3], { imports: { table: [0.5, -0, 7] } }],
  ),
];
