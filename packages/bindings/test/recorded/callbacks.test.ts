import { writeHostMemory } from '@cuda-ts/bindings';
import * as cu from '@cuda-ts/bindings/driver';
import * as nvrtc from '@cuda-ts/bindings/nvrtc';
import { describe, expect, test, vi } from 'vitest';
import { printed, runScript, thrownBy } from '../../../../test/support.js';
import { called, peekWord, play, pokeWord, recorder, stored } from '../recorder/library.js';

/** Makes a call, and returns the C arguments that `symbol` got. */
function wordsOf(symbol, call, behaviour = () => {}) {
  let got;
  play({ [symbol]: (...words) => behaviour(...(got = words)) });
  call();
  return got;
}

/** Lets what is queued be delivered. */
const settled = () => cu.cuInit.async(0);

test("the driver's thread returns while JavaScript is busy, and the call comes later", async () => {
  const listener = vi.fn();
  const [, callback, userData] = wordsOf('cuStreamAddCallback', () =>
    cu.cuStreamAddCallback(5n, listener, 0),
  );
  // JavaScript waits here for that thread.
  recorder.invokeOnThread(callback, 5n, 700n, userData);
  recorder.invokeOnThread(callback, 5n, 700n, userData);
  expect(listener).not.toHaveBeenCalled();
  await settled();
  expect(listener.mock.calls).toEqual([[5n, 700]]);
});

test('what a callback is lent is copied, and it is heard until it is unregistered', async () => {
  const listener = vi.fn();
  const [callback, userData] = wordsOf(
    'cuLogsRegisterCallback',
    () => cu.cuLogsRegisterCallback(listener),
    (_callback, _data, handle) => pokeWord(handle, 9),
  );
  const message = stored(Buffer.from('first, and more'));
  recorder.invokeOnThread(callback, userData, 1n, message, 5n);
  writeHostMemory(message, Buffer.from('again'));
  recorder.invokeOnThread(callback, userData, 0n, message, 5n);
  // Another kind of handle with the same value is another matter.
  cu.cuDeviceUnregisterAsyncNotification(0, 9n);
  recorder.invokeOnThread(callback, userData, 0n, message, 1n);
  cu.cuLogsUnregisterCallback(9n);
  recorder.invokeOnThread(callback, userData, 0n, message, 2n);
  await settled();
  expect(listener.mock.calls).toEqual([
    [1, 'first'],
    [0, 'again'],
    [0, 'a'],
  ]);
});

test('a notification brings its struct', async () => {
  const listener = vi.fn();
  const [, callback, userData] = wordsOf('cuDeviceRegisterAsyncNotification', () =>
    cu.cuDeviceRegisterAsyncNotification(0, listener),
  );
  const info = stored(BigUint64Array.of(1n, 4096n));
  recorder.invokeOnThread(callback, info, userData, 3n);
  pokeWord(info + 8n, 0);
  await settled();
  expect(listener.mock.calls).toEqual([
    [{ type: 1, info: { overBudget: { bytesOverBudget: 4096n } } }, 3n],
  ]);
});

test("a graph's host function is called at every replay, and is given back as itself", async () => {
  const [node, captured] = [vi.fn(), vi.fn()];
  let parameters;
  wordsOf(
    'cuGraphAddHostNode',
    () => cu.cuGraphAddHostNode(1n, [], { fn: node }),
    (...words) => {
      parameters = [peekWord(words[4]), peekWord(words[4] + 8n)];
    },
  );
  play({
    cuStreamIsCapturing: (_stream, status) => pokeWord(status, 1, 4),
    cuGraphHostNodeGetParams: (_node, out) => writeHostMemory(out, BigUint64Array.from(parameters)),
  });
  const [, ...launched] = wordsOf('cuLaunchHostFunc', () => cu.cuLaunchHostFunc(5n, captured));
  for (const words of [parameters, launched, parameters, launched])
    recorder.invokeOnThread(...words);
  expect(called).not.toContain('cuStreamAddCallback');
  await settled();
  expect([node.mock.calls, captured.mock.calls]).toEqual([
    [[], []],
    [[], []],
  ]);
  expect(cu.cuGraphHostNodeGetParams(1n).fn).toBe(node);
});

test('a host function runs even if the callback that clears up after it is refused', async () => {
  const listener = vi.fn();
  play({ cuStreamAddCallback: () => 801 });
  const [, ...words] = wordsOf('cuLaunchHostFunc', () => cu.cuLaunchHostFunc(5n, listener));
  recorder.invokeOnThread(...words);
  await settled();
  expect(listener).toHaveBeenCalledOnce();
});

test('a function given to a call that fails is not kept', async () => {
  const listener = vi.fn();
  const [, userData, callback] = wordsOf(
    'cuUserObjectCreate',
    () => thrownBy(() => cu.cuUserObjectCreate(listener, 1, 1)),
    () => 1,
  );
  recorder.invokeOnThread(callback, userData);
  await settled();
  expect(listener).not.toHaveBeenCalled();
});

