// <cuda_ts/view.h> and <cuda_ts/checks.h>.
import {
  cuGraphDestroy,
  cuGraphExecDestroy,
  cuGraphInstantiateWithParams,
  cuGraphLaunch,
  cuStreamBeginCapture,
  cuStreamEndCapture,
} from '@cuda-ts/bindings/driver';
import { cppType, Device, PinnedMemoryResource, Program, struct } from '@cuda-ts/core';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { printed, rejectionOf, runScriptAsync, thrownBy } from '../../../../test/support.js';

const Packed = struct({ tag: 'uint8', mass: 'float32' }, { packed: true });
const source = String.raw`#include <cuda_ts/checks.h>
  #include <cuda_ts/view.h>
  using namespace cuda_ts;
  using Packed = ${cppType(Packed)};

  __global__ void gather(view<const float, 2> from, view<float, 2> to) {
    const int row = blockIdx.x, column = threadIdx.x;
    if (row < from.shape[0] && column < from.shape[1]) to(row, column) = from(row, column);
  }
  __global__ void weigh(view<Packed> x, view<float> masses) {
    const int i = threadIdx.x;
    masses(i) = x(i).mass + x(i).tag;
  }
  __global__ void store(view<int> x, int first, checks checks) {
    const int i = first + blockIdx.x * blockDim.x + threadIdx.x;
    if (i < x.shape[0]) x(i) = i;
    else checks.fail("ERR_OUT_OF_BOUNDS Größe: index {} is past {}", i, x.shape[0]);
  }
  // The second warp looks for a value that is not there, and never reaches the barrier.
  __global__ void search(view<int> x, checks checks) {
    for (long long i = 0; threadIdx.x >= 32; i++) {
      if (i >= x.shape[0]) checks.fail("ERR_OUT_OF_BOUNDS index {}", i);
      else if (((volatile int&)x(i)) == -1) break;
    }
    __syncthreads();
    x(threadIdx.x) = 1;
  }
  __global__ void ramble(checks checks) { checks.fail("ERR_LONG ${'é'.repeat(300)}"); }`;
const one = { grid: 1, block: 1 };
const pastEnd = (index) => ({
  name: 'RangeError',
  code: 'ERR_OUT_OF_BOUNDS',
  message: `Größe: index ${index} is past 4`,
});

