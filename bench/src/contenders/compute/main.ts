// cuda-ts in suites/compute.ts. Its arguments are the problems.
import type { DType, StridedMemoryView } from '@cuda-ts/core';
import { onGpu, onHost } from '../cuda-ts/clocks.js';
import { count, help, stream } from '../cuda-ts/gpu.js';
import { type Cases, serve } from '../serve.js';
import { sortInLaterProcess } from './later-process.js';
import { type Arrays, type Made, operations } from './operations.js';
import { lengthOf, parseProblem, type Problem } from './problem.js';

const problems = process.argv.slice(2).map(parseProblem);
const length = Math.max(...problems.map(({ shape }) => lengthOf(shape)));
const floats = (): StridedMemoryView<'float32'> => stream.empty(length, 'float32');
const [x, y, steps, into] = [floats(), floats(), floats(), floats()];
const bytes = stream.empty(length, 'int32');
help('fillInputs', x, y, steps, bytes, length);

function arraysOf(shape: readonly number[]): Arrays {
  const shaped = <D extends DType>(array: StridedMemoryView<D>): StridedMemoryView<D> =>
    array.slice({ stop: lengthOf(shape) }).reshape(shape);
  return {
    x: shaped(x),
    y: shaped(y),
    bias: y.slice({ stop: shape.at(-1) }),
    steps: shaped(steps),
    bytes: shaped(bytes),
    into: shaped(into),
  };
}

function close(made: Made): void {
  if (made === undefined) return;
  if ('dtype' in made) return made.close();
  made.values.close();
  ('count' in made ? made.count : made.indices).close();
}

/** The indices of `topk` are left out, since the libraries break ties differently. */
function resultOf(made: NonNullable<Made>): StridedMemoryView {
  if ('dtype' in made) return made;
  if ('indices' in made) return made.values;
  const [stop] = stream.downloadSync(made.count as StridedMemoryView<'int32'>);
  return made.values.slice({ stop });
}

function caseOf({ operation, clock, shape }: Problem): Cases[string] {
  if (operation === 'diskCache') return sortInLaterProcess(lengthOf(shape));
  const [call, arrays] = [operations[operation], arraysOf(shape)];

  const work = { call: () => call(stream, arrays), close };

  return (calls) => {
    const [time, made] = (clock === 'host' ? onHost : onGpu)(work, calls);
    const [cost, result] = [time / calls, made ? resultOf(made) : arrays.into];
    const check = operation === 'normal' ? 'checkNormal' : `digest_${result.dtype as string}`;
    help(check, result, lengthOf(result.shape));
    close(made);
    return operation === 'normal'
      ? { cost, confirmed: calls * count() }
      : { cost, confirmed: calls, digest: count() };
  };
}

await serve(Object.fromEntries(problems.map((problem) => [problem.name, caseOf(problem)])));
