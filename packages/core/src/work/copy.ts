import type { Context } from '../context/context.js';
import { denseLayout, type Layout, spanOf } from '../views/layout.js';
import type { Region } from '../views/region.js';
import { areCopyKernelsLoaded, launchCopyKernel } from './copy-kernels.js';
import { type Placed, planCopyKernel, type Runs, runsOf, suitsDriver } from './copy-plan.js';
import { matchEnds, operandOf } from './operand.js';
import type { CopyScope } from './scope.js';

/** One end of a copy. */
export interface CopyEnd extends Placed {
  readonly isPinned: boolean;
}

export function endOf(region: Region, layout: Layout = region): CopyEnd {
  const base = region.address - BigInt(region.byteOffset);
  return { base, layout, isPinned: region.device?.kind === 'pinned' };
}

/** Elements with no gaps, as in scratch or staging memory. */
export function packedEnd(
  base: bigint,
  shape: readonly number[],
  itemSize: number,
  isPinned = false,
): CopyEnd {
  return { base, layout: denseLayout(shape, itemSize), isPinned };
}

/** The driver copies between pinned memory with the CPU, and blocks until the stream is idle. */
function takesKernel(from: CopyEnd, to: CopyEnd, runs: Runs): boolean {
  return from.isPinned && to.isPinned ? runs.axes.length > 0 : !suitsDriver(runs);
}

/** Whether {@link copyLayout} would block, to load the copy kernels. */
export function needsLoading(context: Context, from: CopyEnd, to: CopyEnd, size: number): boolean {
  return !areCopyKernelsLoaded(context) && takesKernel(from, to, runsOf(from, to, size));
}

const mostToBounce = 32 * 2 ** 20;

/** One run from pinned memory to pinned memory, by way of the device's. */
function bounce(scope: CopyScope, { to, from, runBytes: total }: Runs): void {
  const scratch = scope.scratch(Math.min(total, mostToBounce));
  for (let done = 0; done < total; done += mostToBounce) {
    const runBytes = Math.min(total - done, mostToBounce);
    scope.memcpy({ to: scratch, from: from + BigInt(done), runBytes, axes: [] }, 'HtoD');
    scope.memcpy({ to: to + BigInt(done), from: scratch, runBytes, axes: [] }, 'DtoH');
  }
}

/** Between layouts of one shape, which are not empty and do not overlap. Call it in `scope.run`. */
export function copyLayout(scope: CopyScope, from: CopyEnd, to: CopyEnd, itemSize: number): void {
  const runs = runsOf(from, to, itemSize);
  if (takesKernel(from, to, runs)) launchCopyKernel(scope, planCopyKernel(runs));
  else if (from.isPinned && to.isPinned) bounce(scope, runs);
  else scope.memcpy(runs, from.isPinned ? 'HtoD' : to.isPinned ? 'DtoH' : 'DtoD');
}

/** By address, since the same memory can be imported twice. */
export function spansMeet(a: Region, b: Region): boolean {
  // A buffer that has moved as it grew has its bytes at two addresses.
  if (a.device && b.device && a.device.mirrors(b.device)) return true;
  const bounds = (region: Region): [bigint, bigint] => {
    const [{ base }, { start, end }] = [endOf(region), spanOf(region, region.itemSize)];
    return [base + BigInt(start), base + BigInt(end)];
  };
  const [[aStart, aEnd], [bStart, bEnd]] = [bounds(a), bounds(b)];
  return aStart < bEnd && bStart < aEnd;
}

/** A copy between CUDA memory in any layouts, which may overlap. */
export function copyMemory(scope: CopyScope, source: unknown, destination: unknown): void {
  const [from, to] = matchEnds(operandOf('source', source), operandOf('destination', destination));
  const { shape, itemSize, byteLength } = to;
  scope.run(() => {
    scope.read(from, 'source');
    scope.write(to, 'destination');
    const isInPlace = from.address === to.address;
    if (byteLength === 0) return;
    if (!spansMeet(from, to)) return copyLayout(scope, endOf(from), endOf(to), itemSize);
    if (isInPlace && from.byteStrides.join() === to.byteStrides.join()) return;
    const between = packedEnd(scope.scratch(byteLength), shape, itemSize);
    copyLayout(scope, endOf(from), between, itemSize);
    copyLayout(scope, between, endOf(to), itemSize);
  });
}
