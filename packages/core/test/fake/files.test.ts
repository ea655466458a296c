import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { cuMemGetInfo } from '@cuda-ts/bindings/driver';
import { Device, PinnedMemoryResource } from '@cuda-ts/core';
import {
  loadNpy,
  loadNpySync,
  loadSafetensors,
  saveNpy,
  saveNpySync,
  saveSafetensors,
  saveSafetensorsSync,
} from '@cuda-ts/core/files';
import { describe, expect, test } from 'vitest';
import { changesSince, takeCensus } from '../../../../test/census.js';
import { failEachCall, holding } from '../../../../test/failures.js';
import { fake } from '../../../../test/fake.js';
import {
  isPending,
  pattern,
  printed,
  rejectionOf,
  runScript,
  sameBytes,
  thrownBy,
} from '../../../../test/support.js';
import { sweep } from '../../dist/context/release.js';
import { bytesOf, fileWith, newPath, npy, safetensors } from '../files/samples.js';
import { counting } from '../views/elements.js';

const device = Device.get();
const [stream, other] = [device.createStream(), device.createStream()];
const resource = new PinnedMemoryResource(device);
const large = 41 * 2 ** 20 + 7;
const bytesFile = (length) => fileWith(npy('|u1', [length], pattern(length)));
const saved = (path) => loadNpySync(null, path).toTypedArray();

describe.each([
  ['without blocking', loadNpy, saveNpy],
  ['blocking', loadNpySync, saveNpySync],
])('%s', (_, load, save) => {
  test.each([0, 1000, large])('%i bytes go to the device and back', async (length) => {
    using array = await load(stream, bytesFile(length));
    expect(array).toMatchObject({ dtype: 'uint8', shape: [length], memoryKind: 'device' });
    expect(sameBytes(await other.download(array), pattern(length))).toBe(true);
    const path = newPath();
    await save(other, path, array);
    expect(sameBytes(saved(path), pattern(length))).toBe(true);
  });

  test('a big-endian file is swapped on its way', async () => {
    const values = counting(3_000_001);
    const file = npy('>i4', [values.length], bytesOf(values.slice()).swap32());
    using array = await load(stream, fileWith(file));
    expect(sameBytes(await stream.download(array), values)).toBe(true);
  });

  test('rows with gaps, a buffer and pinned memory are saved', async () => {
    const path = newPath();
    using matrix = await stream.upload(counting(600));
    await save(stream, path, matrix.reshape([2, 300]).slice({}, { start: 1 }));
    expect(saved(path)).toEqual(counting(600).filter((i) => i % 300 > 0));
    await save(stream, path, matrix.buffer);
    expect(sameBytes(saved(path), counting(600))).toBe(true);
    for (const [value, on] of [stream, null].entries()) {
      using pinned = stream.empty(2, 'int32', { resource });
      fake.hold(stream.handle, 5);
      stream.fill(pinned, value + 1);
      await save(on, path, pinned);
      expect([...saved(path)]).toEqual([value + 1, value + 1]);
    }
  });
});

test('many tensors, of the device and of the host, share a file', async () => {
  const path = newPath();
  const arrays = Array.from({ length: 400 }, (_, i) => pattern(i % 150 === 7 ? 5_000_001 : i, i));
  const mixed = arrays.map((each, i) => (i % 3 === 0 ? each : stream.uploadSync(each)));
  for (const save of [saveSafetensors, saveSafetensorsSync]) {
    await save(stream, path, { ...Object.fromEntries(mixed.entries()), twin: mixed[7] });
    const { tensors } = await loadSafetensors(stream, path, { names: (name) => name !== '100' });
    const isWrong = (each, i) => i !== 100 && !sameBytes(each, stream.downloadSync(tensors[i]));
    expect([arrays.filter(isWrong), tensors[100]]).toEqual([[], undefined]);
    expect(sameBytes(stream.downloadSync(tensors.twin), arrays[7])).toBe(true);
    for (const tensor of Object.values(tensors)) tensor.close();
  }
  for (const each of mixed) each.close?.();
});

test('more loads than there are staging buffers all finish, and pin no more for it', async () => {
  const path = bytesFile(20 * 2 ** 20);
  const arrays = await Promise.all(Array.from({ length: 9 }, () => loadNpy(stream, path)));
  expect(fake.takeCalls().filter((call) => call === 'cuMemHostAlloc').length).toBeLessThanOrEqual(
    8,
  );
  const expected = pattern(20 * 2 ** 20);
  for (using array of arrays) expect(sameBytes(stream.downloadSync(array), expected)).toBe(true);
});

test('a lying header is refused before any call of the driver', async () => {
  const own = device.createStream();
  const cut = safetensors([
    ['a', 'U8', [2], pattern(2)],
    ['b', 'U8', [2], pattern(2)],
  ]).subarray(0, -1);
  fake.takeCalls();
  const loads = [
    loadNpy(own, fileWith(npy('<f4', [2 ** 20]))),
    loadSafetensors(own, fileWith(cut)),
  ];
  const errors = await Promise.all(loads.map(rejectionOf));
  expect(errors.map(({ code }) => code)).toEqual(['ERR_INVALID_FILE', 'ERR_INVALID_FILE']);
  expect(fake.takeCalls().filter((call) => /Alloc|Memcpy/.test(call))).toEqual([]);
});

