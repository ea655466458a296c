import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { CUptiResult } from '@cuda-ts/bindings/cupti';
import { Device } from '@cuda-ts/core';
import { profile, profileSync } from '@cuda-ts/core/profiler';
import { describe, expect, test, vi } from 'vitest';
import {
  folderWith,
  isPending,
  printed,
  rejectionOf,
  root,
  runScript,
  thrownBy,
} from '../../../../../test/support.js';
import { callsOf, fake, fakeCupti, prelude, spansOf } from './machine.js';

const never = () => new Promise(() => {});
const kernel = (name) => () => fakeCupti.run({ kernel: name, duration: 1 });
const startWorker = (source) =>
  new Worker(`${prelude} import { parentPort } from 'node:worker_threads'; ${source}`, {
    eval: true,
  });

async function expectToWork() {
  expect(callsOf((await profile(kernel('next'))).kernels)).toEqual({ next: 1 });
}

function untilCalled(name) {
  return vi.waitUntil(() => fakeCupti.takeCalls().includes(name), { timeout: 10_000, interval: 1 });
}

test('it subscribes before all else, and flushes after it has disabled each kind', async () => {
  await expectToWork();
  fakeCupti.takeCalls();
  await profile(() => expect(fakeCupti.isIdle()).toBe(false));
  expect(fakeCupti.takeCalls()).toEqual([
    'cuptiSubscribe',
    'cuptiActivityRegisterCallbacks',
    'cuptiActivityFlushAll',
    ...Array(4).fill('cuptiActivityEnable'),
    ...Array(4).fill('cuptiActivityDisable'),
    'cuptiActivityFlushAll',
    'cuptiUnsubscribe',
  ]);
});

describe('waiting', () => {
  test('covers the GPUs that are in use, and makes no context on the others', async () => {
    const stream = Device.get(1).createStream();
    fake.takeCalls();
    let queued;
    const hasQueued = new Promise((resolve) => (queued = resolve));
    const pending = profile(() => queued(fake.hold(stream.handle)));
    await hasQueued;
    expect(await isPending(pending)).toBe(true);
    kernel('late')();
    fake.resume(stream.handle);
    expect(callsOf((await pending).kernels)).toEqual({ late: 1 });
    expect(fake.takeCalls()).not.toContain('cuDevicePrimaryCtxRetain');
  });

  test.each(['cuptiActivityEnable', 'cuptiActivityDisable', 'cuptiActivityFlushAll'])(
    'for %s leaves the event loop free, and an abort ends it',
    async (call) => {
      const controller = new AbortController();
      fakeCupti.hold(call);
      const aborted = profile(kernel('first'), { signal: controller.signal });
      await untilCalled(call);
      controller.abort('enough');
      await expect(aborted).rejects.toBe('enough');
      const next = expectToWork();
      fakeCupti.reset();
      await next;
    },
  );

  test('for the function ends on an abort, even one that it makes itself', async () => {
    for (const after of [never, () => Promise.reject(new Error('unheard'))]) {
      const controller = new AbortController();
      const work = () => {
        kernel('first')();
        controller.abort('enough');
        return after();
      };
      await expect(profile(work, { signal: controller.signal })).rejects.toBe('enough');
      await expectToWork();
    }
  });

  test('does not begin with a signal that has aborted', async () => {
    await expect(profile(never, { signal: AbortSignal.abort('no') })).rejects.toBe('no');
    expect(fakeCupti.takeCalls()).toEqual([]);
  });
});

