import {
  type CUcontext,
  cuCtxFromGreenCtx,
  CUdevResourceType,
  type CUgreenCtx,
  cuGreenCtxDestroy,
  cuGreenCtxGetDevResource,
} from '@cuda-ts/bindings/driver';
import { withCode } from '../common/errors.js';
import type { Context } from './context.js';
import { areQuiet, type Partition, type Queue } from './queue.js';
import { quietly, releaseWhenIdle } from './release.js';

const byHandle = new Map<CUgreenCtx, Green>();

/**
 * A green context. It is never made current: its streams are queues of the primary context, and so
 * share that one's memory, events and code.
 */
export class Green implements Partition {
  readonly handle: CUcontext;
  readonly multiprocessorCount: number;
  /** Nothing holds it any more, and its handles may be gone. */
  released = false;
  #holders = 0;
  /** Other queues than its own that have had work for it, by way of a graph. */
  readonly #users = new Set<Queue>();
  readonly #onDestroyed: (() => void) | undefined;

  /** Ours if we made it, and otherwise one that is never destroyed. */
  static behind(context: Context, green: CUgreenCtx): Green {
    return byHandle.get(green) ?? new Green(context, green);
  }

  /** With `onDestroyed` it is ours to destroy, after its last holder. Needs the context. */
  constructor(
    readonly context: Context,
    readonly green: CUgreenCtx,
    onDestroyed?: () => void,
  ) {
    const { sm } = cuGreenCtxGetDevResource(green, CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM);
    this.handle = cuCtxFromGreenCtx(green);
    this.multiprocessorCount = sm?.smCount ?? 0;
    this.#onDestroyed = onDestroyed;
    if (onDestroyed) byHandle.set(green, this);
  }

  checkFor(context: Context, what: string): void {
    if (context === this.context) return;
    const message = `${what} is on device ${this.context.gpu.ordinal}, not on device ${context.gpu.ordinal}`;
    throw withCode('ERR_WRONG_DEVICE', new TypeError(message));
  }

  prepareFor(queue: Queue): void {
    if (this.#users.has(queue)) return;
    for (const user of this.#users) if (user.retired) this.#users.delete(user);
    this.#users.add(queue);
  }

  retain(): () => void {
    this.#holders++;
    return () => {
      if (--this.#holders === 0) this.#release();
    };
  }

  #release(): void {
    const { context, green } = this;
    this.released = true;
    if (!this.#onDestroyed) return;
    byHandle.delete(green);
    releaseWhenIdle(
      context,
      () => areQuiet(this.#users),
      () => {
        quietly(context, () => cuGreenCtxDestroy(green));
        this.#onDestroyed?.();
      },
    );
  }
}
