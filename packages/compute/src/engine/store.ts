// Stores an expression's values, with the kernels of map.cuh.
import { sizeOf } from '@cuda-ts/core/arguments';
import type { Expression, View } from './expression.js';
import { InputModule, inputModules, tilingFor } from './input-module.js';
import type { Job } from './job.js';
import { axesIn } from './layout.js';
import { conflicts, contiguous, loadable, writeThrough } from './operands.js';

const modules = inputModules();
const ownFiles = { map_contiguous: 'map-contiguous.cu', map_strided: 'map-strided.cu' };

function moduleFor(input: Expression): InputModule {
  return modules(input, [], () => {
    const tiling = tilingFor(input, { bytes: 32, pack: 8, packs: 2, output: input.form.element });
    return new InputModule(input, tiling, { files: [], ownFiles, definitions: '' });
  });
}

/** The output's axes from the slowest to the fastest, so that neighbouring threads write neighbours. */
function orderOf({ byteStrides }: View): number[] {
  const distance = (axis: number): number => Math.abs(byteStrides[axis] as number);
  return [...byteStrides.keys()].sort((a, b) => distance(b) - distance(a));
}

/** `output` has the expression's shape and type, and may overlap its arrays. */
export function store(job: Job, expression: Expression, output: View): View {
  const input = loadable(job, expression);
  const { shape, args, arrays } = input;
  const module = moduleFor(input);
  const size = sizeOf(shape);
  const config = { grid: Math.ceil(size / module.tile), block: module.tiling.threads };
  writeThrough(job, output, !conflicts(output, args, arrays), (to) => {
    if (input.isDense && to.isContiguous())
      return job.launch(module, 'map_contiguous', config, [...args, to, size], to);
    const layout = module.layout.strided(axesIn([...arrays, to], shape, orderOf(to)));
    job.launch(module, 'map_strided', config, [...args, to, size, layout], to);
  });
  return output;
}

/** An expression as an array, for kernels that read one in no set order. */
export function stored(job: Job, input: Expression): View {
  if (input.form.kind === 'array') return input.arrays[0] as View;
  return store(job, input, job.temporary(input.shape, input.form.element.dtype));
}

export function storedContiguous(job: Job, input: Expression): View {
  return contiguous(job, stored(job, input));
}
