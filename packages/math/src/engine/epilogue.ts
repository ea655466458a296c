// Launches kernels/epilogue.cu, which scales, converts, adds and activates in one pass.
import { array, type Complex, type Device, type Kernel, StridedMemoryView } from '@cuda-ts/core';
import type { Steps } from '@cuda-ts/core/steps';
import { dtypes, type Name, type View } from './dtypes.js';
import { type Job, read, write } from './job.js';
import { blockSize, loadKernels } from './kernels.js';
import { type Axis, fullAlignment, isLoadable, joinAxes, layoutOf, stridesIn } from './layout.js';

export const activations = [undefined, 'relu', 'gelu', 'gelu-tanh'] as const;

/** `activation(alpha * input + beta * output + bias)`. */
export interface Epilogue {
  readonly alpha: Complex;
  readonly beta: Complex;
  /** It has the output's dtype, and broadcasts to its shape. */
  readonly bias?: View | undefined;
  readonly activation?: (typeof activations)[number];
}

export const [zero, one]: [Complex, Complex] = [
  { re: 0, im: 0 },
  { re: 1, im: 0 },
];

export function scaling(factor: number): Epilogue {
  return { alpha: { re: factor, im: 0 }, beta: zero };
}

export function* loadEpilogue(device: Device, In: Name, Out: Name): Steps<Kernel> {
  const code = yield* loadKernels(device, 'epilogue', { In, Out, Value: dtypes[Out].sum });
  return code.getKernel('epilogue');
}

/** A launch copies them, so they can be written anew at once. */
const words = new BigInt64Array(1 + 53 * 4);
const layoutArgument = StridedMemoryView.from(words.buffer, {
  dtype: array('int64', words.length),
  shape: [],
});

/** The same axes, the fastest first, in units of `length` neighbours if all arrays come in such. */
function inPacks([fastest, ...others]: readonly Axis[], length: number): Axis[] | undefined {
  if (!fastest?.strides.every((stride) => stride === 1)) return undefined;
  const packs = [
    { ...fastest, extent: fastest.extent / length },
    ...others.map(({ extent, strides }) => ({
      extent,
      strides: strides.map((each) => each / length),
    })),
  ];
  const isWhole = packs.every(({ extent, strides }) =>
    [extent, ...strides].every(Number.isInteger),
  );
  return isWhole ? packs : undefined;
}

/** `input` has the shape of `output`, and is either apart from it or the same. None counts as 0. */
export function queueEpilogue(
  job: Job,
  kernel: Kernel,
  input: View | undefined,
  output: View,
  epilogue: Epilogue,
): void {
  const { target } = job;
  const { shape, size } = output;
  if (size === 0) return;
  if (!isLoadable(layoutOf(output))) {
    const copy = job.copyOf(output);
    queueEpilogue(job, kernel, input, copy, epilogue);
    return target.copy(copy, output);
  }
  const { alpha, beta, bias: given } = epilogue;
  const bias = given && (given.overlaps(output) ? job.copyOf(given) : job.loadable(given));
  const source = input && job.loadable(input);
  const layouts = [source, output, bias].map((view) => layoutOf(view ?? output));
  const axes = joinAxes(shape, ...layouts.map((layout) => stridesIn(shape, layout))).reverse();
  const isAligned = layouts.every(({ alignment }) => alignment === fullAlignment);
  const length = fullAlignment / dtypes[output.dtype].size;
  const packs = isAligned ? inPacks(axes, length) : undefined;
  const count = packs ? size / length : size;
  const perThread = packs && length > 4 ? 1 : 4;
  const numbers = (packs ?? axes).flatMap((axis) => [axis.extent, ...axis.strides]);
  words.set([axes.length, ...numbers].map(BigInt));
  target.enqueue(function epilogueKernel(scope) {
    target.launch(
      kernel,
      { grid: Math.ceil(count / (blockSize * perThread)), block: blockSize },
      source ? read(scope, source) : null,
      write(scope, output),
      bias ? read(scope, bias) : null,
      count,
      layoutArgument,
      [alpha.re, alpha.im],
      [beta.re, beta.im],
      activations.indexOf(epilogue.activation),
      packs !== undefined,
    );
  });
}
