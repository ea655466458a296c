import {
  CUfunction_attribute as Attribute,
  type CUfunction,
  cuFuncGetAttribute,
  cuFuncSetAttribute,
  type CUkernel,
} from '@cuda-ts/bindings/driver';
import { outOfRange } from '../common/errors.js';
import { runSync } from '../common/steps.js';
import { type Parameter, unknownParameter } from '../compiler/parameter.js';
import type { Context } from '../context/context.js';
import type { Triple } from '../context/gpu.js';
import type { Image } from '../context/module.js';
import { type ParameterPlace, placesOf } from './kernel-attributes.js';
import type { Plan } from './plan.js';

/** A kernel in one context. Making it loads the code, unless that has been done. */
export class EntryPoint {
  readonly function: CUfunction;
  readonly kernel: CUkernel;
  readonly mostThreads: number;
  /** Kept here for its `Launchable`. */
  packedPlan: Plan | undefined;
  /** The dynamic shared memory that it is known to be allowed. */
  #sharedMemoryLimit = 0;
  #requiredCluster: Triple | null | undefined;

  constructor(
    readonly context: Context,
    image: Image,
    symbol: string,
  ) {
    const module = runSync(image.load(context, [symbol]));
    const loaded = runSync(module.find(symbol));
    this.kernel = loaded.kernel;
    this.function = loaded.function;
    this.mostThreads = this.#read(Attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  }

  readPlaces(): readonly ParameterPlace[] {
    return this.context.run(() => placesOf(this.kernel));
  }

  /** The sizes of its parameters, from the driver. */
  readParameters(): Parameter[] {
    return this.readPlaces().map(({ size }) => unknownParameter(size));
  }

  /** The cluster that it was compiled for, with `__cluster_dims__`. */
  get requiredCluster(): Triple | undefined {
    if (this.#requiredCluster === undefined) {
      const read = (axis: 'WIDTH' | 'HEIGHT' | 'DEPTH'): number =>
        this.#read(Attribute[`CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_${axis}`]);
      const width = read('WIDTH');
      this.#requiredCluster = width > 0 ? [width, read('HEIGHT'), read('DEPTH')] : null;
    }
    return this.#requiredCluster ?? undefined;
  }

  /** Whether it was compiled with `__cluster_dims__`, perhaps with no sizes. */
  get needsCluster(): boolean {
    return this.#read(Attribute.CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET) !== 0;
  }

  /** Lets it have clusters of more blocks than the 8 that every device takes. */
  allowLargeClusters(): void {
    const allowed = Attribute.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
    this.context.run(() => cuFuncSetAttribute(this.function, allowed, 1));
  }

  /** Throws unless it can run with blocks of this size. */
  allowBlock(threads: number, sharedMemory: number): void {
    if (threads > this.mostThreads) {
      const limit = `at most ${this.mostThreads} for this kernel on this device`;
      throw outOfRange('The number of threads in a block', limit, threads);
    }
    this.allowSharedMemory(sharedMemory);
  }

  /** Raises its limit to `bytes`. Another Kernel object may have raised it further already. */
  allowSharedMemory(bytes: number): void {
    if (bytes <= this.#sharedMemoryLimit) return;
    const limit = Attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    const fixed = this.#read(Attribute.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    const most = this.context.gpu.properties.maxSharedMemoryPerBlockOptin - fixed;
    if (bytes > most) {
      throw outOfRange('sharedMemory', `at most ${most} for this kernel on this device`, bytes);
    }
    const current = this.#read(limit);
    if (bytes > current) this.context.run(() => cuFuncSetAttribute(this.function, limit, bytes));
    this.#sharedMemoryLimit = Math.max(bytes, current);
  }

  #read(attribute: Attribute): number {
    return this.context.run(() => cuFuncGetAttribute(attribute, this.function));
  }
}
