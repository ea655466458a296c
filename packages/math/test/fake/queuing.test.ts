// What holds for every function that queues work. It is one file so that each kernel is compiled once.
import { cuCtxGetCurrent, cuCtxSetCurrent } from '@cuda-ts/bindings/driver';
import { Device, Program } from '@cuda-ts/core';
import { clearPlans, SparseMatrix } from '@cuda-ts/math';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { isPending } from '../../../../test/support.js';
import { newInput, queuing, triplets } from './every-call.js';
import {
  fake,
  fakeMath,
  isSlow,
  namesOf,
  newStream,
  takeQueued,
  takeWork,
  watchForLeaks,
} from './machine.js';

async function operandsOn(ordinal) {
  const stream = Device.get(ordinal).createStream();
  const sparse = await SparseMatrix.fromTriplets(stream, triplets());
  return { stream, x: newInput(stream), sparse };
}

const [{ stream, x, sparse }, second] = [await operandsOn(0), await operandsOn(1)];
const compileSync = vi.spyOn(Program.prototype, 'compileSync');

describe.for(queuing)('$title', ({ call, args }) => {
  const given = args(x, sparse);

  test('is prepared off this thread, and then makes no slow call', async () => {
    clearPlans();
    compileSync.mockClear();
    await call.prepare(stream, ...given);
    const preparing = fakeMath.takeCalls();
    const blocking = preparing.filter((each) => each.isOnJsThread && (isSlow(each) || each.runs));
    expect(namesOf(blocking)).toEqual([]);
    expect(preparing.flatMap(({ addresses = [] }) => addresses)).not.toContain(stream.use(x));

    fake.takeCalls();
    call(stream, ...given).close();
    const calls = fakeMath.takeCalls().filter(({ isOnJsThread }) => isOnJsThread);
    expect(calls.some(({ runs }) => runs)).toBe(true);
    expect(namesOf(calls.filter(isSlow))).toEqual([]);
    expect(fake.takeCalls().filter((name) => /Synchronize|LibraryLoad/.test(name))).toEqual([]);
    expect(compileSync).not.toHaveBeenCalled();
  });

  test('waits for a stream that writes its operand, and is waited for', async () => {
    const [writer, reader] = [newStream(), newStream()];
    await call.prepare(stream, ...given);
    takeQueued();
    using held = holding(writer);
    writer.fill(x, 1);
    using result = call(stream, ...given);
    using copy = reader.copy(result);
    const queued = takeQueued();
    expect(queued.map((each) => [each.stream, each.runs()])).toEqual([[stream.handle, 0]]);
    expect(await isPending(reader.done())).toBe(true);
    held[Symbol.dispose]();
    await reader.download(copy);
    expect(queued[0].runs()).toBe(1);
  });

  test('holds up a later write to its operand, which may be closed at once', async () => {
    const [input, writer] = [newInput(stream), newStream()];
    call(stream, ...given).close();
    {
      using _ = holding(stream);
      call(stream, ...args(input, sparse)).close();
      writer.fill(input, 1);
      input.close();
      expect(await isPending(writer.done())).toBe(true);
    }
    await writer.done();
  });

  test('has a workspace for each stream', async () => {
    const streams = [newStream(), newStream(), newStream()];
    call(stream, ...given).close();
    takeQueued();
    using _ = holding(...streams);
    for (const each of streams) call(each, ...given).close();
    const queued = takeQueued();
    expect(queued.map((each) => each.stream)).toEqual(streams.map(({ handle }) => handle));
    expect(new Set([0n, ...queued.map(({ workspace }) => workspace)]).size).toBe(4);
  });

  test('runs only when its graph does, and its memory goes with the graph', async () => {
    const expectNoLeak = await watchForLeaks();
    {
      let result;
      takeWork();
      using definition = stream.capture((builder) => void (result = call(builder, ...given)));
      using _ = result;
      expect(takeWork().filter((name) => !name.includes('Alloc'))).toEqual([]);
      const [captured] = takeQueued();
      using graph = definition.instantiate();
      clearPlans();
      expect(captured.runs()).toBe(0);
      for (let i = 0; i < 2; i++) graph.launch(stream);
      await stream.done();
      expect(captured.runs()).toBe(2);
    }
    await expectNoLeak();
  });

  test("works on a second device, and leaves the caller's context as it was", async () => {
    const original = cuCtxGetCurrent();
    onTestFinished(() => cuCtxSetCurrent(original));
    call(stream, ...given).close();
    takeQueued();
    Device.get(0).setCurrent();
    const caller = cuCtxGetCurrent();
    await call.prepare(second.stream, ...args(second.x, second.sparse));
    call(second.stream, ...args(second.x, second.sparse)).close();
    expect(cuCtxGetCurrent()).toBe(caller);
    expect(new Set(takeQueued().map(({ device }) => device))).toEqual(new Set([1]));
  });

  test('refuses a closed stream, and leaks nothing', async () => {
    const closed = newStream();
    closed.close();
    const expectNoLeak = await watchForLeaks();
    expect(() => call(closed, ...given)).toThrow(expect.objectContaining({ code: 'ERR_CLOSED' }));
    expect(takeQueued()).toEqual([]);
    await expectNoLeak();
  });
});
