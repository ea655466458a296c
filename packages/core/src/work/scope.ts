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
import { writingAll } from '../allocation/access.js';
import { Allocation } from '../allocation/allocation.js';
import { capturedAllocator } from '../allocation/captured.js';
import { debugAllocator } from '../allocation/debug-allocator.js';
import { defaultAllocator } from '../allocation/default-allocator.js';
import type { RefCount } from '../common/ref-count.js';
import type { Context } from '../context/context.js';
import { type DriverStream, spareStream, type Usable } from '../context/driver-stream.js';
import { KernelLauncher } from '../context/launcher.js';
import type { LoadedKernel } from '../context/module.js';
import { endWork } from '../context/ordering.js';
import type { Resource } from '../context/resource.js';
import { WorkLabel } from '../context/work-log.js';
import type { Region } from '../views/region.js';
import type { Runs } from './copy-plan.js';

export const [copyLabel, fillLabel] = [new WorkLabel('copy'), new WorkLabel('fill')];

/**
 * The seam under `WorkTarget`. All work tells its scope what it reads, writes and otherwise uses,
 * whether it is a launch, a copy, a fill or a library's `enqueue`. A stream's scope then orders the
 * work and notes the use, and a graph node's keeps those things for every run.
 */
export abstract class Scope {
  /** What the work of the present {@link run} has for itself alone. */
  readonly temporaries: RefCount[] = [];

  /** `stream` is null for a graph's node. */
  constructor(
    readonly context: Context,
    readonly stream: DriverStream | null,
  ) {}

  /** Checks that the work can use it, and keeps it for that work. `what` is its name in errors. */
  abstract use(resource: Usable, what: string): void;

  /** For CUDA memory that the work reads. */
  read(region: Region, what: string): void {
    this.use(region.access(false), what);
  }

  /** The same, for memory that the work writes. The caller has checked that it is writable. */
  write(region: Region, what: string): void {
    this.use(region.access(true), what);
  }

  /** For memory whose address goes to someone who may do all that the view allows. */
  lend(region: Region, what: string): void {
    if (region.readonly) this.read(region, what);
    else this.write(region, what);
    region.device?.expose();
  }

  /** Device memory for the work of the present {@link run} alone. */
  scratch(byteLength: number): bigint {
    const stream = this.stream ?? spareStream(this.context);
    const allocator = stream.isCaptured() ? capturedAllocator : debugAllocator(defaultAllocator);
    const memory = this.own(new Allocation(stream, byteLength, allocator));
    // All the graphs of one definition have this same memory, and must take turns.
    if (!this.stream) this.use(writingAll(memory), 'scratch');
    return memory.address;
  }

  /** Uses something that was made for this work alone, and closes it when {@link run} ends. */
  own<T extends Resource>(resource: T): T {
    this.temporaries.push(resource);
    this.use(resource, 'scratch');
    return resource;
  }

  /**
   * Runs `work` with the context current. No user code may change what it has checked. `label` names
   * it among the suspects of a fault. Other streams may wait for no more than the end of this run, so
   * it must queue all the work for the reads and writes that have been declared.
   */
  run<T>(work: () => T, label?: WorkLabel): T {
    this.stream?.checkUsable();
    if (label) this.stream?.log.note(label);
    const outer = this.temporaries.length;
    try {
      const result = this.context.run(work);
      if (this.stream?.followers) endWork(this.stream);
      return result;
    } finally {
      while (this.temporaries.length > outer) this.temporaries.pop()?.close();
    }
  }
}

/** Which end of a copy is pinned memory. */
type CopyKind = 'HtoD' | 'DtoH' | 'DtoD';

/** The driver's operations that copies and fills are made of. Runs have one axis at most. */
export interface CopyScope extends Scope {
  memcpy(runs: Runs, kind: CopyKind): void;
  memcpy3D(copy: CUDA_MEMCPY3D.Init): void;
  canMemset(runs: Runs, memory: Allocation): boolean;
  memset(runs: Runs, width: 1 | 2 | 4, value: number): void;
  /** For a kernel of ours, which has one parameter. */
  launch(kernel: LoadedKernel, blocks: number, threads: number, parameter: Uint8Array): void;
}

export function memcpy2DOf({ to, from, runBytes, axes: [rows] }: Runs): CUDA_MEMCPY3D.Init {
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

const flatCopies = { HtoD: cuMemcpyHtoDAsync, DtoH: cuMemcpyDtoHAsync, DtoD: cuMemcpyDtoDAsync };
const flatMemsets = { 1: cuMemsetD8Async, 2: cuMemsetD16Async, 4: cuMemsetD32Async };
const rowMemsets = { 1: cuMemsetD2D8Async, 2: cuMemsetD2D16Async, 4: cuMemsetD2D32Async };

/** Our kernels have their own: a user's launch may finish a transfer while it fills the other. */
let launcher: KernelLauncher | undefined;

/** The scope of work that is queued on a stream. */
export class StreamScope extends Scope implements CopyScope {
  declare readonly stream: DriverStream;

  constructor(stream: DriverStream) {
    super(stream.context, stream);
  }

  use(resource: Usable, what: string): void {
    resource.checkFor(this.context, what);
    resource.prepareFor(this.stream);
  }

  override read(region: Region, what: string): void {
    this.use(region.device as Allocation, what);
    region.order(this.stream, false);
  }

  override write(region: Region, what: string): void {
    this.use(region.device as Allocation, what);
    region.order(this.stream, true);
  }

  memcpy(runs: Runs, kind: CopyKind): void {
    if (runs.axes.length > 0) cuMemcpy2DAsync(memcpy2DOf(runs), this.stream.handle);
    else flatCopies[kind](runs.to, runs.from, runs.runBytes, this.stream.handle);
  }

  memcpy3D(copy: CUDA_MEMCPY3D.Init): void {
    cuMemcpy3DAsync(copy, this.stream.handle);
  }

  canMemset(): boolean {
    return true;
  }

  memset({ to, runBytes, axes: [rows] }: Runs, width: 1 | 2 | 4, value: number): void {
    const [count, { handle }] = [runBytes / width, this.stream];
    if (rows) rowMemsets[width](to, rows.strides[0], value, count, rows.extent, handle);
    else flatMemsets[width](to, value, count, handle);
  }

  launch(kernel: LoadedKernel, blocks: number, threads: number, parameter: Uint8Array): void {
    const { parameters } = (launcher ??= new KernelLauncher());
    new Uint8Array(parameters.buffer, parameters.byteOffset).set(parameter);
    launcher.setHeader({
      context: this.context,
      function: kernel.function,
      block: [threads, 1, 1],
      sharedMemory: 0,
      offsets: [0],
      packedLength: 0,
    });
    launcher.launch(this.stream, blocks, 1, 1);
  }
}
