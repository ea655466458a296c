import * as cu from '@cuda-ts/bindings/driver';
import {
  CudaObject,
  Device,
  GraphDefinition,
  GraphMemoryResource,
  ObjectCode,
  Program,
} from '@cuda-ts/core';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { pattern, sameBytes } from '../../../../test/support.js';
import { kernels, one } from './kernels.js';

describeOnGpu('enqueue', () => {
  let [device, stream, code] = [];
  const length = 2 ** 20;
  const wide = { grid: 64, block: 256 };

  beforeAll(async () => {
    device = Device.get();
    stream = device.createStream();
    code = await new Program(kernels).compile();
    await code.load(device);
  });

  const replay = (definition) => {
    using graph = definition.instantiate();
    definition.close();
    for (let run = 0; run < 2; run++) graph.launch(stream);
  };

  /** Each has `use` add work to a target, and runs that on `stream`. */
  const targets = {
    'a stream': (use) => use(stream),
    'a capture': (use) => replay(stream.capture(use)),
    'explicit nodes': (use) => {
      const definition = new GraphDefinition(device);
      use(definition.start());
      replay(definition);
    },
    'the body of an if': (use) =>
      replay(stream.capture((c) => c.if(c.createCondition({ default: true }), use))),
  };

  describe.each(Object.entries(targets))('on %s', (_, run) => {
    test("raw calls and the target's own run in the order of their calls", async () => {
      const x = await stream.upload(pattern(length));
      let y;
      run((target) => {
        target.launch(code.getKernel('pause'), one, 20);
        y = target.empty(length, 'uint8');
        target.enqueue(({ handle, read, write, scratch }) => {
          const between = scratch(length);
          cu.cuMemcpyDtoDAsync(between, read(x), length, handle);
          x.close();
          target.launch(code.getKernel('increment'), wide, between, length);
          cu.cuMemcpyDtoDAsync(write(y), between, length, handle);
        });
        target.launch(code.getKernel('increment'), wide, y, length);
      });
      // These would be given the memory of x or of the scratch, if that had been freed too soon.
      using other = device.createStream();
      for (let i = 0; i < 4; i++) other.zeros(length, 'uint8').close();
      expect(
        sameBytes(
          await stream.download(y),
          pattern(length).map((byte) => byte + 2),
        ),
      ).toBe(true);
      y.close();
    });

    test("a library's own memory and code outlast their closing", async () => {
      device.setCurrent();
      const table = cu.cuMemAlloc(4);
      cu.cuCtxSetCurrent(null);
      const release = vi.fn(() => cu.cuMemFree(table));
      const plan = new CudaObject(device, release);
      const own = ObjectCode.deserialize(code.serialize());
      const [set, copyOne] = ['set', 'copyOne'].map((name) =>
        own.getKernel(name).getFunction(device),
      );
      using out = stream.zeros(1, 'int32');
      run((target) => {
        target.launch(code.getKernel('pause'), one, 100);
        target.enqueue(({ handle, write, keep }) => {
          for (const each of [plan, own]) keep(each);
          cu.cuLaunchKernel(set, 1, 1, 1, 1, 1, 1, 0, handle, [table, Int32Array.of(42)], null);
          cu.cuLaunchKernel(copyOne, 1, 1, 1, 1, 1, 1, 0, handle, [write(out), table], null);
        });
        for (const each of [plan, own]) each.close();
      });
      expect(release).not.toHaveBeenCalled();
      expect([...(await stream.download(out))]).toEqual([42]);
      await vi.waitFor(() => expect(release).toHaveBeenCalledOnce());
    });
  });

  test("a graph's own memory is there for the work, though that closes it", async () => {
    using resource = new GraphMemoryResource(device);
    using out = stream.zeros(length, 'uint8');
    const definition = stream.capture((c) => {
      const between = c.empty(length, 'uint8', { resource });
      c.enqueue(({ handle, write }) => {
        const address = write(between);
        between.close();
        cu.cuMemsetD8Async(address, 7, length, handle);
        cu.cuMemcpyDtoDAsync(write(out), address, length, handle);
      });
    });
    const types = definition.nodes.map(({ type }) => type).filter((type) => type !== 'empty');
    expect(types).toEqual(['allocate', 'foreign', 'free']);
    replay(definition);
    expect(sameBytes(await stream.download(out), new Uint8Array(length).fill(7))).toBe(true);
  });

  test("in another library's capture, each run of that graph has scratch of its own", async () => {
    using theirs = device.createStream();
    using out = theirs.zeros(length, 'uint8');
    device.setCurrent();
    cu.cuStreamBeginCapture(theirs.handle, cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED);
    theirs.enqueue(({ handle, write, scratch }) => {
      const between = scratch(length);
      cu.cuMemsetD8Async(between, 9, length, handle);
      cu.cuMemcpyDtoDAsync(write(out), between, length, handle);
    });
    const graph = cu.cuStreamEndCapture(theirs.handle);
    const types = cu.cuGraphGetNodes(graph).map((node) => cu.cuGraphNodeGetType(node));
    expect(types).toContain(cu.CUgraphNodeType.CU_GRAPH_NODE_TYPE_MEM_FREE);
    const exec = cu.cuGraphInstantiateWithFlags(graph, 0);
    for (let run = 0; run < 2; run++) cu.cuGraphLaunch(exec, theirs.handle);
    expect(sameBytes(await theirs.download(out), new Uint8Array(length).fill(9))).toBe(true);
    cu.cuGraphExecDestroy(exec);
    cu.cuGraphDestroy(graph);
    cu.cuCtxSetCurrent(null);
  });

  test('work that spoils its capture fails, and leaves the stream as it was', async () => {
    const spoil = (c) => c.enqueue(({ handle }) => cu.cuStreamSynchronize(handle));
    expect(() => stream.capture(spoil)).toThrow('CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED');
    using array = stream.zeros(1, 'int32');
    stream.enqueue(({ handle, write }) => cu.cuMemsetD32Async(write(array), 5, 1, handle));
    expect([...(await stream.download(array))]).toEqual([5]);
  });

  test('runs on the stream of a green context, and in a capture from that', async () => {
    const [multiprocessors] = device.multiprocessors.splitEvenly({ minCount: 8 }).groups;
    using green = await device.createGreenContext({ multiprocessors });
    using small = green.createStream();
    using array = small.zeros(2, 'int32');
    const set = (target, i) =>
      target.enqueue(({ handle, write }) => {
        cu.cuMemsetD32Async(write(array.slice(i)), i + 1, 1, handle);
      });
    set(small, 0);
    using definition = small.capture((c) => set(c, 1));
    using graph = definition.instantiate();
    graph.launch(small);
    expect([...(await small.download(array))]).toEqual([1, 2]);
  });
});
