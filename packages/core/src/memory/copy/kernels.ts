import type { CUfunction } from '@cuda-ts/bindings/driver';
import { createLauncher, type Launcher } from '@cuda-ts/bindings/support';
import { withAdvice } from '../../common/errors.js';
import { perform, runSync, type Steps } from '../../common/steps.js';
import { type Context, perContext } from '../../context/context.js';
import { Image } from '../../context/module.js';
import type { Queue } from '../../context/queue.js';
import { sizeOf } from '../../views/layout.js';
import type { KernelPlan } from './plan.js';
import { blockSize, copyKernelsPtx, job, tileSide, words } from './ptx.js';
import { sharedStep } from './shared-step.js';

const symbols = words.flatMap((word) => [`copy${word}`, `transpose${word}`]);
/** Enough to fill any GPU many times over. */
const mostBlocks = 2 ** 16;

let image: Image | undefined;
let launcher: Launcher | undefined;
const loaded = new Map<Context, Map<string, CUfunction>>();

function* load(context: Context): Steps<void> {
  image ??= new Image(Buffer.from(`${copyKernelsPtx()}\0`), true, (error) =>
    withAdvice(error, "A strided copy needs the driver's PTX compiler."),
  );
  const module = yield* image.load(context, symbols);
  const functions = new Map<string, CUfunction>();
  for (const symbol of symbols) functions.set(symbol, (yield* module.find(symbol)).function);
  loaded.set(context, functions);
}

const loading = perContext((context) => sharedStep(() => load(context)));

export function areKernelsLoaded(context: Context): boolean {
  return loaded.has(context);
}

/** All are loaded together, since each load waits for every kernel that is running. */
export function* loadKernels(context: Context): Steps<void> {
  if (!loaded.has(context)) yield* perform(loading(context));
}

function blocksFor({ kernel, word, axes }: KernelPlan, count: number): number {
  if (kernel === 'copy') return Math.min(Math.ceil(count / blockSize), mostBlocks);
  return sizeOf(axes.map(({ extent }, i) => (i < 2 ? Math.ceil(extent / tileSide(word)) : extent)));
}

/** The context must be current. It blocks if the kernels have yet to be loaded. */
export function launchKernel({ context, handle }: Queue, plan: KernelPlan): void {
  runSync(loadKernels(context));
  const { kernel, word, to, from, axes } = plan;
  const { handles, shape, parameters, launch } = (launcher ??= createLauncher());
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
  handles.set([context.handle, handle, loaded.get(context)?.get(kernel + word) as CUfunction]);
  shape.set([blocksFor(plan, count), 1, 1, blockSize, 1, 1, 0, 1]);
  launch();
}
