// Reduces along axes, with reduce.cu.
import { sizeOf } from '@cuda-ts/core/arguments';
import type { Argument, Expression, View } from '../engine/expression.js';
import { InputModule, inputModules, tilingFor } from '../engine/input-module.js';
import type { Job } from '../engine/job.js';
import { stridesIn } from '../engine/layout.js';
import { bitsFor, clamp } from '../engine/numbers.js';
import { loadable, writeContiguous } from '../engine/operands.js';
import { initialOf, leastBlocks, type Reducer, type Reduction } from './reducers.js';

const threadBits = 8;
const threads = 2 ** threadBits;
/** About what an H100 runs at once. They are fixed, so that all GPUs add in one order. */
const wantedBlocks = { rows: 512, columns: 384 };

/** A thread adds up at most this many steps one after another, which bounds its rounding error. */
const mostSteps = 64;
/** Up to this many steps take less time than a second launch. */
const stepsWorthSplitting = 8;

const modules = inputModules();

function moduleFor(input: Expression, reducer: Reducer): InputModule {
  return modules(input, [reducer], () => {
    const { definition, stateBytes } = reducer;
    const tiling = tilingFor(input, { bytes: 64, pack: 8, packs: 4 }, threads);
    const constants = {
      state_bytes: stateBytes,
      least_blocks: leastBlocks(reducer, 4),
      column_blocks: leastBlocks(reducer, 3),
    };
    return new InputModule(input, tiling, {
      files: ['reduce.cu'],
      constants,
      definitions: `#include "reducers.cuh"\n${definition}`,
    });
  });
}

/** A launch over `parts` parts of each result's elements. */
interface Plan {
  readonly kernel: string;
  readonly grid: number;
  readonly parts: number;
  readonly args: readonly Argument[];
}

/** How many of a result's `steps` one part takes, if one part of each would make `blocks` blocks. */
function stepsOfPart(steps: number, blocks: number, wanted: number): number {
  if (steps <= stepsWorthSplitting) return Math.max(steps, 1);
  const parts = Math.ceil(wanted / Math.max(blocks, 1));
  return Math.min(Math.ceil(steps / parts), mostSteps);
}

function planRows({ tiling: { pack, packs } }: InputModule, rows: number, length: number): Plan {
  const groupBits = Math.min(bitsFor(length / (pack * packs)), threadBits);
  const group = 1 << groupBits;
  const blocks = Math.ceil((rows * group) / threads);
  const steps = Math.ceil(length / (group * pack * packs));
  const each = stepsOfPart(steps, blocks, wantedBlocks.rows);
  const parts = Math.max(Math.ceil(steps / each), 1);
  const span = each * Math.min(group, 32) * pack * packs;
  return { kernel: 'reduce_rows', grid: blocks * parts, parts, args: [rows, span, groupBits] };
}

function planColumns(
  { tiling: { pack, packs } }: InputModule,
  matrices: number,
  length: number,
  width: number,
): Plan {
  const columns = Math.ceil(width / pack);
  // A whole warp across if the matrix is that wide, and more if it is too short to keep the rest busy.
  const downBits = Math.min(
    bitsFor(length / packs / 4),
    threadBits - Math.min(bitsFor(columns), 5),
  );
  const acrossBits = threadBits - downBits;
  const blocks = Math.ceil((matrices * columns) / 2 ** acrossBits);
  const steps = Math.ceil(length / (2 ** downBits * packs));
  const each = stepsOfPart(steps, blocks, wantedBlocks.columns);
  const parts = Math.max(Math.ceil(steps / each), 1);
  return {
    kernel: 'reduce_columns',
    grid: blocks * parts,
    parts,
    args: [matrices, width, each * packs, acrossBits],
  };
}

/** How many of the last kept axes vary faster in memory than any reduced one. They are the columns. */
function countColumnAxes(
  { arrays, shape }: Expression,
  kept: readonly number[],
  reduced: readonly number[],
): number {
  const largest = arrays.reduce((a, b) => (b.byteLength > a.byteLength ? b : a));
  const strides = stridesIn(shape, largest).map((stride) => Math.abs(stride) || Infinity);
  const nearest = Math.min(...reduced.map((axis) => strides[axis] as number));
  const isColumn = (axis: number): boolean =>
    shape[axis] === 1 || (strides[axis] as number) < nearest;
  return kept.length - 1 - kept.findLastIndex((axis) => !isColumn(axis));
}

/** `reduced` ascends, and undefined stands for all axes. `output` has an element for each result. */
export function reduceAxes(
  job: Job,
  reduction: Reduction,
  reduced: readonly number[] | undefined,
  output: View,
): void {
  const { reducer, correction = 0 } = reduction;
  const initial = initialOf(job, reduction);
  const input = loadable(job, reduction.input);
  const { shape } = input;
  const module = moduleFor(input, reducer);
  const sizeAlong = (axes: readonly number[]): number =>
    sizeOf(axes.map((axis) => shape[axis] as number));
  const count = output.size;
  const length = count === 0 ? 0 : reduced ? sizeAlong(reduced) : sizeOf(shape);

  let order: number[] | undefined;
  let width = 1;
  if (reduced && count > 0) {
    const kept = [...shape.keys()].filter((axis) => !reduced.includes(axis));
    const columns = kept.splice(kept.length - countColumnAxes(input, kept, reduced));
    order = [...kept, ...reduced, ...columns];
    width = sizeAlong(columns);
  }
  const { kernel, grid, parts, args } =
    width > 1 ? planColumns(module, count / width, length, width) : planRows(module, count, length);
  const partials = job.scratch(parts > 1 ? count * parts * reducer.stateBytes : 0);

  writeContiguous(job, output, input.args, (results) => {
    const common = [results, partials, initial, correction, length, parts];
    const layout = module.layout.of(input, order);
    const isPlain = width <= 1 && layout === module.layout.contiguous;
    const all = [...input.args, ...common, ...args, ...(isPlain ? [] : [layout])];
    job.launch(module, isPlain ? 'reduce_contiguous_rows' : kernel, { grid, block: threads }, all);
    if (parts === 1) return;
    const groupBits = clamp(bitsFor(parts / 4), 0, threadBits);
    const config = { grid: Math.ceil((count * 2 ** groupBits) / threads), block: threads };
    job.launch(module, 'reduce_partials', config, [...common, count, groupBits]);
  });
}
