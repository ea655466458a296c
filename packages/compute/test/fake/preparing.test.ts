import { cpp, filter, map } from '@cuda-ts/compute';
import { Device } from '@cuda-ts/core';
import { getEventListeners } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import { folderWith, printed, rejectionOf, runScript, thrownBy } from '../../../../test/support.js';
import { compiles, liveAllocations } from './watching.js';

const stream = Device.get().createStream();
const x = stream.zeros(4, 'float32');

async function compilesIn(work) {
  const before = compiles.blocking + compiles.background;
  await work();
  return compiles.blocking + compiles.background - before;
}

describe('an operator', () => {
  test('is known by its text, and by the values of its imports', async () => {
    const scale = (by) => map(stream, [x], (a, gpu) => a * gpu.imports.by, { imports: { by } });
    const counts = [];
    for (const by of [0, 0, -0, 0]) counts.push(await compilesIn(() => scale(by)));
    expect(counts).toEqual([1, 0, 1, 0]);
  });

  test('has each of its two kernels compiled once for prepares that overlap', async () => {
    const prepare = () => map.prepare(stream, [x], (a) => a + 1);
    expect(await compilesIn(() => Promise.all([prepare(), prepare()]))).toBe(2);
  });

  test('is compiled for strides only when it meets some', async () => {
    const reversed = x.slice({ step: -1 });
    const counts = [];
    for (const each of [x, x, reversed, reversed, x])
      counts.push(await compilesIn(() => map(stream, [each], (a) => a + 5)));
    expect(counts).toEqual([1, 0, 1, 0, 0]);
  });

  test('can first meet strides in a capture, and after prepare compiles nothing there', async () => {
    const reversed = x.slice({ step: -1 });
    const capture = (operator) => () =>
      stream.capture((builder) => void map(builder, [reversed], operator)).close();
    const [called, prepared] = [(a) => a + 6, (a) => a + 7];
    map(stream, [x], called).close();
    await map.prepare(stream, [x], prepared);
    expect([await compilesIn(capture(called)), await compilesIn(capture(prepared))]).toEqual([
      1, 0,
    ]);
  });

  test('in C++ can use halves, whatever its arrays are', () => {
    using result = map(stream, [x], cpp`[](float a) { return (float)hexp(half(a)); }`);
    expect(result.dtype).toBe('float32');
  });

  test('that does not compile is reported with its own line, each time', async () => {
    const broken = cpp`[](float a) { return missing; }`;
    const error = { code: 'ERR_COMPILE', message: expect.stringMatching(/operator\(1\).*missing/) };
    const allocations = await liveAllocations(stream);
    await expect(map.prepare(stream, [x], broken)).rejects.toMatchObject(error);
    expect(() => map(stream, [x], broken)).toThrow(expect.objectContaining(error));
    expect(await liveAllocations(stream)).toBe(allocations);
  });
});

describe('a signal', () => {
  const reason = new Error('No longer wanted');

  test('that is aborted already starts nothing', async () => {
    const options = { signal: AbortSignal.abort(reason) };
    const count = await compilesIn(async () => {
      expect(await rejectionOf(map.prepare(stream, [x], (a) => a + 2, options))).toBe(reason);
      expect(await rejectionOf(filter(stream, x, x, options))).toBe(reason);
    });
    expect(count).toBe(0);
  });

  test('has one listener for all its prepares, since Node warns of more than ten', async () => {
    const { signal } = new AbortController();
    const all = Array.from({ length: 20 }, () =>
      map.prepare(stream, [x], (a) => a + 4, { signal }),
    );
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
    await Promise.all(all);
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
  });

  test('ends its own prepare, and no other', async () => {
    const controller = new AbortController();
    const prepare = (options) => map.prepare(stream, [x], (a) => a + 3, options);
    const [aborted, other] = [prepare({ signal: controller.signal }), prepare({})];
    controller.abort(reason);
    expect(await rejectionOf(aborted)).toBe(reason);
    await other;
    expect(await compilesIn(() => map(stream, [x], (a) => a + 3))).toBe(0);
  });
});

test('a later process takes its kernels from the disk cache', () => {
  const env = { CUDA_TS_CACHE: '1', CUDA_TS_CACHE_DIR: folderWith() };
  const script = (work) => `
    import './test/fake-driver/load.mjs';
    import { map, scan } from '@cuda-ts/compute';
    import { Device } from '@cuda-ts/core';
    import { loadedFiles } from './test/platform.mjs';
    const stream = Device.get().createStream();
    const x = stream.zeros(4, 'float32');
    ${work}
    console.log(loadedFiles().join().includes('nvrtc') ? 'compiled' : 'cached');`;
  const prepared = 'await map.prepare(stream, [x], (a) => -a); await scan.prepare(stream, x);';
  expect(runScript(script(prepared), env)).toEqual(printed('compiled'));
  // In another order, since nothing that counts up in a process may be in a source.
  const called = 'scan(stream, x); map(stream, [x], (a) => -a);';
  expect(runScript(script(called), env)).toEqual(printed('cached'));
});

test('a GPU older than sm_70 is refused by name', async () => {
  using _ = vi.spyOn(Device.prototype, 'arch', 'get').mockReturnValue('sm_61');
  const error = { code: 'ERR_NOT_SUPPORTED', message: expect.stringContaining('sm_61') };
  expect(await rejectionOf(map.prepare(stream, [x], (a) => a + 61))).toMatchObject(error);
  expect(thrownBy(() => map(stream, [x], (a) => a + 61))).toMatchObject(error);
});
