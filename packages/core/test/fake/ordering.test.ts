// What automatic ordering costs, and what it leaves to run side by side. A held stream runs nothing.
import { cuStreamQuery } from '@cuda-ts/bindings/driver';
import {
  CudaBuffer,
  Device,
  PinnedMemoryResource,
  Program,
  StridedMemoryView,
  Surface,
  Texture,
  TextureArray,
  VirtualMemoryResource,
} from '@cuda-ts/core';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import { isPending, thrownBy } from '../../../../test/support.js';
import { runModel } from '../ordering-model.js';
import { setTextureLimits } from '../texture/limits.js';

const code = new Program(`extern "C" {
  __global__ void reads(const void*) {}
  __global__ void writes(void*) {}
  __global__ void samples(cudaTextureObject_t) {}
  }`).compileSync();
const [read, write, sample] = ['reads', 'writes', 'samples'].map((name) => {
  fake.declareKernel(name, [8]);
  return (target, memory) => target.launch(code.getKernel(name), { grid: 1, block: 1 }, memory);
});
const device = Device.get();
beforeEach(() => setTextureLimits(fake));
code.loadSync(device);

function closed(resource) {
  onTestFinished(() => resource.close());
  return resource;
}

function setUp(options = {}, ordering = 'automatic') {
  const [a, b, c] = ['automatic', ordering, 'automatic'].map((each) =>
    closed(device.createStream({ ordering: each })),
  );
  const x = closed(a.zeros(1024, 'int32', options));
  a.sync();
  return { a, b, c, x };
}

/** Whether the work that `second` queues on `b` waits for what `first` has queued on `a`. */
function waits(a, first, b, second) {
  using _ = holding(a);
  first(a);
  second(b);
  device.setCurrent();
  return !cuStreamQuery(b.handle);
}

function orderingCalls(work) {
  fake.takeCalls();
  work();
  return fake.takeCalls().filter((name) => /Event|Query|Synchronize/.test(name));
}

const part = (x, start, stop = start + 1) => x.slice({ start, stop });

describe('an output', () => {
  const output = { output: true };

  test('is allocated and written with no event', () => {
    const { a } = setUp();
    expect(orderingCalls(() => write(a, closed(a.empty(4, 'int32', output))))).toEqual([]);
    expect(orderingCalls(() => closed(a.empty(4, 'int32')))).not.toEqual([]);
  });

  test.each(['automatic', 'manual'])(
    'is waited for by a stream that is %s, though nothing wrote it',
    (ordering) => {
      const { a, b, x } = setUp({}, ordering);
      let y;
      const allocate = () => {
        write(a, x);
        y = closed(a.empty(4, 'int32', output));
      };
      expect(waits(a, allocate, b, () => write(b, y))).toBe(true);
    },
  );

  test('is not waited for once its stream is known to have got past it', () => {
    const { a, b, x } = setUp();
    const y = closed(a.empty(4, 'int32', output));
    a.sync();
    expect(
      waits(
        a,
        () => write(a, x),
        b,
        () => write(b, y),
      ),
    ).toBe(false);
  });

  test('is not ready for JavaScript before its stream has reached it', async () => {
    const { a, x } = setUp();
    const resource = closed(new PinnedMemoryResource(device));
    let ready;
    {
      using _ = holding(a);
      write(a, x);
      ready = closed(a.empty(4, 'int32', { ...output, resource })).ready();
      expect(await isPending(ready)).toBe(true);
    }
    await ready;
  });

  test('is an option of empty() alone, and a boolean', () => {
    const { a } = setUp();
    expect(thrownBy(() => a.zeros(4, 'int32', output)).code).toBe('ERR_UNSUPPORTED_OPTION');
    expect(thrownBy(() => a.empty(4, 'int32', { output: 1 })).code).toBe('ERR_INVALID_ARG_TYPE');
  });
});

describe('random programs', () => {
  const held = new Set();
  const world = {
    device,
    beforeBlocking(_, below) {
      const all = [...held];
      held.clear();
      while (all.length > 0) fake.resume(all.splice(below(all.length), 1)[0]);
    },
    afterBlocking(streams) {
      for (const { handle } of streams) {
        fake.hold(handle);
        held.add(handle);
      }
    },
  };

  test.each([1, 2, 3, 4, 5, 6, 7, 8])(
    'give the bytes of one stream, with seed %i',
    async (seed) => {
      expect(await runModel(world, seed, 600)).toEqual([]);
    },
  );

  test('give other bytes on manual streams', async () => {
    expect(await runModel(world, 1, 600, 'manual')).not.toEqual([]);
  });
});