describeOnGpu("cuda-ts's headers", () => {
  let device, stream, code, store, x;
  beforeAll(async () => {
    device = Device.get();
    stream = device.createStream();
    code = await new Program(source).compile();
    store = code.getKernel('store');
    x = stream.zeros(4, 'int32');
  });

  describe('a view', () => {
    test.each([
      ['as it is', (m) => m, [1, 2, 3, 4, 5, 6]],
      ['transposed', (m) => m.permute([1, 0]), [1, 4, 2, 5, 3, 6]],
      ['reversed', (m) => m.slice({ step: -1 }, { step: -2 }), [6, 4, 3, 1]],
      ['broadcast', (m) => m.slice(1).broadcastTo([2, 3]), [4, 5, 6, 4, 5, 6]],
      ['empty', (m) => m.slice({ stop: 0 }), []],
    ])('reads a matrix %s', async (_, rearrange, expected) => {
      using matrix = await stream.upload(Float32Array.of(1, 2, 3, 4, 5, 6));
      const from = rearrange(matrix.reshape([2, 3]));
      using to = stream.zeros(from.shape, 'float32');
      stream.launch(code.getKernel('gather'), { grid: 4, block: 4 }, from, to);
      expect([...(await stream.download(to))]).toEqual(expected);
    });

    test('reads packed structs, and writes a field', async () => {
      const values = [1, 2, 3].map((tag) => ({ tag, mass: tag / 2 }));
      using packed = await stream.upload(values, { dtype: Packed });
      using out = stream.zeros(3, struct({ id: 'int32', mass: 'float32' }));
      stream.launch(code.getKernel('weigh'), { grid: 1, block: 3 }, packed, out.field('mass'));
      expect([...(await stream.download(out.field('mass')))]).toEqual([1.5, 3, 4.5]);
      expect([...(await stream.download(out.field('id')))]).toEqual([0, 0, 0]);
    });
  });

  describe('a failed check', () => {
    test('rejects one wait, and the other threads do their work', async () => {
      stream.launch(store, { grid: 1, block: 5 }, x, 0);
      expect(await rejectionOf(stream.download(x))).toMatchObject(pastEnd(4));
      expect([...(await stream.download(x))]).toEqual([0, 1, 2, 3]);
    });

    test('in a million threads gives one whole report', async () => {
      stream.launch(store, { grid: 4096, block: 256 }, x, 0);
      const { message } = await rejectionOf(stream.done());
      expect(Number(/index (\d+) is past 4$/.exec(message)[1])).toBeGreaterThanOrEqual(4);
      await stream.done();
    });

    test('goes to the wait behind its launch, when all are queued at once', async () => {
      const waits = [0, 7, 1, 9].map((index) => {
        stream.launch(store, one, x, index);
        return stream.done().catch((error) => error.message);
      });
      const [first, second] = [pastEnd(7).message, pastEnd(9).message];
      expect(await Promise.all(waits)).toEqual([undefined, first, undefined, second]);
    });

    test('ends a thread that fails for ever, and the barrier lets the rest go on', async () => {
      using flags = stream.zeros(64, 'int32');
      stream.launch(code.getKernel('search'), { grid: 1, block: 64 }, flags);
      expect((await rejectionOf(stream.done())).message).toBe('index 64');
      const expected = Int32Array.from({ length: 64 }, (_, i) => Number(i < 32));
      expect(await stream.download(flags)).toEqual(expected);
    });

    test('has a long message cut short', () => {
      stream.launch(code.getKernel('ramble'), one);
      const error = thrownBy(() => device.sync());
      expect(error).toMatchObject({ code: 'ERR_LONG', message: 'é'.repeat(239) });
    });

    test('rejects whatever reads the result, too', async () => {
      using other = device.createStream();
      using resource = new PinnedMemoryResource(device);
      using pinned = stream.zeros(4, 'int32', { resource });
      stream.launch(store, one, pinned, 5);
      using event = stream.record();
      expect(thrownBy(() => pinned.get(0))).toMatchObject(pastEnd(5));
      for (const wait of [() => event.done(), () => other.download(pinned), () => stream.done()]) {
        expect(await rejectionOf(wait())).toMatchObject(pastEnd(5));
        await wait();
      }
    });

    test('in a graph is reported for each run that fails', async () => {
      using definition = stream.capture((c) => c.launch(store, one, x, 6));
      using graph = definition.instantiate();
      using parent = stream.capture((c) => c.embed(definition));
      using outer = parent.instantiate();
      const run = (each) => {
        each.launch(stream);
        return stream.done();
      };
      for (const each of [graph, outer, graph]) {
        expect(await rejectionOf(run(each))).toMatchObject(pastEnd(6));
      }
      graph.setArguments(definition.nodes[0], x, 0);
      await run(graph);
      graph.setArguments(definition.nodes[0], x, 8);
      expect(await rejectionOf(run(graph))).toMatchObject(pastEnd(8));
    });

    test('in a raw capture is reported once its graph has run', async () => {
      using captured = device.createStream();
      using y = captured.zeros(4, 'int32');
      await captured.done();
      device.setCurrent();
      cuStreamBeginCapture(captured.handle, 0);
      captured.launch(store, one, y, 6);
      const raw = cuStreamEndCapture(captured.handle);
      const exec = cuGraphInstantiateWithParams(raw, { flags: 0 }).phGraphExec;
      await captured.done();
      cuGraphLaunch(exec, captured.handle);
      expect(await rejectionOf(captured.done())).toMatchObject(pastEnd(6));
      cuGraphExecDestroy(exec);
      cuGraphDestroy(raw);
    });

    test('is thrown by the launch itself under CUDA_TS_DEBUG', async () => {
      const script = `import { Device, Program } from '@cuda-ts/core';
        const store = new Program(${JSON.stringify(source)}).compileSync().getKernel('store');
        const stream = Device.get().createStream();
        const x = stream.zeros(4, 'int32');
        try { stream.launch(store, { grid: 1, block: 1 }, x, 4); }
        catch (error) { console.log(error.message); }
        await stream.done();`;
      const outcome = await runScriptAsync(script, { CUDA_TS_DEBUG: '1' });
      expect(outcome).toEqual(printed(pastEnd(4).message));
    });
  });
});
