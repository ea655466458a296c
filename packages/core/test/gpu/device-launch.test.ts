import { Program } from '@cuda-ts/core';
import { expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { withKernels } from './graph-kernels.js';
import { one } from './kernels.js';

describeOnGpu('from the device', () => {
  const world = withKernels();
  const { k, read, ints, run } = world;

  test('a kernel launches another graph', async () => {
    const { stream } = world;
    using code = await new Program(`__global__ void start(cudaGraphExec_t graph) {
      cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
    }`).compile();
    using out = ints(0);
    const inner = stream
      .capture((c) => c.launch(k.add, one, out, 21))
      .instantiate({ deviceLaunch: true, uploadStream: stream });
    const outer = stream.capture((c) => c.launch(code.getKernel('start'), one, inner));
    inner.close();
    run(outer, 2);
    expect(await read(out)).toEqual([42]);
  });
});
