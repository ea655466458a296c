import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Program } from '@cuda-ts/core';
import { root } from '../../test/support.js';

export const runner = join(root, 'examples/dist/run.js');

/** The variable that gives a process, and those that it starts, the fake driver and NVML. */
export const onFakes = {
  NODE_OPTIONS: `--import=${new URL('on-fakes.mjs', import.meta.url).href}`,
};

/** The same with the fake math libraries, which are built only where there are headers. */
export const onFakeMath = { ...onFakes, CUDA_TS_TEST_MATH: '1' };

/** The same with the fake NCCL, which needs headers too. */
export const onFakeNccl = { ...onFakes, CUDA_TS_TEST_NCCL: '1' };

/** In a graph or a raw launch, the bindings check arguments against the driver's sizes. */
const asksForSizes = ['04-n-body', '08-raw-bindings'];

/** The variable that tells the fake driver the parameter sizes of an example's kernels, if it needs them. */
export function declaring(name: string, tree = root) {
  if (!asksForSizes.includes(name)) return {};
  const text = readFileSync(join(tree, `examples/src/${name}.ts`), 'utf8');
  const [, source] = /const source = `([^`]+)`/.exec(text);
  const code = new Program(source, { arch: 'sm_90' }).compileSync();
  const sizes = code.kernelNames
    .map((each) => code.getKernel(each))
    .map(({ symbol, parameters }) => [symbol, parameters.map(({ size }) => size)]);
  return { CUDA_TS_TEST_KERNELS: JSON.stringify(sizes) };
}
