import type { Launcher } from '@cuda-ts/bindings/support';
import { checkInteger } from '../common/checks.js';
import type { Context } from '../context/context.js';
import type { Triple } from '../context/gpu.js';
import type { Image } from '../context/module.js';
import type { Queue } from '../context/queue.js';
import { readExtent } from './config.js';
import type { EntryPoint } from './entry-point.js';
import type { Plan } from './plan.js';

/** A kernel, as far as its set-up is concerned. */
interface Launchable {
  readonly plan: Plan;
  readonly image: Image;
  in(context: Context): EntryPoint;
}

let count = 0;

/** All of a launch but its grid and arguments, checked. A kernel's next one usually has the same. */
export class Setup {
  readonly id = ++count;
  readonly plan: Plan;
  readonly image: Image;
  /** The device's limit along x. */
  readonly mostBlocks: number;
  readonly #queue: Queue;
  readonly #launchable: Launchable;
  readonly #block: Triple;
  /** The block as one number, or NaN, which equals nothing, if it has more than one axis. */
  readonly #flatBlock: number;
  readonly #sharedMemory: number;

  constructor(launchable: Launchable, queue: Queue, block: unknown, sharedMemory: unknown) {
    const { maxGridDim, maxBlockDim } = queue.context.gpu.properties;
    const [x, y, z] = (this.#block = readExtent('block', block, 1, maxBlockDim));
    this.plan = launchable.plan;
    this.image = launchable.image;
    this.mostBlocks = maxGridDim[0];
    this.#queue = queue;
    this.#launchable = launchable;
    this.#flatBlock = y * z === 1 ? x : Number.NaN;
    this.#sharedMemory = checkInteger('sharedMemory', sharedMemory);
  }

  matches(queue: Queue, block: unknown, sharedMemory: unknown): boolean {
    if (queue !== this.#queue || sharedMemory !== this.#sharedMemory) return false;
    if (typeof block === 'number') return block === this.#flatBlock;
    const own = this.#block;
    return (
      Array.isArray(block) &&
      block[0] === own[0] &&
      block[1] === own[1] &&
      (block.length === 3 ? block[2] === own[2] : block.length === 2 && own[2] === 1)
    );
  }

  /** Loads the kernel if need be, and fills the buffer's header. */
  install({ handles, shape, offsets }: Launcher): void {
    const { context, handle } = this.#queue;
    const entryPoint = this.#launchable.in(context);
    const [x, y, z] = this.#block;
    entryPoint.allowBlock(x * y * z, this.#sharedMemory);

    handles[0] = context.handle;
    handles[1] = handle;
    handles[2] = entryPoint.function;
    shape[3] = x;
    shape[4] = y;
    shape[5] = z;
    shape[6] = this.#sharedMemory;
    shape[7] = this.plan.slots.length;
    offsets.set(this.plan.offsets);
  }
}
