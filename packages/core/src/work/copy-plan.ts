// Chooses how a copy between two layouts is made. It calls no driver.
import { isDense, type Layout, sizeOf } from '../views/layout.js';
import { type Axis, joined, pair, widestWord } from '../views/pairing.js';

/** A layout in memory that a GPU can reach. */
export interface Placed {
  /** The address of offset 0. */
  readonly base: bigint;
  readonly layout: Layout;
}

/** Runs of bytes that have no gaps on either side. */
export interface Runs {
  readonly to: bigint;
  readonly from: bigint;
  readonly runBytes: number;
  /** From run to run, the destination's stride first, with the fastest axis last. */
  readonly axes: readonly Axis[];
}

/** The work of one of our kernels. Its axes step over words, and the fastest comes first. */
export interface CopyKernelPlan extends Pick<Runs, 'to' | 'from' | 'axes'> {
  readonly kernel: 'copy' | 'transpose';
  readonly word: number;
}

const mostPitch = 2 ** 31 - 1;
/** The driver's 2-D operations pay for each row, so many short rows go to a kernel. */
const [longRowBytes, fewRows] = [512, 4096];
/** Along a shorter axis, most threads of a tile would have nothing to do. */
const shortestTiled = 16;

function startOf({ base, layout }: Placed): bigint {
  return base + BigInt(layout.byteOffset);
}

/** The layouts must have the same shape, and not be empty. */
export function runsOf(from: Placed, to: Placed, itemSize: number): Runs {
  if (isDense(to.layout, itemSize) && isDense(from.layout, itemSize)) {
    const runBytes = sizeOf(to.layout.shape) * itemSize;
    return { to: startOf(to), from: startOf(from), runBytes, axes: [] };
  }
  const { axes: outer, offsets } = pair(to.layout, from.layout);
  const axes = joined([...outer, { extent: itemSize, strides: [1, 1] }]);
  const hasRun = axes.at(-1)?.strides.every((stride) => stride === 1);
  return {
    to: to.base + BigInt(offsets[0]),
    from: from.base + BigInt(offsets[1]),
    runBytes: hasRun ? (axes.pop() as Axis).extent : 1,
    axes,
  };
}

/** Whether one of the driver's flat or 2-D operations does it, and does it well. */
export function suitsDriver({ axes, runBytes }: Runs): boolean {
  const [rows] = axes;
  if (!rows || axes.length > 1) return !rows;
  const fits = rows.strides.every((pitch) => pitch >= runBytes && pitch <= mostPitch);
  return fits && (runBytes >= longRowBytes || rows.extent <= fewRows);
}

/** The widest word to which everything in the runs is aligned. */
export function wordOf({ to, from, runBytes, axes }: Runs): number {
  const starts = [to, from].map((address) => Number(address % 16n));
  return widestWord([runBytes, ...starts, ...axes.flatMap(({ strides }) => strides)]);
}

export function planCopyKernel(runs: Runs): CopyKernelPlan {
  const { to, from, runBytes } = runs;
  const word = wordOf(runs);
  const axes = runs.axes.toReversed();
  if (runBytes > word || axes.length === 0) {
    axes.unshift({ extent: runBytes / word, strides: [word, word] });
  }
  const reach = ({ strides }: Axis): number => Math.abs(strides[1]);
  const [written] = axes as [Axis];
  const [read] = axes
    .filter((axis) => axis.extent >= shortestTiled && reach(axis) > 0)
    .sort((a, b) => reach(a) - reach(b));
  if (!read || written.extent < shortestTiled || reach(read) >= reach(written)) {
    return { kernel: 'copy', word, to, from, axes };
  }
  const others = axes.filter((axis) => axis !== written && axis !== read);
  if (others.length === 0) others.push({ extent: 1, strides: [0, 0] });
  return { kernel: 'transpose', word, to, from, axes: [written, read, ...others] };
}
