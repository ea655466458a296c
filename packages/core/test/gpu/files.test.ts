import { readFileSync, statSync } from 'node:fs';
import {
  Device,
  ManagedMemoryResource,
  PinnedMemoryResource,
  Program,
  StridedMemoryView,
} from '@cuda-ts/core';
import {
  loadNpy,
  loadNpySync,
  loadSafetensors,
  saveNpy,
  saveNpySync,
  saveSafetensors,
} from '@cuda-ts/core/files';
import fc from 'fast-check';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import {
  pattern,
  printed,
  rejectionOf,
  runScript,
  runScriptAsync,
  sameBytes,
  seeded,
} from '../../../../test/support.js';
import { bytesOf, fileWith, inFortranOrder, newPath, npy } from '../files/samples.js';
import { testWithPython } from '../files/with-python.js';
import { carvings, counting, nested } from '../views/elements.js';
import { kernels, one, prelude } from './kernels.js';

const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);
const saved = (path) => loadNpySync(null, path).toTypedArray();
const imports = `import * as files from '@cuda-ts/core/files';`;

describeOnGpu('files', () => {
  let device, stream, other, code;
  beforeAll(async () => {
    device = Device.get();
    [stream, other] = [device.createStream(), device.createStream()];
    const source = `#include <cuda_ts/checks.h>
      ${kernels}
      __global__ void twice(int* x, size_t n) {
        size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
        if (i < n) x[i] *= 2;
      }
      __global__ void fails(int* x, cuda_ts::checks checks) { checks.fail("ERR_BAD no good"); }`;
    code = await new Program(source).compile();
  });

  testWithPython(() => stream);

  describe.each([
    ['without blocking', loadNpy, saveNpy],
    ['blocking', loadNpySync, saveNpySync],
  ])('%s', (_, load, save) => {
    test.each([[[]], [[2, 3]], [[1201, 7, 1301]]])(
      'a kernel computes on a big-endian Fortran file of %j',
      async (shape) => {
        const [values, path] = [counting(sizeOf(shape)), newPath()];
        const data = bytesOf(inFortranOrder(values, shape)).swap32();
        using x = await load(stream, fileWith(npy('>i4', shape, data, { fortran: true })));
        other.launch(
          code.getKernel('twice'),
          { grid: Math.ceil(x.size / 256), block: 256 },
          x,
          x.size,
        );
        await save(stream, path, x);
        expect(x.shape).toEqual(shape);
        expect(
          sameBytes(
            saved(path),
            values.map((each) => 2 * each),
          ),
        ).toBe(true);
      },
    );

    test.each([PinnedMemoryResource, ManagedMemoryResource])(
      'the memory of a %o',
      async (Resource) => {
        const [bytes, path] = [pattern(9_000_001), newPath()];
        const before = device.memoryResource;
        device.memoryResource = new Resource(device);
        onTestFinished(() => void (device.memoryResource = before));
        using x = await load(stream, fileWith(npy('|u1', [bytes.length], bytes)));
        expect(x.memoryKind).not.toBe('device');
        stream.launch(code.getKernel('increment'), { grid: 64, block: 256 }, x, x.size);
        await save(other, path, x);
        expect(
          sameBytes(
            saved(path),
            bytes.map((each) => each + 1),
          ),
        ).toBe(true);
      },
    );

    test('the results of a kernel that has failed a check are not saved', async () => {
      const path = fileWith('old');
      using x = stream.zeros(1, 'int32');
      stream.launch(code.getKernel('fails'), one, x);
      expect((await rejectionOf((async () => save(stream, path, x))())).code).toBe('ERR_BAD');
      expect(readFileSync(path, 'utf8')).toBe('old');
    });
  });

  test('a view in any layout is saved with its elements', async () => {
    const path = newPath();
    const shapes = fc.array(fc.nat(5), { maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(shapes.chain(carvings), async ({ extents, carve }) => {
        const whole = StridedMemoryView.from(counting(sizeOf(extents)), { shape: extents });
        using array = await stream.upload(whole);
        await saveNpy(stream, path, carve(array));
        expect(nested(await loadNpy(null, path))).toEqual(nested(carve(whole)));
      }),
      { ...seeded, numRuns: 40 },
    );
  });

  test('each save has the arrays as they were at its call', async () => {
    const [x, paths] = [stream.zeros([2000, 3000], 'int32'), [newPath(), newPath(), newPath()]];
    other.launch(code.getKernel('pause'), one, 50);
    const saves = paths.map((path, i) => {
      other.fill(x, i + 1);
      return saveSafetensors(stream, path, { x, transposed: x.permute([1, 0]) });
    });
    other.fill(x, 9);
    x.close();
    await Promise.all(saves);
    for (const [i, path] of paths.entries()) {
      const { tensors } = await loadSafetensors(null, path);
      const isRight = (view) => view.toTypedArray().every((each) => each === i + 1);
      expect(Object.values(tensors).map(isRight)).toEqual([true, true]);
    }
  });

  test.each(['', 'stream.fill(x, 9);', 'device.createStream().fill(x, 9);'])(
    'so has a first strided save, before the copy kernels are loaded %s',
    (next) => {
      const script = `${prelude} ${imports}
      const path = ${JSON.stringify(newPath())};
      const x = await stream.upload([[0, 1, 2], [3, 4, 5]], { dtype: 'int32' });
      const saving = files.saveNpy(stream, path, x.permute([1, 0]));
      ${next}
      x.close();
      await saving;
      console.log(files.loadNpySync(null, path).toTypedArray().join());`;
      expect(runScript(script)).toEqual(printed('0,3,1,4,2,5'));
    },
  );

  test('a worker can be terminated in the middle of a load', () => {
    const path = fileWith(npy('|u1', [2 ** 27], pattern(2 ** 27)));
    const worker = `(async () => {
      const { Device } = await import('@cuda-ts/core');
      const { loadNpy } = await import('@cuda-ts/core/files');
      const { parentPort } = await import('node:worker_threads');
      const onProgress = ({ loaded }) => loaded > 0 && parentPort.postMessage(0);
      for (const stream = Device.get().createStream(); ; ) {
        (await loadNpy(stream, ${JSON.stringify(path)}, { onProgress })).close();
      }
    })()`;
    const script = `${prelude} ${imports}
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
      await once(worker, 'message');
      await worker.terminate();
      const [x, y] = [stream, null].map((on) => files.loadNpySync(on, ${JSON.stringify(path)}));
      console.log(Buffer.compare(await stream.download(x), y.bytes()));`;
    expect(runScript(script)).toEqual(printed('0'));
  });

  describe.each([
    ['.npy', 'files.saveNpy(stream, path, x)', '[await files.loadNpy(stream, path)]'],
    [
      'safetensors',
      'files.saveSafetensors(stream, path, { x, last: x.slice({ start: -9 }) })',
      'Object.values((await files.loadSafetensors(stream, path)).tensors)',
    ],
  ])('a %s file', (format, save, load) => {
    test(
      'beyond 4 GiB is saved and loaded in little host memory',
      { timeout: 120_000 },
      async () => {
        const [path, count] = [newPath(), 2 ** 29 + 2 ** 20 + 3];
        const source = `
        #define EACH for (size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256)
        __global__ void number(unsigned long long* x, size_t n) { EACH x[i] = i; }
        __global__ void check(const unsigned long long* x, size_t n, size_t first, int* wrong) {
          EACH if (x[i] != first + i) *wrong = 1;
        }`;
        const script = `${prelude} ${imports}
        const [path, count, config] = [${JSON.stringify(path)}, ${count}, { grid: 1024, block: 256 }];
        const own = await new Program(${JSON.stringify(source)}).compile();
        const [x, wrong] = [stream.empty(count, 'uint64'), stream.zeros(1, 'int32')];
        stream.launch(own.getKernel('number'), config, x, count);
        await stream.done();
        const before = process.memoryUsage.rss();
        let most = before;
        const watch = setInterval(() => (most = Math.max(most, process.memoryUsage.rss())), 5);
        await ${save};
        stream.fill(x, 0);
        x.close();
        const arrays = ${load};
        clearInterval(watch);
        for (const each of arrays) {
          stream.launch(own.getKernel('check'), config, each, each.size, count - each.size, wrong);
        }
        const sizes = arrays.map(({ size }) => size);
        console.log(JSON.stringify({ sizes, wrong: (await stream.download(wrong))[0], grown: most - before }));`;
        const { stdout, ...ending } = await runScriptAsync(script);
        expect(ending).toEqual({ status: 0, stderr: '' });
        const { grown, ...result } = JSON.parse(stdout);
        expect(result).toEqual({ sizes: format === '.npy' ? [count] : [count, 9], wrong: 0 });
        expect(statSync(path).size).toBeGreaterThan(8 * count);
        expect(grown).toBeLessThan(256 * 2 ** 20);
      },
    );
  });
});
