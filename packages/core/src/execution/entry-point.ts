import {
  cuFuncSetAttribute,
  type CUfunction,
  CUfunction_attribute as Attribute,
  type CUkernel,
} from '@cuda-ts/bindings/driver';
import { notSupported, outOfRange } from '../common/errors.js';
import type { KernelDetails } from '../compiler/kernel.js';
import { unknownParameter } from '../compiler/parameter.js';
import { checkAgreement } from '../compiler/signatures/supplied.js';
import type { Context } from '../context/context.js';
import type { Usable } from '../context/driver-stream.js';
import type { Image, LoadedKernel } from '../context/module.js';
import type { Triple } from '../context/properties/readers.js';
import { WorkLabel } from '../context/work-log.js';
import {
  type FunctionAttribute,
  functionAttribute,
  placesOf,
  requiredClusterOf,
} from './kernel-attributes.js';
import { type Plan, planLaunch } from './plan.js';

/** A kernel in one context. Making it loads the code, unless that has been done. */
export class EntryPoint implements LoadedKernel {
  readonly function: CUfunction;
  readonly kernel: CUkernel;
  readonly plan: Plan;
  readonly label: WorkLabel;
  /** Its use of the code's variables, if it has any. */
  readonly variables: Usable | undefined;
  /** The cluster that it was compiled for, with `__cluster_dims__`. */
  readonly requiredCluster: Triple | undefined;
  /** Whether it was compiled with `__cluster_dims__`, perhaps with no sizes. */
  readonly needsCluster: boolean;
  readonly #mostThreads: number;
  /** The dynamic shared memory that it is known to be allowed. */
  #sharedMemoryLimit = 0;

  constructor(
    readonly context: Context,
    readonly image: Image,
    { name, symbol, parameters: given, checks, unverified, variablesIn }: KernelDetails,
  ) {
    const parameters = given && checks ? [...given, checks] : given;
    ({ kernel: this.kernel, function: this.function } = image.kernel(context, symbol));
    this.label = new WorkLabel('kernel', name);
    this.variables = variablesIn?.(context);
    this.#mostThreads = this.#read('MAX_THREADS_PER_BLOCK');
    this.needsCluster = this.#read('CLUSTER_SIZE_MUST_BE_SET') !== 0;
    this.requiredCluster = context.run(() => requiredClusterOf(this.function));

    // The driver takes the arguments faster in one piece, for which it has to tell their places.
    const count = unverified ? undefined : parameters?.length;
    const known = context.run(() => placesOf(this.kernel, count));
    if (!parameters && !known) {
      const problem = `Reading the parameters of ${name} from its cubin needs a driver for CUDA 12.4`;
      throw notSupported(`${problem}. Give getKernel a signature`);
    }
    const places = known ?? [];
    const sizes = places.map(({ size }) => unknownParameter(size));
    if (parameters && unverified && known) checkAgreement(name, sizes, parameters);
    this.plan = planLaunch(name, parameters ?? sizes, places);
  }

  /** Lets it have clusters of more blocks than the 8 that every device takes. */
  allowLargeClusters(): void {
    const allowed = Attribute.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
    this.context.run(() => cuFuncSetAttribute(this.function, allowed, 1));
  }

  /** Throws unless it can run with such blocks, and raises its limit on shared memory for them. */
  allowBlock(threads: number, bytes: number): void {
    if (threads > this.#mostThreads) {
      const limit = `at most ${this.#mostThreads} for this kernel on this device`;
      throw outOfRange('The number of threads in a block', limit, threads);
    }
    if (bytes <= this.#sharedMemoryLimit) return;
    const { maxSharedMemoryPerBlockOptin } = this.context.gpu.properties;
    const most = maxSharedMemoryPerBlockOptin - this.#read('SHARED_SIZE_BYTES');
    if (bytes > most) {
      throw outOfRange('sharedMemory', `at most ${most} for this kernel on this device`, bytes);
    }
    // Another Kernel object may have raised it further already.
    const current = this.#read('MAX_DYNAMIC_SHARED_SIZE_BYTES');
    const limit = Attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    if (bytes > current) this.context.run(() => cuFuncSetAttribute(this.function, limit, bytes));
    this.#sharedMemoryLimit = Math.max(bytes, current);
  }

  #read(name: FunctionAttribute): number {
    return this.context.run(() => functionAttribute(this.function, name));
  }
}
