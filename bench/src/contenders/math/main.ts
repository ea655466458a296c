// cuda-ts in suites/math.ts. Its arguments are the problems.
import type { DeviceArray, StridedMemoryView } from '@cuda-ts/core';
import { matmul, SparseMatrix } from '@cuda-ts/math';
import type { Sketch } from '../../harness/suite.js';
import { onGpu, onHost, toEnd } from '../cuda-ts/clocks.js';
import { help, stream } from '../cuda-ts/gpu.js';
import { type Cases, serve } from '../serve.js';
import { type Call, type Made, operations } from './operations.js';
import type { Input, Operation, Problem } from './problem.js';

const clocks = { gpu: onGpu, host: onHost, end: toEnd };
const taken = stream.empty(2, 'float64');

function close(made: Made): void {
  if (Array.isArray(made)) made.forEach(close);
  else made?.close();
}

function make({ content, dtype, shape }: Input, seed: number): DeviceArray {
  const array = stream.empty(shape, dtype);
  help(`${content}_${dtype}`, array, array.size, shape.at(-1), seed);
  return array;
}

function sketchOf(made: Made, lastInput: StridedMemoryView): Sketch {
  if (made instanceof SparseMatrix) {
    using product = matmul(stream, made, lastInput as StridedMemoryView<'float32'>);
    return sketchOf(product, lastInput);
  }
  const result = (Array.isArray(made) ? made[0] : made) ?? lastInput;
  help(`sketch_${result.dtype as string}`, result, result.size);
  help('takeSketch', taken);
  const [sum = 0, norm = 0] = stream.downloadSync(taken);
  return [sum, norm];
}

const kept: Made[] = [];
let latest: { problem: Problem; call: Call; lastInput: StridedMemoryView } | undefined;

/** Only one case's inputs exist at a time, since the other contenders need memory too. */
function prepare(problem: Problem): NonNullable<typeof latest> {
  if (latest?.problem === problem) return latest;
  latest = undefined;
  kept.splice(0).forEach(close);
  const inputs = problem.inputs.map(make);
  kept.push(inputs);
  const call = operations[problem.operation as Operation](inputs as never, (made) =>
    kept.push(made),
  );
  return (latest = { problem, call, lastInput: inputs.at(-1) as DeviceArray });
}

function caseOf(problem: Problem): Cases[string] {
  return async (calls) => {
    const { call, lastInput } = prepare(problem);
    const [time, last] = await clocks[problem.clock]({ call, close }, calls);
    const made = await last;
    const sketch = sketchOf(made, lastInput);
    close(made);
    return { cost: time / calls, confirmed: calls, sketch };
  };
}

const problems = process.argv
  .slice(2)
  .map((text) => JSON.parse(text) as Problem)
  .filter(({ operation }) => operation in operations);
await serve(Object.fromEntries(problems.map((problem) => [problem.name, caseOf(problem)])));