describe('order', () => {
  test('a save sees the work before it on any stream, and none after it', async () => {
    const [path, array] = [newPath(), stream.empty(3, 'int32')];
    using held = holding(other);
    other.fill(array, 1);
    const saving = saveNpy(stream, path, array);
    other.fill(array, 2);
    array.close();
    expect([await isPending(saving), existsSync(path)]).toEqual([true, false]);
    held[Symbol.dispose]();
    await saving;
    expect([...saved(path)]).toEqual([1, 1, 1]);
  });

  test('later work on another stream waits for the snapshot of every tensor', async () => {
    const path = newPath();
    const arrays = Array.from({ length: 8 }, () => other.empty(3, 'int32'));
    using held = holding(other);
    // A stream that has had to wait marks the end of its next piece of work, for others to wait for.
    for (const array of arrays) other.fill(array, 1);
    const saving = saveSafetensors(stream, path, Object.fromEntries(arrays.entries()));
    for (using array of arrays.toReversed()) other.fill(array, 2);
    held[Symbol.dispose]();
    await saving;
    const { tensors } = await loadSafetensors(null, path);
    expect(Object.values(tensors).map((view) => view.get(0))).toEqual(Array(8).fill(1));
  });

  test.each([false, true])(
    'a save follows an upload that is under way (used next: %s)',
    async (isUsed) => {
      const path = newPath();
      using array = stream.zeros(large, 'uint8');
      const pending = [
        stream.upload(pattern(large), { into: array }),
        saveNpy(stream, path, array),
      ];
      if (isUsed) other.fill(array, 9);
      await Promise.all(pending);
      expect(sameBytes(saved(path), pattern(large))).toBe(true);
    },
  );

  test('a load writes its array only once the stream has reached the allocation', async () => {
    using held = holding(stream);
    const loading = loadNpy(stream, bytesFile(10));
    expect(await isPending(loading)).toBe(true);
    expect(fake.takeCalls()).not.toContain('cuMemcpyAsync');
    held[Symbol.dispose]();
    (await loading).close();
  });
});

describe('nothing is left', () => {
  async function expectNoLeak(scenario) {
    await scenario();
    await Promise.all([stream.done(), isPending(new Promise(() => undefined))]);
    sweep();
    const before = takeCensus();
    await scenario();
    await expect.poll(() => (sweep(), changesSince(before))).toEqual({});
  }

  test('by a load that is aborted', async () => {
    const path = fileWith(
      safetensors(['a', 'b'].map((name) => [name, 'U8', [large], pattern(large)])),
    );
    await expectNoLeak(async () => {
      const controller = new AbortController();
      const onProgress = ({ loaded }) => loaded > 0 && controller.abort();
      const loading = loadSafetensors(stream, path, { onProgress, signal: controller.signal });
      expect((await rejectionOf(loading)).name).toBe('AbortError');
    });
  });

  test('by a save that is aborted while its stream is busy', async () => {
    const path = fileWith('old');
    await expectNoLeak(async () => {
      using array = stream.zeros(large, 'uint8');
      using _ = holding(stream);
      const controller = new AbortController();
      const saving = saveNpy(stream, path, array, { signal: controller.signal });
      controller.abort();
      expect((await rejectionOf(saving)).name).toBe('AbortError');
    });
    expect(readFileSync(path, 'utf8')).toBe('old');
  });

  test('if any call of the driver fails', async () => {
    const fortran = fileWith(npy('<i4', [2, 3], counting(6), { fortran: true }));
    const path = fileWith(
      safetensors([
        ['a', 'I32', [6], counting(6)],
        ['b', 'U8', [1], pattern(1)],
      ]),
    );
    const scenario = async () => {
      const { tensors } = await loadSafetensors(stream, path);
      using a = tensors.a;
      using b = tensors.b;
      await saveSafetensors(stream, path, { a, b });
      using _ = loadNpySync(stream, fortran);
    };
    expect(await failEachCall(scenario)).toEqual([]);
    expect(readdirSync(dirname(path))).toEqual(['file']);
  });
});

test('a save with no room for its snapshot points to the blocking one, which works', async () => {
  const path = newPath();
  using array = stream.zeros(large, 'uint8');
  stream.sync();
  device.setCurrent();
  using _rest = stream.allocate(cuMemGetInfo().free);
  expect((await rejectionOf(saveNpy(stream, path, array))).message).toContain('saveNpySync()');
  saveNpySync(stream, path, array);
  expect(saved(path)).toHaveLength(large);
});

test('where external buffers are forbidden, files go through ordinary memory', () => {
  const script = `
    const dlopen = process.dlopen;
    process.dlopen = (module, ...rest) => {
      dlopen(module, ...rest);
      module.exports.mapHostMemory = () => undefined;
    };
    const { fake } = await import('./test/fake-driver/load.mjs');
    const { Device } = await import('@cuda-ts/core');
    const { loadNpy, saveNpy } = await import('@cuda-ts/core/files');
    const [stream, path] = [Device.get().createStream(), ${JSON.stringify(newPath())}];
    await saveNpy(stream, path, await stream.upload(Int32Array.of(1, 2)));
    console.log((await stream.download(await loadNpy(stream, path))).join());`;
  // In debug mode the fake lets a copy touch memory that it does not know.
  expect(runScript(script, { CUDA_TS_DEBUG: '1' })).toEqual(printed('1,2'));
});

test('misuse is refused', async () => {
  const [path, array, closed] = [bytesFile(1), stream.zeros(1, 'int32'), device.createStream()];
  const codeOf = async (promise) => (await rejectionOf(promise)).code;
  expect((await rejectionOf(saveNpy(null, path, array))).message).toContain(
    'since array is on a device',
  );
  expect(await codeOf(saveNpy(Device.get(1).createStream(), path, array))).toBe('ERR_WRONG_DEVICE');
  expect(thrownBy(() => stream.capture(() => void loadNpy(other, path))).code).toBe(
    'ERR_INVALID_STATE',
  );
  const loading = loadNpy(closed, path);
  closed.close();
  array.close();
  expect(await codeOf(loading)).toBe('ERR_CLOSED');
  expect(await codeOf(saveNpy(stream, path, array))).toBe('ERR_CLOSED');
});
