import { test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { printed, runScriptAsync } from '../../../../test/support.js';
import { everything, prelude } from './kernels.js';

const busyWorker = `${prelude}
  import { parentPort } from 'node:worker_threads';
  const into = stream.empty(2 ** 26, 'uint8');
  parentPort.postMessage('started');
  for (;;) await stream.upload(new Uint8Array(2 ** 26), { into });`;

/** The kernel runs for a minute, which is longer than a script is given. */
const endlessKernel = `stream.launch(code.getKernel('waitAt'), one, stream.zeros(1, 'int32'));`;
const inFlight = `
  import { once } from 'node:events';
  import { Worker } from 'node:worker_threads';
  import { cuStreamSynchronize } from '@cuda-ts/bindings/driver';
  await once(new Worker(${JSON.stringify(busyWorker)}, { eval: true }), 'message');
  void other.upload(new Uint8Array(2 ** 28));
  ${endlessKernel}
  graph.launch(stream);
  void stream.done();
  void stream.download(array);
  device.setCurrent();
  void cuStreamSynchronize.async(stream.handle);
  void new Program('#include <cooperative_groups.h>').compile();`;

describeOnGpu('a process', () => {
  test.concurrent.for([
    ['is idle', ''],
    ['has queued a kernel and waits for nothing', endlessKernel],
    [
      'has closed everything under a kernel',
      `${endlessKernel} graph.launch(stream); open.forEach((each) => each.close());`,
    ],
    [
      'has aborted its wait',
      `${endlessKernel} await stream.done({ signal: AbortSignal.timeout(5) }).catch(() => {});`,
    ],
  ])('exits by itself, with its code, if it %s', async ([, body], { expect }) => {
    const script = `${prelude} ${everything} process.exitCode = 3; ${body}`;
    expect(await runScriptAsync(script)).toEqual(printed('', 3));
  });

  test.concurrent.for(['stream.done()', 'stream.record().done()', 'stream.download(array)'])(
    'stays up for %s',
    async (wait, { expect }) => {
      const script = `${prelude}
        const array = stream.zeros(2 ** 20, 'int32');
        stream.launch(code.getKernel('pause'), one, 200);
        void ${wait}.then(() => console.log('done'));`;
      expect(await runScriptAsync(script)).toEqual(printed('done'));
    },
  );

  test.concurrent.for([
    ['process.exit()', 'process.exit(7)', printed('', 7)],
    ['SIGTERM', `process.kill(process.pid, 'SIGTERM')`, printed('', 'SIGTERM')],
    [
      'an uncaught error',
      `throw new Error('Meant to be thrown')`,
      { status: 1, stdout: '', stderr: /Error: Meant to be thrown/ },
    ],
  ] as const)(
    'ends as it should by %s, with all kinds of work in flight',
    async ([, end, outcome], { expect }) => {
      const script = `${prelude} ${everything} ${inFlight} setTimeout(() => { ${end}; }, 20);`;
      const { stderr } = outcome;
      expect(await runScriptAsync(script)).toEqual({
        ...outcome,
        stderr: stderr && expect.stringMatching(stderr),
      });
    },
  );

  test.concurrent('keeps its exit code while the driver compiles PTX', async ({ expect }) => {
    const script = `${prelude}
      const source = 'template <int N> __global__ void k(double* p) { *p = tgamma(*p + N); }';
      const nameExpressions = Array.from({ length: 40 }, (_, i) => 'k<' + i + '>');
      void (await new Program(source).compile('ptx', { nameExpressions })).load(device);
      setTimeout(() => process.exit(7), 30);`;
    expect(await runScriptAsync(script, { CUDA_CACHE_DISABLE: '1' })).toEqual(printed('', 7));
  });
});
