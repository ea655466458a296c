// Each thing that core asks of a runtime beyond a plain launch. It prints those that fail.
// Its arguments name any to leave out.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import * as core from '@cuda-ts/core';

const { Device, Linker, ObjectCode, Program } = core;
const stream = Device.get().createStream();
const config = { grid: 1, block: 256 };
const caller = `
  __device__ float times(float, float);
  __global__ void saxpy(float a, const float* x, float* y, size_t n) {
    if (threadIdx.x < n) y[threadIdx.x] += times(a, x[threadIdx.x]);
  }`;
const callee = '__device__ float times(float a, float b) { return a * b; }';
const units = await Promise.all([caller, callee].map((each) => new Program(each).compile('ltoir')));
const saxpy = (await new Linker(units).link()).getKernel('saxpy');
const foreign = units.map(({ bytes }) => ObjectCode.from(bytes));
const x = await stream.upload(Float32Array.of(1, 2, 3));

const services = {
  async graphs() {
    const y = await stream.upload(Float32Array.of(10, 20, 30));
    const graph = stream.capture((c) => void c.launch(saxpy, config, 2, x, y, 3)).instantiate();
    graph.launch(stream);
    stream.launch(saxpy, config, 2, x, y, 3);
    const expected = process.env.KERNELS_RUN ? [14, 28, 42] : [10, 20, 30];
    assert.deepEqual([...(await stream.download(y))], expected);
  },
  checks() {
    assert.throws(() => stream.launch(saxpy, config, 2, x, x, 3.5), RangeError);
  },
  async 'compile errors'() {
    await assert.rejects(new Program('oops').compile(), core.CompileError);
  },
  async 'the cache on disk'() {
    const cache = new core.DiskCache({ directory: mkdtempSync('cache-') });
    const compile = () => new Program(caller + callee).compile('cubin', { cache });
    assert.deepEqual((await compile()).bytes, (await compile()).bytes);
  },
  async 'large transfers'() {
    const values = new Int32Array(10 << 20).map((_, i) => i);
    const back = await stream.download(await stream.upload(values));
    assert.ok(Buffer.from(back.buffer).equals(Buffer.from(values.buffer)));
  },
  async 'pinned memory'() {
    const pinned = stream.empty(3, 'float32', {
      resource: new core.PinnedMemoryResource(Device.get()),
    });
    stream.copy(x, pinned);
    await stream.done();
    assert.deepEqual([...pinned.toTypedArray()], [1, 2, 3]);
    assert.equal(pinned.bytes().byteLength, 12);
  },
  async callbacks() {
    assert.equal(await stream.callback(() => 7), 7);
  },
  async workers() {
    const workerData = await stream.share(x, { processes: false });
    const worker = new Worker(new URL('worker.mjs', import.meta.url), { workerData });
    assert.deepEqual(await once(worker, 'message'), [[1, 2, 3]]);
  },
  // Code from elsewhere is linked in a child process.
  async 'foreign links'() {
    assert.deepEqual((await new Linker(foreign).link()).kernelNames, ['saxpy']);
  },
  'blocking foreign links'() {
    assert.deepEqual(new Linker(foreign).linkSync().kernelNames, ['saxpy']);
  },
};

for (const [name, check] of Object.entries(services)) {
  if (process.argv.includes(name)) continue;
  try {
    await check();
  } catch (error) {
    console.error(`${name}: ${error.stack}`);
  }
}
