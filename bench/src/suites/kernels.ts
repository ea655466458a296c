// Kernels in TypeScript against the same ones in CUDA C++, timed on the GPU.
import { Device, type Kernel, Program, type Stream } from '@cuda-ts/core';
import type { KernelOptions } from '@cuda-ts/kernel';
import { type Launch, problems } from '../contenders/six-kernels.js';
import { benchPath } from '../harness/processes.js';
import {
  type Batch,
  type Case,
  type Contender,
  localContender,
  ours,
  type Suite,
} from '../harness/suite.js';

const cpp = 'CUDA C++';
const calls = 5;

const variants = [
  {
    suffix: 'Fastest',
    title: 'float32 and unchecked',
    options: { precision: 'float32', boundsChecks: false },
  },
  { suffix: 'Default', title: 'by default', options: {} },
] as const satisfies readonly { suffix: string; title: string; options: KernelOptions }[];

const all = variants.flatMap((variant) =>
  Object.entries(problems).map(([kernelName, problem]) => ({
    name: kernelName + variant.suffix,
    kernelName,
    problem,
    variant,
  })),
);

function targetsOf(times: number | undefined): Case['targets'] {
  return times === undefined ? [] : [{ of: cpp, times }];
}

/** The sum of some of the output's values, which shows that a batch did its work. */
function digestOf(stream: Stream, { output }: Launch): number {
  const { buffer, dtype } = output;
  const start = 8 * Math.floor(buffer.byteLength / 16);
  const bytes = stream.downloadSync(
    buffer.slice(start, Math.min(start + 2 ** 16, buffer.byteLength)),
  );
  const values = new (dtype === 'int32' ? Int32Array : Float32Array)(bytes.buffer);
  return [...values].reduce((sum, value) => sum + Math.abs(value), 0);
}

function runBatch(
  stream: Stream,
  kernel: Kernel<readonly unknown[]>,
  launch: Launch,
  sizes: readonly number[],
): [cost: number, digest: number] {
  const queue = (): void => stream.launch(kernel, launch.config, ...launch.args, ...sizes);
  stream.fill(launch.output.buffer, 0);
  // The first keeps the GPU busy while the timed ones are queued.
  queue();
  using start = stream.record();
  for (let i = 0; i < calls; i++) queue();
  using end = stream.record();
  const digest = digestOf(stream, launch);
  return [(1e6 * end.elapsedSince(start)) / calls, digest];
}

async function startBoth(): Promise<Contender[]> {
  const stream = Device.get().createStream();
  const code = await Program.fromFile(benchPath('native/six-kernels.cu')).compile();
  const launches = new Map(Object.values(problems).map((each) => [each, each.prepare(stream)]));
  const [theirs, own]: [Record<string, () => Batch>, Record<string, () => Batch>] = [{}, {}];
  for (const { name, kernelName, problem, variant } of all) {
    const launch = launches.get(problem) as Launch;
    const reference = code.getKernel(kernelName);
    const [, expected] = runBatch(stream, reference, launch, launch.sizes);
    const batch = (kernel: Kernel<readonly unknown[]>, sizes: readonly number[]) => (): Batch => {
      const [cost, digest] = runBatch(stream, kernel, launch, sizes);
      return { cost, confirmed: Math.abs(digest / expected - 1) < 0.01 ? calls : 0 };
    };
    theirs[name] = batch(reference, launch.sizes);
    own[name] = batch(await problem.compile(variant.options), []);
  }
  return [localContender(cpp, theirs), localContender(ours, own)];
}

export const kernels: Suite = {
  name: 'kernels',
  title: 'Kernels in TypeScript',
  needsGpu: true,
  cases: all.map(({ name, problem, variant }) => ({
    name,
    title: `${problem.title}, ${variant.title}`,
    unit: 'µs',
    calls,
    warmUpBatches: 2,
    timedBatches: 15,
    targets: targetsOf(problem.targets[variant.suffix]),
  })),
  start() {
    const both = startBoth();
    return [0, 1].map(async (i) => (await both)[i]);
  },
};
