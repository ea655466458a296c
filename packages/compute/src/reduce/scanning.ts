// The launches of scan.cuh: scans, and reductions of ragged segments.
import { sizeOf } from '@cuda-ts/core/arguments';
import type { Expression, View } from '../engine/expression.js';
import { InputModule, inputModules, tilingFor } from '../engine/input-module.js';
import type { Job } from '../engine/job.js';
import { reciprocalOf } from '../engine/layout.js';
import { markHeads, offsetDefinition } from '../engine/offsets.js';
import { conflicts, loadable, writeContiguous, writeThrough } from '../engine/operands.js';
import { prefixTree } from '../engine/prefix.js';
import { withLast } from '../engine/shapes.js';
import { initialOf, leastBlocks, type Reducer, type Reduction } from './reducers.js';

const modules = inputModules();

/** With room for the flag that scan.cuh adds. */
function runBytes({ stateBytes }: Reducer): number {
  return stateBytes + 16;
}

function moduleFor(
  input: Expression,
  reducer: Reducer,
  file: string,
  definitions = '',
): InputModule {
  return modules(input, [reducer, file, definitions], () => {
    const { result, definition } = reducer;
    const output = result.size > input.form.element.size ? result : input.form.element;
    const { threads, pack, packs } = tilingFor(input, { bytes: 128, pack: 4, packs: 7, output });
    const canPack = [result, input.form.element].every(({ size }) => [1, 2, 4, 8].includes(size));
    // scan.cuh wants an odd number.
    const tiling = { threads, pack: canPack ? pack : 1, packs: (packs - 1) | 1 };
    return new InputModule(input, tiling, {
      files: [file],
      usesCub: true,
      constants: { run_bytes: runBytes(reducer), least_blocks: leastBlocks(reducer, 4) },
      definitions: definition + definitions,
    });
  });
}

/** Scans along `along` if it is an axis, and otherwise within the segments of those contiguous offsets. */
export function scanInto(
  job: Job,
  reduction: Reduction,
  along: number | View,
  isExclusive: boolean,
  output: View,
): void {
  const { reducer } = reduction;
  const initial = initialOf(job, reduction);
  const input = loadable(job, reduction.input);
  const { shape, args, arrays } = input;
  const module = moduleFor(input, reducer, 'scan.cu');
  const size = sizeOf(shape);
  const [axis, heads] =
    typeof along === 'number' ? [along, null] : [0, markHeads(job, along, size)];
  const length = shape[axis] as number;
  const config = { grid: Math.ceil(size / module.tile), block: module.tiling.threads };
  const tree = prefixTree(job, config.grid, runBytes(reducer));
  writeThrough(job, output, !conflicts(output, args, arrays), (to) => {
    const layout = module.layout.of(input, withLast(axis, shape), to);
    const own = [to, initial, isExclusive, size, length, reciprocalOf(length), heads, tree, layout];
    job.launch(module, 'scan', config, [...args, ...own], to);
  });
}

/** `offsets` are contiguous. With `allowsEmpty`, an empty segment gets the identity even if that is no result. */
export function reduceSegments(
  job: Job,
  reduction: Reduction,
  offsets: View,
  output: View,
  allowsEmpty = false,
): void {
  const { reducer, correction = 0 } = reduction;
  const initial = initialOf(job, reduction);
  const input = loadable(job, reduction.input);
  const { shape, args } = input;
  const module = moduleFor(input, reducer, 'segments.cu', offsetDefinition(offsets));
  const [size, segments] = [sizeOf(shape), offsets.size - 1];
  const heads = markHeads(job, offsets, size);
  const config = { grid: Math.ceil(size / module.tile), block: module.tiling.threads };
  const tree = prefixTree(job, config.grid, runBytes(reducer));
  writeContiguous(job, output, [...args, offsets], (results) => {
    const common = [results, initial, correction, offsets, segments];
    const layout = module.layout.of(input);
    job.launch(module, 'reduce_segments', config, [...args, ...common, size, heads, tree, layout]);
    const mustFail = reducer.needsElement && !initial && !allowsEmpty;
    job.launch(module, 'reduce_empty_segments', { grid: Math.ceil(segments / 256), block: 256 }, [
      ...common,
      mustFail,
    ]);
  });
}