describe('work on another stream', () => {
  test.each([
    ['a read waits for a write', write, read, true],
    ['a write waits for a read', read, write, true],
    ['a write waits for a write', write, write, true],
    ['a read runs beside a read', read, read, false],
  ])('%s', (_, first, second, expected) => {
    const { a, b, x } = setUp();
    // Twice, since a second launch takes the short path.
    for (let round = 0; round < 2; round++) {
      for (const stream of [a, b, a]) (stream === a ? first : second)(stream, x);
      device.sync();
      expect(
        waits(
          a,
          () => first(a, x),
          b,
          () => second(b, x),
        ),
      ).toBe(expected);
    }
  });

  test.each([
    [0, 4, 4, 8, false],
    [0, 5, 4, 8, true],
    [0, 8, 4, 4, false],
  ])('with elements %i to %i and %i to %i', (start, stop, from, to, expected) => {
    const { a, b, x } = setUp();
    const [first, second] = [part(x, start, stop), part(x, from, to)];
    expect(
      waits(
        a,
        () => write(a, first),
        b,
        () => write(b, second),
      ),
    ).toBe(expected);
  });

  test('is ordered after each of hundreds of slices, and only after those', () => {
    const { a, b, c, x } = setUp();
    using _ = holding(a);
    for (let i = 0; i < 500; i++) write(i % 2 ? b : a, part(x, i));
    device.setCurrent();
    expect(cuStreamQuery(b.handle)).toBe(true);
    write(c, part(x, 100));
    expect(cuStreamQuery(c.handle)).toBe(false);
  });

  test('in a double-buffered pipeline waits for its own buffer alone', () => {
    const { a: copier, b: computer, x } = setUp();
    const buffers = [part(x, 0), part(x, 1)];
    for (let i = 0; i < 3; i++) {
      write(copier, buffers[i % 2]);
      read(computer, buffers[i % 2]);
    }
    using _ = holding(computer);
    write(copier, buffers[1]);
    read(computer, buffers[1]);
    write(copier, buffers[0]);
    device.setCurrent();
    expect(cuStreamQuery(copier.handle)).toBe(true);
    write(copier, buffers[1]);
    expect(cuStreamQuery(copier.handle)).toBe(false);
  });

  test('that is manual neither waits nor is waited for', () => {
    const { a, b, x } = setUp({}, 'manual');
    const use = (stream) => write(stream, x);
    expect([waits(a, use, b, use), waits(b, use, a, use)]).toEqual([false, false]);
    using borrowed = device.borrowStream('legacy', { ordering: 'manual' });
    expect(waits(a, use, borrowed, use)).toBe(false);
    expect(thrownBy(() => device.createStream({ ordering: 'none' })).message).toContain('manual');
  });

  test.each([
    ['DLPack', (x) => StridedMemoryView.fromDLPack(part(x, 4, 8).toDLPack({ stream: null }))],
    ['an address', (x) => CudaBuffer.fromAddress(x.address + 16n, 16)],
    ['a share', (x, stream) => stream.import(stream.shareSync(part(x, 4, 8)))],
  ])('sees the same bytes through %s', (_, aliasOf) => {
    const { a, b, x } = setUp();
    using alias = aliasOf(x, a);
    const useAlias = () => write(b, alias);
    expect(waits(a, () => write(a, part(x, 0, 4)), b, useAlias)).toBe(false);
    expect(waits(a, () => write(a, part(x, 7)), b, useAlias)).toBe(true);
  });

  test('follows the work of an import that has been closed', () => {
    const { a, b, x } = setUp();
    const use = (stream) => {
      using alias = CudaBuffer.fromAddress(x.address, 16);
      write(stream, alias);
    };
    expect(waits(a, use, b, use)).toBe(true);
  });

  test('sees a virtual buffer in its grown twin, and so does a batch', () => {
    const { a, b } = setUp();
    using resource = new VirtualMemoryResource(device, { reserve: 1 });
    using small = a.allocate(64, { resource });
    using grown = a.grow(small, 4 * resource.granularity);
    expect(grown.address).not.toBe(small.address);
    expect(
      waits(
        a,
        () => write(a, small),
        b,
        () => read(b, grown),
      ),
    ).toBe(true);
    expect(() => a.copyBatch([small.slice(0, 8)], [grown.slice(4, 12)])).toThrow('overlaps');
    a.copyBatch([small.slice(0, 8)], [grown.slice(8, 16)]);
  });

  test('with textures waits for what writes their texels', () => {
    const { a, b, x } = setUp();
    using array = new TextureArray(device, { shape: 1024, dtype: 'int32', surface: true });
    const [texture, linear] = [array, x].map((source) => closed(new Texture(source)));
    using surface = new Surface(array);
    const use = (memory) => (stream) => sample(stream, memory);
    expect(waits(a, use(texture), b, use(texture))).toBe(false);
    expect(waits(a, use(surface), b, use(texture))).toBe(true);
    expect(waits(a, use(texture), b, () => b.copy(x, array))).toBe(true);
    expect(waits(a, () => write(a, x), b, use(linear))).toBe(true);
  });

  test('follows a graph by what its arguments now are', () => {
    const { a, b, x } = setUp();
    const [first, second] = [part(x, 0), part(x, 1)];
    using definition = a.capture((c) => write(c, first));
    using graph = definition.instantiate();
    const run = () => graph.launch(a);
    expect(waits(a, run, b, () => read(b, first))).toBe(true);
    run();
    graph.setArguments(definition.nodes[0], second);
    a.sync();
    expect(waits(a, run, b, () => read(b, first))).toBe(false);
    expect(waits(a, run, b, () => read(b, second))).toBe(true);
    expect(waits(b, () => read(b, second), a, run)).toBe(true);
  });

  test('is not taken to be before an event that was recorded inside enqueue', () => {
    const { a, b, x } = setUp();
    let early;
    a.enqueue((scope) => {
      scope.write(x);
      early = closed(a.record());
    });
    b.wait(early);
    expect(orderingCalls(() => read(b, x))).toContain('cuEventRecord');
  });
});

