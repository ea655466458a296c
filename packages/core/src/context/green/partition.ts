import {
  type CUcontext,
  cuCtxFromGreenCtx,
  cuDeviceGetDevResource,
  type CUdevResource,
  CUdevResourceType,
  type CUgreenCtx,
  cuGreenCtxGetDevResource,
} from '@cuda-ts/bindings/driver';
import { type Context, contextOf } from '../context.js';
import type { Partition } from '../driver-stream.js';
import type { Gpu } from '../gpu.js';
import { Resource } from '../resource.js';

const ours = new Map<CUgreenCtx, GreenPartition>();

/**
 * A `CUgreenCtx`, which its streams and graphs retain. It is never made current: its streams count
 * as the primary context's, and so share that one's memory, events and code.
 */
export class GreenPartition extends Resource implements Partition {
  readonly handle: CUcontext;
  readonly multiprocessorCount: number;

  /** Ours if we made it, and otherwise one that is never destroyed. */
  static of(context: Context, green: CUgreenCtx): GreenPartition {
    return ours.get(green) ?? new GreenPartition(context, green);
  }

  /** With `destroy` it is ours. The context must be current. */
  constructor(
    context: Context,
    readonly green: CUgreenCtx,
    destroy?: () => void,
  ) {
    super(context, destroy);
    const { sm } = cuGreenCtxGetDevResource(green, CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM);
    this.handle = cuCtxFromGreenCtx(green);
    this.multiprocessorCount = sm?.smCount ?? 0;
    if (destroy) ours.set(green, this);
  }

  /** Someone else made it. */
  get isForeign(): boolean {
    return ours.get(this.green) !== this;
  }

  protected override destroy(): void {
    ours.delete(this.green);
    super.destroy();
  }
}

/** The multiprocessors or work queues of a green context, or without one of the whole device. */
export function devResourceOf(
  gpu: Gpu,
  partition: Partition | undefined,
  type: CUdevResourceType,
): CUdevResource {
  return partition
    ? contextOf(gpu.device).run(() => cuGreenCtxGetDevResource(partition.green, type))
    : cuDeviceGetDevResource(gpu.ordinal, type);
}
