// What holds for every solver, and for the making of a sparse matrix.
import {
  cuCtxGetCurrent,
  cuCtxSetCurrent,
  cuGraphDestroy,
  cuStreamBeginCapture,
  CUstreamCaptureMode,
  cuStreamEndCapture,
} from '@cuda-ts/bindings/driver';
import { Device, Program } from '@cuda-ts/core';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { holding } from '../../../../test/failures.js';
import { isPending, rejectionOf } from '../../../../test/support.js';
import { newInput, titled, waiting } from './every-call.js';
import {
  close,
  fakeMath,
  isSlow,
  namesOf,
  newStream,
  takeQueued,
  takeWork,
  watchForLeaks,
} from './machine.js';

const [stream, second] = [0, 1].map((ordinal) => Device.get(ordinal).createStream());
const [x, onSecond] = [stream, second].map(newInput);
const compileSync = vi.spyOn(Program.prototype, 'compileSync');

function keepContext() {
  const original = cuCtxGetCurrent();
  onTestFinished(() => cuCtxSetCurrent(original));
  Device.get(0).setCurrent();
  return cuCtxGetCurrent();
}

test.for(titled(waiting, 'a small solve', 'cholesky'))(
  '$title, while it compiles for a new dtype, needs neither its input nor its stream',
  async ({ start }) => {
    const [own, input] = [newStream(), stream.zeros([10, 16, 16], 'complex64')];
    compileSync.mockClear();
    const result = start(own, input);
    input.close();
    own.close();
    close(await result);
    expect(compileSync).not.toHaveBeenCalled();
  },
);

describe.for(waiting)('$title', ({ start, block, hasLibrary }) => {
  test("makes no slow call on this thread, and gives no library the user's memory", async () => {
    compileSync.mockClear();
    close(await start(stream, x));
    const calls = fakeMath.takeCalls();
    expect(calls.some(({ runs }) => runs)).toBe(hasLibrary);
    expect(namesOf(calls.filter((each) => each.isOnJsThread && isSlow(each)))).toEqual([]);
    expect(calls.flatMap(({ addresses = [] }) => addresses)).not.toContain(stream.use(x));
    expect(compileSync).not.toHaveBeenCalled();
  });

  test('takes an input that is closed at once, and leaks nothing', async () => {
    close(await start(stream, x));
    const expectNoLeak = await watchForLeaks();
    const input = newInput(stream);
    const result = start(stream, input);
    input.close();
    close(await result);
    close(block(stream, x));
    await expectNoLeak();
  });

  test("works on a second device, and leaves the caller's context as it was", async () => {
    const caller = keepContext();
    close(await start(second, onSecond));
    close(block(second, onSecond));
    expect(cuCtxGetCurrent()).toBe(caller);
    expect(new Set(takeQueued().map(({ device }) => device))).toEqual(
      new Set(hasLibrary ? [1] : []),
    );
  });

  test('takes an input on another device, at every call', async () => {
    for (let call = 0; call < 2; call++) {
      const result = await start(stream, onSecond);
      const arrays = result.close ? [result] : Object.values(result);
      expect(arrays.map((each) => each.deviceOrdinal ?? each.csr.values.deviceOrdinal)).toEqual(
        arrays.map(() => 0),
      );
      close(result);
    }
  });

  test("refuses a graph's builder, and the capture goes on", async () => {
    let refused = Promise.resolve();
    using definition = stream.capture((builder) => {
      expect(() => block(builder, x)).toThrow('which a graph cannot do');
      refused = rejectionOf(start(builder, x));
      builder.fill(x, 0);
    });
    expect(await refused).toMatchObject({ code: 'ERR_INVALID_ARG_TYPE' });
    expect([definition.nodes.length, fakeMath.takeCalls()]).toEqual([1, []]);
  });
});

describe.for(titled(waiting, 'solve', 'a small solve', 'svd of a batch', 'fromCsr'))(
  '$title',
  ({ start, block }) => {
    test('waits for a stream that writes its input', async () => {
      const writer = newStream();
      using held = holding(writer);
      writer.fill(x, 1);
      const result = start(stream, x);
      expect(await isPending(result)).toBe(true);
      expect(takeQueued().filter(({ runs }) => runs() > 0)).toEqual([]);
      held[Symbol.dispose]();
      close(await result);
    });

    test('takes a stream that is closed at once', async () => {
      close(await start(stream, x));
      const expectNoLeak = await watchForLeaks();
      const own = newStream();
      const result = start(own, x);
      own.close();
      close(await result);
      await expectNoLeak();
    });

    test('does not wait for work that is queued after it', async () => {
      const result = start(stream, x);
      using _ = holding(stream);
      stream.fill(x, 1);
      close(await result);
      expect(await isPending(stream.done())).toBe(true);
    });

    test('refuses a stream that another library is capturing, before it queues anything', async () => {
      const captured = newStream();
      keepContext();
      await stream.done();
      cuStreamBeginCapture(captured.handle, CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED);
      try {
        takeWork();
        expect(() => close(block(captured, x))).toThrow(/captur/);
        await expect(start(captured, x)).rejects.toThrow(/captur/);
        expect(takeWork()).toEqual([]);
      } finally {
        cuGraphDestroy(cuStreamEndCapture(captured.handle));
      }
    });
  },
);