describe('nothing is recorded or waited for', () => {
  test('by a stream that keeps to its own arrays', () => {
    const { a, x } = setUp();
    const work = () => {
      for (let i = 0; i < 100; i++) {
        write(a, part(x, i));
        read(a, x);
        a.fill(x, i);
      }
    };
    expect(orderingCalls(work)).toEqual([]);
  });

  test.each([
    ['a wait for the stream', (a, b) => b.wait(a)],
    ['a wait for an event', (a, b) => b.wait(closed(a.record()))],
    ['a wait by way of a third stream', (a, b, c) => (c.wait(a), b.wait(c))],
    ['done()', (a) => a.done()],
    ['sync()', (a) => a.sync()],
    ['a callback', (a) => a.callback(() => {})],
    ["the device's done()", () => device.done()],
    ["an event's done()", (a) => closed(a.record()).done()],
    ['a download', (a, b, c, x) => a.download(x)],
  ])('after %s', async (_, order) => {
    const { a, b, c, x } = setUp();
    read(b, x);
    write(a, x);
    await order(a, b, c, x);
    expect(orderingCalls(() => read(b, x))).toEqual([]);
  });
});

describe('JavaScript', () => {
  const resource = new PinnedMemoryResource(device);

  test('reads beside a reader, and touches other bytes, without waiting', () => {
    const { a, x } = setUp({ resource });
    using _ = holding(a);
    read(a, part(x, 0));
    write(a, part(x, 1));
    x.set(7, 2);
    expect([x.get(0), part(x, 0).clone().get(0), part(x, 2).toTypedArray()[0]]).toEqual([0, 0, 7]);
  });

  test('waits with ready(), which a signal ends', async () => {
    const { a, x } = setUp({ resource });
    const controller = new AbortController();
    let ready;
    {
      using _ = holding(a);
      a.fill(x, 42);
      ready = x.ready();
      const aborted = x.ready({ signal: controller.signal });
      expect(await isPending(ready)).toBe(true);
      controller.abort();
      await expect(aborted).rejects.toThrow('aborted');
    }
    await ready;
    expect(orderingCalls(() => expect(x.get(5)).toBe(42))).toEqual([]);
    x.close();
    await expect(x.ready()).rejects.toThrow('closed');
  });

  test('waits for the clearing of zeros', async () => {
    const { a } = setUp();
    using _ = holding(a);
    using x = a.zeros(4, 'int32', { resource });
    expect(await isPending(x.ready())).toBe(true);
  });

  test('finishes a large upload before it reads', async () => {
    const { a } = setUp();
    using x = a.empty(2 ** 20, 'int32', { resource });
    const uploaded = a.upload(new Int32Array(2 ** 20).fill(9), { into: x });
    expect(x.get(2 ** 20 - 1)).toBe(9);
    await uploaded;
  });

  test('has a transfer that converts pinned memory read it before later work writes it', async () => {
    const { a, b, x } = setUp({ resource });
    a.fill(x, 3);
    const uploaded = a.upload(x, { dtype: 'float32' });
    b.fill(x, 4);
    using converted = await uploaded;
    expect(new Set(await a.download(converted))).toEqual(new Set([3]));
  });
});

test('the producer of a CUDA array interface waits for our work with its array', () => {
  const { a, b: producer, x } = setUp();
  const described = x.toCudaArrayInterface({ stream: producer });
  using view = StridedMemoryView.fromCudaArrayInterface(described);
  for (let round = 0; round < 2; round++) {
    expect(
      waits(
        a,
        () => read(a, view),
        producer,
        () => {},
      ),
    ).toBe(true);
  }
  producer.close();
  expect(orderingCalls(() => read(a, view))).toEqual([]);
});

test('sharing does not move an array whose address another library has', async () => {
  const { a, x } = setUp();
  const [address] = x.toCudaArrayInterface().data;
  await a.share(x);
  expect(x.address).toBe(address);
});
