import {
  type CUDA_MEMCPY3D,
  cuMemcpy2DAsync,
  cuMemcpy3DAsync,
  cuMemcpyDtoDAsync,
  cuMemcpyDtoHAsync,
  cuMemcpyHtoDAsync,
  CUmemorytype,
  cuMemsetD16Async,
  cuMemsetD2D16Async,
  cuMemsetD2D32Async,
  cuMemsetD2D8Async,
  cuMemsetD32Async,
  cuMemsetD8Async,
} from '@cuda-ts/bindings/driver';
import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import type { LoadedKernel } from '../../context/module.js';
import type { Queue } from '../../context/queue.js';
import type { Consumer, Resource } from '../../context/resource.js';
import { Allocation } from '../allocation.js';
import type { Runs } from './plan.js';

/** Which end of a copy is pinned memory. */
export type Way = 'in' | 'out' | 'within';

/** Where the operations of copies and fills go: to a queue, or into a graph. */
export interface Sink extends Consumer {
  checkUsable(): void;
  /** Whether {@link memset} is to be given these runs. */
  takesMemset(runs: Runs, memory: Allocation): boolean;
  // The context is current for these four, and runs have one axis at most.
  copy(runs: Runs, way: Way): void;
  copyBox(box: CUDA_MEMCPY3D.Init): void;
  memset(runs: Runs, width: 1 | 2 | 4, value: number): void;
  /** For a kernel of ours, which has one parameter. */
  launch(kernel: LoadedKernel, blocks: number, threads: number, parameter: Uint8Array): void;
  /** Device memory for the operations that `work` adds. */
  withScratch(byteLength: number, work: (address: bigint) => void): void;
}

export function boxOf({ to, from, runBytes, axes: [rows] }: Runs): CUDA_MEMCPY3D.Init {
  return {
    srcMemoryType: CUmemorytype.CU_MEMORYTYPE_UNIFIED,
    srcDevice: from,
    srcPitch: rows?.strides[1] ?? 0,
    dstMemoryType: CUmemorytype.CU_MEMORYTYPE_UNIFIED,
    dstDevice: to,
    dstPitch: rows?.strides[0] ?? 0,
    WidthInBytes: runBytes,
    Height: rows?.extent ?? 1,
  };
}

const flatCopies = { in: cuMemcpyHtoDAsync, out: cuMemcpyDtoHAsync, within: cuMemcpyDtoDAsync };
const flatMemsets = { 1: cuMemsetD8Async, 2: cuMemsetD16Async, 4: cuMemsetD32Async };
const rowMemsets = { 1: cuMemsetD2D8Async, 2: cuMemsetD2D16Async, 4: cuMemsetD2D32Async };

let launcher: Launcher | undefined;

export class QueueSink implements Sink {
  readonly context: Queue['context'];
  readonly #queue: Queue;

  constructor(queue: Queue) {
    this.context = queue.context;
    this.#queue = queue;
  }

  checkUsable(): void {
    this.#queue.checkUsable();
  }

  takesMemset(): boolean {
    return true;
  }

  use(resource: Resource, what: string): void {
    this.#queue.use(resource, what);
  }

  copy(runs: Runs, way: Way): void {
    if (runs.axes.length > 0) cuMemcpy2DAsync(boxOf(runs), this.#queue.handle);
    else flatCopies[way](runs.to, runs.from, runs.runBytes, this.#queue.handle);
  }

  copyBox(box: CUDA_MEMCPY3D.Init): void {
    cuMemcpy3DAsync(box, this.#queue.handle);
  }

  memset({ to, runBytes, axes: [rows] }: Runs, width: 1 | 2 | 4, value: number): void {
    const [count, { handle }] = [runBytes / width, this.#queue];
    if (rows) rowMemsets[width](to, rows.strides[0], value, count, rows.extent, handle);
    else flatMemsets[width](to, value, count, handle);
  }

  launch(kernel: LoadedKernel, blocks: number, threads: number, parameter: Uint8Array): void {
    const { handles, shape, parameters, launch } = (launcher ??= createLauncher());
    new Uint8Array(parameters.buffer, parameters.byteOffset).set(parameter);
    handles.set([this.context.handle, this.#queue.handle, kernel.function]);
    shape.set([blocks, 1, 1, threads, 1, 1, 0, 1]);
    launch();
  }

  withScratch(byteLength: number, work: (address: bigint) => void): void {
    const scratch = new Allocation(this.#queue, byteLength);
    try {
      work(scratch.address);
    } finally {
      scratch.close();
    }
  }
}
