// Moves elements by index, with gather.cu.
import { sizeOf } from '@cuda-ts/core/arguments';
import { bytesType, elementOf } from '../engine/element.js';
import type { View } from '../engine/expression.js';
import type { Job } from '../engine/job.js';
import { axesOf, Layout, mostAxesFor, stridesIn } from '../engine/layout.js';
import { Module } from '../engine/module.js';
import { aligned, conflicts, contiguous, writeThrough } from '../engine/operands.js';
import { remembering } from '../engine/remember.js';

const threads = 256;

interface Mover {
  readonly module: Module;
  readonly layout: Layout;
  /** The elements that a block gathers. */
  readonly tile: number;
}

const movers = remembering<Mover>();

function moverFor(indexed: View, indices: View, shape: readonly number[]): Mover {
  const { size, alignment } = elementOf(indexed.dtype);
  const definitions = `using Item = ${bytesType(size, alignment)};\nusing Subscript = ${elementOf(indices.dtype).cpp};\n`;
  return movers([definitions, mostAxesFor(shape)], () => {
    const layout = new Layout(3, mostAxesFor(shape));
    const items = size <= 16 ? 4 : 1;
    const constants = { ...layout.constants, threads, items };
    return {
      module: new Module({ files: ['gather.cu'], constants, definitions }),
      layout,
      tile: threads * items,
    };
  });
}

/** The strides of the indexed array and of the indices, along the axes of the values that move. */
type Pairing = (indexed: View, indices: View) => [indexed: number[], indices: number[]];

/** The indices' axes take the place of `axis`. */
function inPlaceOf(axis: number): Pairing {
  return ({ byteStrides }, { byteStrides: ofIndices }) => [
    byteStrides.toSpliced(axis, 1, ...ofIndices.map(() => 0)),
    byteStrides.map(() => 0).toSpliced(axis, 1, ...ofIndices),
  ];
}

export function gatheredShape(
  indexed: readonly number[],
  indices: readonly number[],
  axis: number,
): number[] {
  return indexed.toSpliced(axis, 1, ...indices);
}

function gatherPaired(
  job: Job,
  x: View,
  given: View,
  axis: number,
  output: View,
  pair: Pairing,
): void {
  const [source, indices] = [aligned(job, x), aligned(job, given)];
  const { shape, size } = output;
  const { module, layout, tile } = moverFor(source, indices, shape);
  writeThrough(job, output, !conflicts(output, [source, indices]), (to) => {
    const walk = layout.strided(axesOf(shape, [...pair(source, indices), to.byteStrides]));
    const args = [
      source,
      indices,
      to,
      size,
      source.shape[axis] as number,
      source.byteStrides[axis] as number,
      walk,
    ];
    job.launch(module, 'gather', { grid: Math.ceil(size / tile), block: threads }, args, to);
  });
}

export function gatherInto(job: Job, x: View, indices: View, axis: number, output: View): void {
  gatherPaired(job, x, indices, axis, output, inPlaceOf(axis));
}

/** The indices have the output's shape. */
export function gatherAlongInto(
  job: Job,
  x: View,
  indices: View,
  axis: number,
  output: View,
): void {
  gatherPaired(job, x, indices, axis, output, (source, { byteStrides }) => [
    source.byteStrides.with(axis, 0),
    [...byteStrides],
  ]);
}

export function scatterInto(
  job: Job,
  given: View,
  givenIndices: View,
  axis: number,
  into: View,
): void {
  const [values, indices] = [aligned(job, given), contiguous(job, givenIndices)];
  const shape = gatheredShape(into.shape, indices.shape, axis);
  const { module, layout } = moverFor(into, indices, shape);
  const [size, extent] = [sizeOf(shape), into.shape[axis] as number];
  const cellCount = Math.min(2 * indices.size, extent);
  const cells = job.zeroedScratch(8 * cellCount);
  const blocksFor = (count: number): { grid: number; block: number } => ({
    grid: Math.ceil(count / threads),
    block: threads,
  });
  job.launch(module, 'note_last_uses', blocksFor(indices.size), [
    indices,
    indices.size,
    extent,
    cells,
    cellCount,
  ]);

  writeThrough(job, into, !conflicts(into, [values, indices]), (to) => {
    if (to !== into) job.copy(into, to);
    const walk = layout.strided(
      axesOf(shape, [...inPlaceOf(axis)(to, indices), stridesIn(shape, values)]),
    );
    const args = [
      to,
      indices,
      values,
      size,
      extent,
      to.byteStrides[axis] as number,
      cells,
      cellCount,
      walk,
    ];
    job.launch(module, 'scatter', blocksFor(size), args, to);
  });
}
