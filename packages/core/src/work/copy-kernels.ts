import { withAdvice } from '../common/errors.js';
import { perform, runSync, sharedStep, type Steps } from '../common/steps.js';
import { type Context, perContext } from '../context/context.js';
import { Image, type LoadedKernel, type Module } from '../context/module.js';
import { sizeOf } from '../views/layout.js';
import type { CopyKernelPlan } from './copy-plan.js';
import { blockSize, copyKernelsPtx, job, jobBytes, tileSide, words } from './copy-ptx.js';
import type { CopyScope } from './scope.js';

const symbols = words.flatMap((word) => [`copy${word}`, `transpose${word}`]);
/** Enough to fill any GPU many times over. */
const mostBlocks = 2 ** 16;

let image: Image | undefined;
const parameter = new Uint8Array(jobBytes);
const parameters = new DataView(parameter.buffer);
const loaded = new Map<Context, Module>();

const loading = perContext((context) =>
  sharedStep(function* () {
    image ??= new Image(Buffer.from(`${copyKernelsPtx()}\0`), true, (error) =>
      withAdvice(error, "A strided copy needs the driver's PTX compiler."),
    );
    loaded.set(context, yield* image.load(context, symbols));
  }),
);

export function areCopyKernelsLoaded(context: Context): boolean {
  return loaded.has(context);
}

/** All are loaded together, since each load waits for every kernel that is running. */
export function* loadCopyKernels(context: Context): Steps<void> {
  if (!loaded.has(context)) yield* perform(loading(context));
}

function blocksFor({ kernel, word, axes }: CopyKernelPlan, count: number): number {
  if (kernel === 'copy') return Math.min(Math.ceil(count / blockSize), mostBlocks);
  return sizeOf(axes.map(({ extent }, i) => (i < 2 ? Math.ceil(extent / tileSide(word)) : extent)));
}

/** It blocks if the kernels have yet to be loaded. */
export function launchCopyKernel(scope: CopyScope, plan: CopyKernelPlan): void {
  runSync(loadCopyKernels(scope.context));
  const { kernel, word, to, from, axes } = plan;
  const write = (offset: number, value: number | bigint): void =>
    parameters.setBigInt64(offset, BigInt(value), true);
  const count = sizeOf(axes.map(({ extent }) => extent));
  write(job.to, to);
  write(job.from, from);
  write(job.count, count);
  write(job.rank, axes.length);
  axes.forEach(({ extent, strides }, i) => {
    [extent, ...strides].forEach((value, j) => write(job.axes + i * job.axisBytes + 8 * j, value));
  });
  const found = loaded.get(scope.context)?.kernels.get(kernel + word) as LoadedKernel;
  scope.launch(found, blocksFor(plan, count), blockSize, parameter);
}
