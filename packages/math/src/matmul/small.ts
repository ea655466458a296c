// Products for which cuBLASLt is slower than a plain kernel: it takes twice the host's time of a
// launch, spends a whole tile on each matrix of 4 by 4, and is slow for a float32 vector.
import {
  array,
  type Device,
  type Kernel,
  type LaunchConfig,
  StridedMemoryView,
  type WorkTarget,
} from '@cuda-ts/core';
import { sizeOf } from '@cuda-ts/core/arguments';
import type { Steps } from '@cuda-ts/core/steps';
import { dtypes, type View } from '../engine/dtypes.js';
import { activations, type Epilogue } from '../engine/epilogue.js';
import { read, write } from '../engine/job.js';
import { blockSize, loadKernels } from '../engine/kernels.js';
import { type Axis, fullAlignment, isLoadable, joinAxes } from '../engine/layout.js';
import { operandsOf, type Problem } from './problem.js';

/** As in kernels/small-product.cu. */
const mostAxes = 5;

function isSmall({ m, k, n, result }: Problem): boolean {
  const size = sizeOf(result);
  return (k <= 32 && size * k <= 2 ** 15) || (k <= 4 && Math.min(m, n) <= 4 && size < 2 ** 31);
}

/**
 * Whether one large matrix meets one vector, along rows that can be read 16 bytes at a time. For
 * other dtypes the library is as quick.
 */
function isVectorProduct(problem: Problem): boolean {
  const { batch, m, k, n } = problem;
  const { a, b } = operandsOf(problem);
  const { dtype } = a.layout;
  const starts = [k, a.spacing[0], b.spacing[1]].map((count) => count * dtypes[dtype].size);
  const isAligned = [...starts, a.layout.alignment, b.layout.alignment].every(
    (bytes) => bytes % fullAlignment === 0,
  );
  const isShaped = sizeOf(batch) * Math.min(m, n) === 1 && m * n >= 1024 && k >= 1024;
  return dtype === 'float32' && isShaped && isAligned && a.spacing[1] === 1 && b.spacing[0] === 1;
}

/** Those of the output, the fastest first, with the strides of `a`, `b`, the output and the bias. */
function axesOf(problem: Problem): Axis[] {
  const { a, b, output, bias = output } = operandsOf(problem);
  return joinAxes(
    [...problem.batch, problem.m, problem.n],
    [...a.batchStrides, a.spacing[0], 0],
    [...b.batchStrides, 0, b.spacing[1]],
    [...output.batchStrides, ...output.spacing],
    [...bias.batchStrides, ...bias.spacing],
  ).reverse();
}

export class SmallProduct {
  readonly #kernel: Kernel;
  readonly #config: LaunchConfig;
  readonly #description: StridedMemoryView;

  /** Undefined if it is for the library. The output must be apart from all that is read. */
  static *create(
    device: Device,
    problem: Problem,
    { activation }: Epilogue,
  ): Steps<SmallProduct | undefined> {
    const { a, b, output, bias = output, k, result } = problem;
    const hasVector = isVectorProduct(problem);
    if (!(hasVector || isSmall(problem)) || ![a, b, output, bias].every(isLoadable))
      return undefined;
    const axes = axesOf(problem);
    if (axes.length > mostAxes) return undefined;
    const code = yield* loadKernels(device, 'small-product', {
      In: a.dtype,
      Sum: dtypes[a.dtype].sum,
      Out: output.dtype,
      Value: dtypes[output.dtype].sum,
    });
    const [size, operands] = [sizeOf(result), operandsOf(problem)];
    const steps = [operands.a.spacing[1], operands.b.spacing[0]];
    const header = [size, k, ...steps, activations.indexOf(activation), axes.length];
    const words = new BigInt64Array(header.length + 5 * mostAxes);
    words.set([...header, ...axes.flatMap((axis) => [axis.extent, ...axis.strides])].map(BigInt));
    if (hasVector)
      return new SmallProduct(code.getKernel('vector_product'), { grid: size, block: 128 }, words);
    const config = { grid: Math.ceil(size / blockSize), block: blockSize };
    return new SmallProduct(code.getKernel('small_product'), config, words);
  }

  private constructor(kernel: Kernel, config: LaunchConfig, words: BigInt64Array) {
    const dtype = array('int64', words.length);
    this.#kernel = kernel;
    this.#config = config;
    this.#description = StridedMemoryView.from(words.buffer, { dtype, shape: [], readonly: true });
  }

  queue(target: WorkTarget, a: View, b: View, output: View, epilogue: Epilogue): void {
    const { bias = null } = epilogue;
    if (
      a.isContiguous() &&
      b.isContiguous() &&
      output.isContiguous() &&
      bias?.isContiguous() !== false
    )
      return this.#launch(target, a, b, output, bias, epilogue);
    // A launch takes a view with gaps only as an address.
    target.enqueue((scope) => {
      const added = bias && read(scope, bias);
      this.#launch(target, read(scope, a), read(scope, b), write(scope, output), added, epilogue);
    });
  }

  #launch(
    target: WorkTarget,
    a: View | bigint,
    b: View | bigint,
    output: View | bigint,
    bias: View | bigint | null,
    { alpha, beta }: Epilogue,
  ): void {
    target.launch(
      this.#kernel,
      this.#config,
      a,
      b,
      output,
      bias,
      this.#description,
      alpha.re,
      alpha.im,
      beta.re,
      beta.im,
    );
  }
}
