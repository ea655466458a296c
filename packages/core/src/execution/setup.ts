import type { Launcher } from '@cuda-ts/bindings/support';
import { checkInteger } from '../common/checks.js';
import type { Context } from '../context/context.js';
import type { Triple } from '../context/gpu.js';
import type { Image } from '../context/module.js';
import { readExtent } from './config.js';
import type { EntryPoint } from './entry-point.js';
import type { Plan, Slot } from './plan.js';

/** A kernel, as far as its set-up is concerned. */
interface Launchable {
  readonly image: Image;
  planIn(context: Context): Plan;
  in(context: Context): EntryPoint;
}

let count = 0;

/** All of a launch but its stream, grid and arguments, checked. A kernel's next one usually has the same. */
export class Setup {
  // They are only declared, so that V8 knows each one's type and checks it no more.
  declare readonly id: number;
  /** The device's limit along x. */
  declare readonly mostBlocks: number;
  /** The block as one number, or 0 if it has more than one axis. */
  declare readonly flatBlock: number;
  declare readonly sharedMemory: number;
  /** The count of its arguments, or -1 if reading one can run user code. */
  declare readonly plainCount: number;
  declare readonly context: Context;
  declare readonly image: Image;
  declare readonly slots: readonly Slot[];
  declare readonly plan: Plan;
  readonly #launchable: Launchable;
  readonly #block: Triple;
  /** Set once the kernel is loaded, and allows the block. */
  #function: bigint | undefined;

  constructor(launchable: Launchable, context: Context, block: unknown, sharedMemory: unknown) {
    const { maxGridDim, maxBlockDim } = context.gpu.properties;
    const [x, y, z] = (this.#block = readExtent('block', block, 1, maxBlockDim));
    this.#launchable = launchable;
    this.id = ++count;
    this.mostBlocks = maxGridDim[0] | 0;
    this.flatBlock = y * z === 1 ? x | 0 : 0;
    this.sharedMemory = checkInteger('sharedMemory', sharedMemory);
    const plan = launchable.planIn(context);
    this.plainCount = plan.takesObjects ? -1 : plan.slots.length;
    this.context = context;
    this.image = launchable.image;
    this.slots = plan.slots;
    this.plan = plan;
  }

  matches(context: Context, block: unknown, sharedMemory: unknown): boolean {
    if (context !== this.context || sharedMemory !== this.sharedMemory) return false;
    if (typeof block === 'number') return block > 0 && block === this.flatBlock;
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
    const block = this.#block;
    const { slots, packedLength } = this.plan;
    handles[2] = this.#function ??= this.#load();
    handles[0] = this.context.handle;
    shape[3] = block[0];
    shape[4] = block[1];
    shape[5] = block[2];
    shape[6] = this.sharedMemory;
    shape[7] = slots.length;
    shape[9] = packedLength;
    if (packedLength > 0) return;
    for (let i = 0; i < slots.length; i++) offsets[i] = (slots[i] as Slot).offset;
  }

  #load(): bigint {
    const entryPoint = this.#launchable.in(this.context);
    const [x, y, z] = this.#block;
    entryPoint.allowBlock(x * y * z, this.sharedMemory);
    return entryPoint.function;
  }
}
