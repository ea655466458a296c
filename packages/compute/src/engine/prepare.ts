// `prepare` runs its function without queuing anything, to learn which modules that needs.
import { type DType, Stream, StridedMemoryView, type WorkTarget } from '@cuda-ts/core';
import { checkTarget, untilAborted } from '@cuda-ts/core/arguments';
import { elementOf } from './element.js';
import type { View } from './expression.js';
import { Job } from './job.js';
import type { Module } from './module.js';

export class DryRun extends Job {
  readonly modules = new Set<Module>();

  /** A view with the shape and dtype, over one element of host memory. */
  override result(shape: readonly number[], dtype: DType): View {
    const element = new ArrayBuffer(elementOf(dtype).size);
    return StridedMemoryView.from(element, { dtype, shape: [] }).broadcastTo(shape);
  }

  override temporary(shape: readonly number[], dtype: DType): View {
    return this.result(shape, dtype);
  }

  override copy(): void {}

  override fill(): void {}

  override launch(module: Module): void {
    this.modules.add(module);
  }
}

/** Returns the `prepare` of a function. */
export function preparing<Arguments extends unknown[]>(
  queue: (target: WorkTarget, ...args: Arguments) => unknown,
): (target: WorkTarget, ...args: Arguments) => Promise<void> {
  return async (target, ...args) => {
    const job = new DryRun(checkTarget('prepare', target));
    queue(job as unknown as WorkTarget, ...args);
    const work = Array.from(job.modules, (module) => module.prepare(target.device));
    // Any function may have to copy a view with gaps.
    work.push((target instanceof Stream ? target : target.device.defaultStream).loadCopyKernels());
    // A compile is shared, so an abort ends only the wait for it.
    await untilAborted(Promise.all(work), job.signal);
  };
}