describe('a failure', () => {
  test('of the function is passed on, and its records are not in the next profile', async () => {
    const error = new Error('mine');
    const fail = () => {
      kernel('first')();
      throw error;
    };
    expect(await rejectionOf(profile(fail))).toBe(error);
    expect(thrownBy(() => profileSync(fail))).toBe(error);
    expect(callsOf(profileSync(kernel('next')).kernels)).toEqual({ next: 1 });
  });

  test.each([
    ['cuptiSubscribe', 'MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED', /Nsight.*run without it/],
    ['cuptiSubscribe', 'NOT_INITIALIZED', /no newer than the driver/],
    ['cuptiSubscribe', 'UNKNOWN', /no newer than the driver/],
    ['cuptiActivityRegisterCallbacks', 'UNKNOWN', /failed/],
    ['cuptiActivityEnable', 'INSUFFICIENT_PRIVILEGES', /only administrators profile: run as/],
    ['cuptiActivityEnable', 'INVALID_DEVICE', /as new as the GPU/],
    ['cuptiActivityFlushAll', 'UNKNOWN', /failed/],
  ])('of %s with %s gives no report', async (call, status, message) => {
    const code = `CUPTI_ERROR_${status}`;
    const expected = { code, call, message: expect.stringMatching(message) };
    const work = vi.fn();
    fakeCupti.fail(call, CUptiResult[code]);
    expect(await rejectionOf(profile(work))).toMatchObject(expected);
    expect(thrownBy(() => profileSync(work))).toMatchObject(expected);
    expect(work).toHaveBeenCalledTimes(call === 'cuptiActivityFlushAll' ? 2 : 0);
    expect(fakeCupti.isIdle()).toBe(true);
    fakeCupti.reset();
    await expectToWork();
  });

  test('comes from a GPU that CUPTI does not know, once that is in use', () => {
    const script = `${prelude}
      fakeCupti.refuseMajor(8);
      const attempt = (work) => profile(work).then(() => 'reported', (e) => e.code + ' ' + e.message);
      console.log(await attempt(() => Device.get(0).createStream()));
      console.log(await attempt(() => Device.get(1).createStream()));
      console.log(await attempt(() => console.log('ran')));`;
    const refusal = expect.stringMatching(/^ERR_NOT_SUPPORTED .* device 1 \(Fake GPU 1, sm_86\)/);
    expect(runScript(script).stdout.split('\n')).toEqual(['reported', refusal, refusal]);
  });

  test('comes from a fault that the function did not wait to see', () => {
    const script = `${prelude}
      Device.get().createStream();
      await profile(() => fake.fault(0, 700)).catch((error) => console.log(error.code));
      process.on('exit', () => console.log(fakeCupti.isIdle()));`;
    expect(runScript(script)).toEqual(printed('ERR_CONTEXT_LOST\ntrue'));
  });

  test('to find CUPTI names the cure', () => {
    const script = `
      import '${root}test/fake-driver/load.mjs';
      import { profile } from '@cuda-ts/core/profiler';
      await profile(() => console.log('ran')).catch((error) => console.log(error.code, error.message));`;
    expect(runScript(script, { CUDA_TS_TOOLKIT: folderWith() }).stdout).toMatch(
      /^ERR_CUDA_NOT_FOUND No cupti for CUDA 1\d was found[^]*cuda-ts install 1\d\.\d+ --with cupti/,
    );
  });
});

describe('one at a time', () => {
  test('holds for a profile inside another or beside it, which goes on', async () => {
    const outer = profile(async () => {
      kernel('outer')();
      return [await rejectionOf(profile(never)), thrownBy(() => profileSync(() => 0))];
    });
    const beside = await rejectionOf(profile(never));
    const { result, kernels } = await outer;
    expect([beside, ...result].map(({ code }) => code)).toEqual(Array(3).fill('ERR_PROFILER_BUSY'));
    expect(callsOf(kernels)).toEqual({ outer: 1 });
  });

  test("holds across threads, and a profile has its workers' ranges", async () => {
    const report = await profile(async () => {
      const worker = startWorker(`
        const error = await range('in a worker', () => profile(() => 0).catch((error) => error));
        parentPort.postMessage(error.code);`);
      const { threadId } = worker;
      const [[code]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
      kernel('after its end')();
      return { code, threadId };
    });
    expect(report.result.code).toBe('ERR_PROFILER_BUSY');
    expect(await spansOf(report)).toMatchObject([
      { name: 'in a worker', track: `JavaScript, Worker ${report.result.threadId}` },
      { name: 'after its end' },
    ]);
  });

  test.each([
    'cuptiActivityEnable',
    'its function',
    'cuptiActivityDisable',
    'cuptiActivityFlushAll',
  ])('ends with a worker that is terminated in %s', async (place) => {
    fakeCupti.hold(place);
    const worker = startWorker(`
        await profile(() => {
          fakeCupti.run({ kernel: 'first', count: 10_000 });
          if (${place === 'its function'}) for (parentPort.postMessage(0); ; ) range('r', () => 0);
        });`);
    await (place === 'its function' ? once(worker, 'message') : untilCalled(place));
    const ended = worker.terminate();
    fakeCupti.reset();
    await ended;
    expect(fakeCupti.isIdle()).toBe(true);
    await expectToWork();
  });
});

test('a worker that starts between the import and the first profile has its ranges recorded', () => {
  const ranging = `${prelude}
    import { parentPort } from 'node:worker_threads';
    parentPort.once('message', () => range('in a worker', () => 0));`;
  const script = `${prelude}
    import { once } from 'node:events';
    import { Worker } from 'node:worker_threads';
    const worker = new Worker(${JSON.stringify(ranging)}, { eval: true });
    const { ranges } = await profile(() => (worker.postMessage(0), once(worker, 'exit')));
    console.log(ranges.map(({ name }) => name));`;
  expect(runScript(script)).toEqual(printed("[ 'in a worker' ]"));
});

test('the process can exit in the middle, while records arrive', () => {
  const script = `${prelude}
    await profile(() => {
      fakeCupti.runAsync({ kernel: 'k', duration: 1, count: 200_000 });
      range('r', () => process.exit(3));
    });`;
  expect(runScript(script)).toEqual(printed('', 3));
});

test('profileSync refuses a function that would go on after it', async () => {
  expect(() => profileSync(async () => 0)).toThrow(/^work must be synchronous/);
  expect(() => profileSync(() => Promise.resolve())).toThrow(/^work must be synchronous/);
  await expectToWork();
});

test('a capture cannot be profiled from inside', () => {
  const stream = Device.get().createStream();
  for (const call of [profile, profileSync]) {
    expect(() => stream.capture(() => void call(() => 0))).toThrow('inside a capture');
  }
});