describe('a function that answers during the call', () => {
  const ask = (answer) => {
    play({
      cuOccupancyMaxPotentialBlockSize(grid, block, _function, callback) {
        pokeWord(grid, recorder.invoke(callback, 32n), 4);
        pokeWord(block, recorder.invoke(callback, 64n), 4);
      },
    });
    return cu.cuOccupancyMaxPotentialBlockSize(1n, answer, 0, 0);
  };

  test('can make the same call itself', () => {
    expect(ask((size) => size + ask(() => 1000).blockSize)).toEqual({
      minGridSize: 1032,
      blockSize: 1064,
    });
  });

  test('fails the call if it throws or answers nonsense', () => {
    const error = new Error('mine');
    const throwing = vi.fn(() => {
      throw error;
    });
    expect(thrownBy(() => ask(throwing))).toBe(error);
    expect(throwing).toHaveBeenCalledOnce();
    expect(() => ask(() => -1)).toThrow('blockSizeToDynamicSMemSize.result must be an integer');
  });
});

test('a cancel flag that was seen set stays set, and must be in shared memory', () => {
  const flag = new Int32Array(new SharedArrayBuffer(8), 4);
  const [, callback, payload] = wordsOf('nvrtcSetFlowCallback', () =>
    nvrtc.nvrtcSetFlowCallback(1n, flag),
  );
  const answers = [0, 1, 0].map((value) => {
    flag[0] = value;
    return recorder.invokeOnThread(callback, payload, 0n);
  });
  expect(answers).toEqual([0, 1, 1]);
  expect(() => nvrtc.nvrtcSetFlowCallback(1n, new Int32Array(1))).toThrow('on a SharedArrayBuffer');
});

describe('in a process of its own', () => {
  const prelude = `
    import { readHostMemory } from '@cuda-ts/bindings';
    import * as cu from '@cuda-ts/bindings/driver';
    import { recorder } from ${JSON.stringify(new URL('../recorder/load.mjs', import.meta.url))};
    const got = {};
    const word = (address) => readHostMemory(address, new BigUint64Array(1))[0];
    recorder.setHandler((symbol, _result, ...addresses) => (got[symbol] = addresses.slice(0, 3).map(word)));
    const later = (action) => setTimeout(action, 50).unref();
    const finishStream = () => recorder.invokeOnThread(got.cuStreamAddCallback[1], 0n, 700n, got.cuStreamAddCallback[2]);
  `;

  test('a pending host function keeps the process alive until it has run', () => {
    const script = `
      cu.cuLaunchHostFunc(null, () => console.log('ran'));
      later(() => { recorder.invokeOnThread(...got.cuLaunchHostFunc.slice(1)); finishStream(); });`;
    expect(runScript(prelude + script)).toEqual(printed('ran'));
  });

  test('one that a fault has skipped does not', () => {
    const script = `
      cu.cuLaunchHostFunc(null, () => console.log('ran'));
      later(() => { console.log('fault'); finishStream(); });`;
    expect(runScript(prelude + script)).toEqual(printed('fault'));
  });

  test('a call that was queued before the last blocking wait is still made', () => {
    const script = `
      cu.cuUserObjectCreate(() => console.log('ran'), 1, 1);
      recorder.invokeOnThread(got.cuUserObjectCreate[2], got.cuUserObjectCreate[1]);
      cu.cuStreamSynchronize(null);`;
    expect(runScript(prelude + script)).toEqual(printed('ran'));
  });

  test('what a callback throws is an uncaught exception', () => {
    const script = `
      process.on('uncaughtException', (error) => console.log(error.message));
      cu.cuStreamAddCallback(null, () => { throw new Error('mine'); }, 0);
      finishStream();`;
    expect(runScript(prelude + script)).toEqual(printed('mine'));
  });

  test('a callback is collected once it has run', () => {
    const script = `
      const weak = ((listener) => (cu.cuStreamAddCallback(null, listener, 0), new WeakRef(listener)))(() => {});
      finishStream();
      for (let i = 0; i < 100 && weak.deref(); i++) {
        await new Promise((resolve) => setTimeout(resolve, 10));
        gc();
      }
      console.log(weak.deref());`;
    expect(runScript(prelude + script)).toEqual(printed('undefined'));
  });

  test('a compile with a cancel flag is cancelled when its thread goes', () => {
    const script = `
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const source = "require('@cuda-ts/bindings/nvrtc').nvrtcSetFlowCallback(1n, new Int32Array(new SharedArrayBuffer(4)))";
      await once(new Worker(source, { eval: true, execArgv: [] }), 'exit');
      console.log(recorder.invokeOnThread(...got.nvrtcSetFlowCallback.slice(1)));`;
    expect(runScript(prelude + script)).toEqual(printed('1'));
  });

  test('a call for a worker that has ended goes nowhere', () => {
    const script = `
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const worker = new Worker(
        "require('@cuda-ts/bindings/driver').cuStreamAddCallback(null, () => {}, 0); require('node:worker_threads').parentPort.postMessage(0)",
        { eval: true, execArgv: [] },
      );
      await once(worker, 'message');
      await worker.terminate();
      finishStream();
      console.log('unharmed');`;
    expect(runScript(prelude + script)).toEqual(printed('unharmed'));
  });
});
