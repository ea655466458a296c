import type { Queue } from '../../context/queue.js';
import type { Region } from '../../views/region.js';
import type { Layout } from '../../views/layout.js';
import { areKernelsLoaded, launchKernel } from './kernels.js';
import { type Placed, planKernel, type Runs, runsOf, suitsDriver } from './plan.js';
import type { Sink } from './sink.js';

/** One end of a copy. */
export interface End extends Placed {
  readonly isPinned: boolean;
}

export function endOf(region: Region, layout: Layout = region): End {
  const base = region.address - BigInt(region.byteOffset);
  return { base, layout, isPinned: region.device?.kind === 'pinned' };
}

/** The driver copies between pinned memory with the CPU, and blocks until the stream has drained. */
function takesKernel(from: End, to: End, runs: Runs): boolean {
  return from.isPinned && to.isPinned ? runs.axes.length > 0 : !suitsDriver(runs);
}

/** Whether `enqueueCopy` would block, to load the kernels. */
export function needsLoading({ context }: Queue, from: End, to: End, itemSize: number): boolean {
  return !areKernelsLoaded(context) && takesKernel(from, to, runsOf(from, to, itemSize));
}

const mostToBounce = 32 * 2 ** 20;

/** One run from pinned memory to pinned memory, by way of the device's. */
function bounce(sink: Sink, { to, from, runBytes: total }: Runs): void {
  sink.withScratch(Math.min(total, mostToBounce), (scratch) => {
    for (let done = 0; done < total; done += mostToBounce) {
      const runBytes = Math.min(total - done, mostToBounce);
      sink.copy({ to: scratch, from: from + BigInt(done), runBytes, axes: [] }, 'in');
      sink.copy({ to: to + BigInt(done), from: scratch, runBytes, axes: [] }, 'out');
    }
  });
}

/** Queues a copy between layouts of one shape, which are not empty and do not overlap. */
export function enqueueCopy(sink: Sink, from: End, to: End, itemSize: number): void {
  const runs = runsOf(from, to, itemSize);
  sink.context.run(() => {
    if (takesKernel(from, to, runs)) launchKernel(sink, planKernel(runs));
    else if (from.isPinned && to.isPinned) bounce(sink, runs);
    else sink.copy(runs, from.isPinned ? 'in' : to.isPinned ? 'out' : 'within');
  });
}
