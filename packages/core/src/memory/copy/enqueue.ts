import {
  cuMemcpy2DAsync,
  cuMemcpyDtoDAsync,
  cuMemcpyDtoHAsync,
  cuMemcpyHtoDAsync,
  CUmemorytype,
} from '@cuda-ts/bindings/driver';
import type { Queue } from '../../context/queue.js';
import type { Region } from '../../views/region.js';
import type { Layout } from '../../views/layout.js';
import { Allocation } from '../allocation.js';
import { areKernelsLoaded, launchKernel } from './kernels.js';
import { type Placed, planKernel, type Runs, runsOf, suitsDriver } from './plan.js';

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
function bounce(queue: Queue, { to, from, runBytes }: Runs): void {
  const scratch = new Allocation(queue, Math.min(runBytes, mostToBounce));
  try {
    for (let done = 0; done < runBytes; done += mostToBounce) {
      const length = Math.min(runBytes - done, mostToBounce);
      cuMemcpyHtoDAsync(scratch.address, from + BigInt(done), length, queue.handle);
      cuMemcpyDtoHAsync(to + BigInt(done), scratch.address, length, queue.handle);
    }
  } finally {
    scratch.close();
  }
}

/** Queues a copy between layouts of one shape, which are not empty and do not overlap. */
export function enqueueCopy(queue: Queue, from: End, to: End, itemSize: number): void {
  const runs = runsOf(from, to, itemSize);
  const [rows] = runs.axes;
  queue.context.run(() => {
    if (takesKernel(from, to, runs)) return launchKernel(queue, planKernel(runs));
    if (from.isPinned && to.isPinned) return bounce(queue, runs);
    if (!rows) {
      const outward = to.isPinned ? cuMemcpyDtoHAsync : cuMemcpyDtoDAsync;
      const copy = from.isPinned ? cuMemcpyHtoDAsync : outward;
      return copy(runs.to, runs.from, runs.runBytes, queue.handle);
    }
    cuMemcpy2DAsync(
      {
        srcMemoryType: CUmemorytype.CU_MEMORYTYPE_UNIFIED,
        srcDevice: runs.from,
        srcPitch: rows.strides[1],
        dstMemoryType: CUmemorytype.CU_MEMORYTYPE_UNIFIED,
        dstDevice: runs.to,
        dstPitch: rows.strides[0],
        WidthInBytes: runs.runBytes,
        Height: rows.extent,
      },
      queue.handle,
    );
  });
}
