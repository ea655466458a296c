import * as cu from '@cuda-ts/bindings/driver';
import {
  CudaObject,
  Device,
  GraphDefinition,
  GraphicsResource,
  GraphMemoryResource,
  ObjectCode,
  Program,
  StridedMemoryView,
} from '@cuda-ts/core';
import { releaseWhenIdle } from '@cuda-ts/core/steps';
import { describe, expect, test, vi } from 'vitest';
import { failEachCall, holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import { isPending, pattern, sameBytes, thrownBy } from '../../../../test/support.js';

const [device, second] = [Device.get(0), Device.get(1)];
const [stream, other] = [device.createStream(), device.createStream()];
const code = new Program('extern "C" __global__ void touch(int*) {}').compileSync();
fake.declareKernel('touch', [8]);
const one = { grid: 1, block: 1 };
const turn = () => isPending(new Promise(() => undefined));

const targets = {
  'a stream': (use) => use(stream),
  'a capture': (use) => stream.capture(use).close(),
  'a builder of explicit nodes': (use) => {
    using definition = new GraphDefinition(device);
    use(definition.start());
  },
};

describe.each(Object.entries(targets))('enqueue on %s', (_, withTarget) => {
  const enqueue = (work) => withTarget((target) => target.enqueue(work));

  test("makes the device's context current, and then the caller's again, whatever happens", () => {
    device.setCurrent();
    const own = cu.cuCtxGetCurrent();
    const works = [() => {}, () => second.setCurrent(), () => cu.cuCtxSetCurrent(null)];
    for (const setCaller of [() => device.setCurrent(), ...works.slice(1)]) {
      for (const work of works) {
        setCaller();
        const caller = cu.cuCtxGetCurrent();
        enqueue(() => (expect(cu.cuCtxGetCurrent()).toBe(own), work()));
        expect(cu.cuCtxGetCurrent()).toBe(caller);
        expect(() => enqueue(() => (work(), JSON.parse('{')))).toThrow(SyntaxError);
        expect(cu.cuCtxGetCurrent()).toBe(caller);
      }
    }
  });

  test('gives the address of the first element', () => {
    using matrix = stream.zeros([4, 8], 'int32');
    const column = matrix.slice({}, 3);
    let addresses;
    enqueue(({ read, write }) => {
      addresses = [read(matrix.slice(1)), write(matrix.buffer), write(column, { strided: true })];
    });
    expect(addresses.map((each) => each - matrix.address)).toEqual([32n, 0n, 12n]);
  });

  const matrix = stream.zeros([4, 8], 'int32');
  const overlapping = StridedMemoryView.from(matrix, { shape: [2, 2], strides: [1, 1] });
  const [closed, closedEvent] = [stream.empty(1, 'int32'), device.createEvent()];
  for (const each of [closed, closedEvent]) each.close();
  const elsewhere = second.createStream().empty(1, 'int32');
  const openDefinition = new GraphDefinition(device);
  const glBuffer = GraphicsResource.fromGLBuffer(device, 32);
  test.each([
    ['ERR_CLOSED', ({ read }) => read(closed)],
    ['ERR_WRONG_DEVICE', ({ read }) => read(elsewhere)],
    ['ERR_INVALID_ARG_TYPE', ({ read }) => read(new Float32Array(1))],
    ['ERR_INVALID_ARG_TYPE', ({ write }) => write(matrix.address)],
    ['ERR_NOT_CONTIGUOUS', ({ read }) => read(matrix.permute([1, 0]))],
    ['ERR_NOT_CONTIGUOUS', ({ write }) => write(matrix.slice({ step: 2 }))],
    ['ERR_READ_ONLY', ({ write }) => write(StridedMemoryView.from(matrix, { readonly: true }))],
    ['ERR_INVALID_ARG_VALUE', ({ write }) => write(overlapping, { strided: true })],
    ['ERR_UNSUPPORTED_OPTION', ({ read }) => read(matrix, { strides: true })],
    ['ERR_OUT_OF_RANGE', ({ scratch }) => scratch(-1)],
    ['ERR_INVALID_ARG_TYPE', ({ keep }) => keep({ close() {} })],
    ['ERR_CLOSED', ({ keep }) => keep(closedEvent)],
    ['ERR_WRONG_DEVICE', ({ keep }) => keep(elsewhere)],
    ['ERR_INVALID_ARG_VALUE', ({ keep }) => keep(openDefinition)],
    ['ERR_INVALID_ARG_VALUE', ({ keep }) => keep(glBuffer)],
    ['ERR_INVALID_ARG_TYPE', 'work'],
    ['ERR_INVALID_ARG_TYPE', async () => expect.unreachable()],
    ['ERR_INVALID_ARG_TYPE', () => Promise.resolve()],
  ])('refuses misuse %#, with %s', (errorCode, work) => {
    expect(thrownBy(() => enqueue(work)).code).toBe(errorCode);
  });

  test('gives a scope that ends with its function', () => {
    let scope;
    enqueue((given) => (scope = given));
    const { read, write, scratch, keep } = scope;
    for (const use of [() => scope.handle, ...[read, write, keep].map((f) => () => f(matrix))]) {
      expect(thrownBy(use).code).toBe('ERR_INVALID_STATE');
    }
    expect(thrownBy(() => scratch(1)).code).toBe('ERR_INVALID_STATE');
  });

  test('keeps memory that the work closes until the work returns', () => {
    const [x, y] = [stream.uploadSync(pattern(64)), stream.empty(64, 'uint8')];
    enqueue(({ handle, read, write }) => {
      const from = read(x);
      fake.takeCalls();
      x.close();
      expect(fake.takeCalls()).not.toContain('cuMemFreeAsync');
      cu.cuMemcpyDtoDAsync(write(y), from, 64, handle);
    });
    y.close();
  });

  test('lets go of a borrowed stream when that is closed, though it was kept', async () => {
    device.setCurrent();
    const raw = cu.cuStreamCreate(1);
    const lent = device.borrowStream(raw);
    withTarget((target) => {
      target.enqueue(({ keep }) => keep(lent));
      lent.close();
      cu.cuStreamDestroy(raw);
    });
    await device.done();
    expect(fake.takeViolations()).toEqual([]);
  });

  test("keeps an event's handle, though the event moves on or is another device's", () => {
    using far = second.createStream();
    using event = far.record();
    enqueue(({ keep }) => {
      const { handle } = event;
      keep(event);
      far.record(event).close();
      expect(cu.cuEventQuery(handle)).toBeTypeOf('boolean');
    });
  });

  test('keeps its scratch until it returns, though an inner one asked for that', () => {
    withTarget((target) =>
      target.enqueue(({ scratch }) => {
        fake.takeCalls();
        target.enqueue(() => scratch(2 ** 21));
        expect(fake.takeCalls()).not.toContain('cuMemFreeAsync');
      }),
    );
  });

  test('leaks nothing, whichever driver call fails', async () => {
    const problems = await failEachCall(
      () => {
        using x = stream.empty(64, 'uint8');
        using plan = new CudaObject(device, () => {});
        enqueue(({ handle, read, scratch, keep }) => {
          keep(plan);
          cu.cuMemcpyDtoDAsync(scratch(64), read(x), 64, handle);
        });
      },
      { except: ['cuCtxGetCurrent', 'cuCtxSetCurrent', 'cuStreamEndCapture'] },
    );
    expect(problems).toEqual([]);
  });
});

describe('on a stream', () => {
  test('the work follows an upload that is still filling its memory', async () => {
    const length = 2 ** 22;
    using x = other.empty(length, 'uint8');
    using y = stream.empty(length, 'uint8');
    const uploading = other.upload(pattern(length), { into: x });
    stream.enqueue(({ handle, read, write }) =>
      cu.cuMemcpyDtoDAsync(write(y), read(x), length, handle),
    );
    expect(sameBytes(await stream.download(y), pattern(length))).toBe(true);
    await uploading;
  });

  test('what it keeps is released after the work, in the context', async () => {
    using busy = device.createStream();
    using held = holding(busy);
    const contexts = [];
    const plan = new CudaObject(device, () => void contexts.push(cu.cuCtxGetCurrent()));
    busy.enqueue(({ keep }) => keep(plan));
    plan.close();
    await turn();
    expect([plan.closed, contexts]).toEqual([true, []]);
    held[Symbol.dispose]();
    await vi.waitFor(() => expect(contexts).toHaveLength(1));
    device.setCurrent();
    expect(contexts).toEqual([cu.cuCtxGetCurrent()]);
  });

  test('the stream outlasts a close inside the work', () => {
    const brief = device.createStream();
    brief.enqueue(({ handle, scratch }) => {
      const address = scratch(4);
      brief.close();
      cu.cuMemsetD32Async(address, 0, 1, handle);
      expect(fake.takeCalls()).not.toContain('cuStreamDestroy');
    });
    expect(thrownBy(() => brief.enqueue(() => {})).code).toBe('ERR_CLOSED');
  });

  test('no free of ours lands in a capture that the work has begun', async () => {
    using fresh = device.createStream();
    const x = fresh.allocate(2 ** 21);
    fresh.enqueue(({ handle }) => {
      cu.cuStreamBeginCapture(handle, cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED);
      fake.takeCalls();
      x.close();
      expect(fake.takeCalls()).not.toContain('cuMemFreeAsync');
      cu.cuGraphDestroy(cu.cuStreamEndCapture(handle));
    });
    await vi.waitFor(() => expect(fake.takeCalls()).toContain('cuMemFreeAsync'));
  });

  test('a loop of it gets its scratch memory back without the driver, unlike after handle', () => {
    using fresh = device.createStream();
    const allocations = () => {
      fake.takeCalls();
      for (let i = 0; i < 100; i++) fresh.enqueue(({ handle, scratch }) => [handle, scratch(1024)]);
      return fake.takeCalls().filter((call) => call === 'cuMemAllocFromPoolAsync').length;
    };
    expect(allocations()).toBeLessThanOrEqual(16);
    expect(fresh.handle).not.toBe(0n);
    expect(allocations()).toBe(100);
  });
});

describe('in a graph', () => {
  test('all that the work names lasts until the definition and the graph are closed', async () => {
    const live = () => ['allocations', 'libraries'].map((name) => fake.live(name));
    await turn();
    const [before, release] = [live(), vi.fn()];
    const own = ObjectCode.deserialize(code.serialize());
    own.loadSync(device);
    const [x, plan] = [stream.empty(2 ** 21, 'uint8'), new CudaObject(device, release)];
    const definition = stream.capture((c) =>
      c.enqueue(({ read, scratch, keep }) => [
        read(x),
        scratch(2 ** 21),
        keep(plan),
        keep(own.getKernel('touch')),
      ]),
    );
    const graph = definition.instantiate();
    for (const each of [x, plan, own, definition]) each.close();
    await turn();
    expect([live(), release.mock.calls]).toEqual([[before[0] + 2, before[1] + 1], []]);
    graph.close();
    await vi.waitFor(() => expect([live(), release.mock.calls]).toEqual([before, [[]]]));
  });

  test('graph memory that the work closes is freed after all of the work', () => {
    using resource = new GraphMemoryResource(device);
    using definition = stream.capture((c) => {
      const x = c.empty(1, 'int32', { resource });
      c.enqueue(({ write }) => {
        const address = write(x);
        x.close();
        c.launch(code.getKernel('touch'), one, address);
      });
    });
    const types = definition.nodes.map(({ type }) => type).filter((type) => type !== 'empty');
    expect(types).toEqual(['allocate', 'kernel', 'free']);
    expect(
      definition.nodes.every(({ predecessors }, i) => predecessors.length === Math.min(i, 1)),
    ).toBe(true);
  });

  test('the work of one builder lies between the allocation and the free of another', () => {
    using resource = new GraphMemoryResource(device);
    using definition = new GraphDefinition(device);
    const x = definition.start().empty(1, 'int32', { resource });
    const user = definition.start();
    let kernel;
    user.enqueue(({ write }) => (kernel = user.launch(code.getKernel('touch'), one, write(x))));
    const before = (node) => node.predecessors.flatMap((each) => [each, ...before(each)]);
    expect(before(kernel).map(({ type }) => type)).toContain('allocate');
    expect(before(definition.start().free(x))).toContain(kernel);
  });

  test('code that it keeps is unloaded after the graph is destroyed', async () => {
    const own = ObjectCode.deserialize(code.serialize());
    own.loadSync(device);
    const definition = stream.capture((c) => c.enqueue(({ keep }) => keep(own)));
    await device.done();
    own.close();
    fake.takeCalls();
    definition.close();
    const calls = fake.takeCalls().filter((call) => /GraphDestroy|Unload/.test(call));
    expect(calls).toEqual(['cuGraphDestroy', 'cuLibraryUnload']);
  });

  test.each([
    ['a free', 'ERR_INVALID_STATE', (c, _, x) => c.free(x)],
    ['to lend its stream', 'ERR_INVALID_ARG_TYPE', (_, scope) => device.borrowStream(scope)],
    ['more after a close', 'ERR_CLOSED', (c, { scratch }) => [c.definition.close(), scratch(1)]],
  ])('the work is refused %s', (_, errorCode, misuse) => {
    using resource = new GraphMemoryResource(device);
    using definition = new GraphDefinition(device);
    const c = definition.start();
    using x = c.empty(1, 'int32', { resource });
    expect(thrownBy(() => c.enqueue((scope) => misuse(c, scope, x))).code).toBe(errorCode);
  });

  test("a fork that the work makes of a definition's builder lasts as that does", () => {
    using definition = new GraphDefinition(device);
    const builder = definition.start();
    let fork;
    builder.enqueue(() => (fork = builder.fork()));
    expect(fork.record().type).toBe('empty');
  });

  test('a graph cannot be updated to keep itself', () => {
    using empty = stream.capture(() => {});
    using graph = empty.instantiate();
    using keeping = stream.capture((c) => c.enqueue(({ keep }) => keep(graph)));
    expect(() => graph.update(keeping)).toThrow('cannot keep itself');
  });
});

test("a library's own object needs a device and a release, and is closed once", () => {
  expect(thrownBy(() => new CudaObject({}, () => {})).code).toBe('ERR_INVALID_ARG_TYPE');
  expect(thrownBy(() => new CudaObject(device)).code).toBe('ERR_INVALID_ARG_TYPE');
  const release = vi.fn();
  {
    using plan = new CudaObject(device, release);
    plan.close();
  }
  expect(release.mock.contexts).toEqual([undefined]);
});

test('releaseWhenIdle waits until no stream of the device has work', async () => {
  await device.done();
  const release = vi.fn();
  releaseWhenIdle(device, release);
  expect(release).toHaveBeenCalledTimes(1);
  {
    using _ = holding(other);
    other.zeros(1, 'int32').close();
    releaseWhenIdle(device, release);
    await turn();
    expect(release).toHaveBeenCalledTimes(1);
  }
  await vi.waitFor(() => expect(release).toHaveBeenCalledTimes(2));
});
