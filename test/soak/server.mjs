// The server under test. Its parent tells it when to run out of memory, and when to measure itself.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { arrayBuffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { cuMemGetInfo } from '@cuda-ts/bindings/driver';
import { DeviceMemoryResource } from '@cuda-ts/core';
import { loadNpy, saveNpy } from '@cuda-ts/core/files';
import { device, folder, handlers } from './handlers.mjs';
import { hostMemory } from './host-memory.mjs';

async function answer(route, input, signal) {
  const owned = [];
  const own = (thing) => (owned.push(thing), thing);
  try {
    const stream = own(device.createStream());
    const x = own(await stream.upload(input, { signal }));
    return await stream.download(await handlers[route]({ stream, own, signal }, x), { signal });
  } finally {
    for (const thing of owned.toReversed()) thing.close();
  }
}

// An overrun whose request is aborted has no wait to reject, and is rightly warned of.
process.on('warning', (warning) => warning.code === 'ERR_OUT_OF_BOUNDS' || console.error(warning));

const running = new Set();

async function serve(request, response) {
  const aborter = new AbortController();
  response.on('close', () => aborter.abort());
  try {
    const input = new Float32Array(await arrayBuffer(request));
    const { buffer } = await answer(request.url.slice(1), input, aborter.signal);
    response.end(new Uint8Array(buffer));
  } catch ({ code, message }) {
    response.writeHead(500).end(JSON.stringify({ code, message }));
  }
}

const server = createServer((request, response) => {
  const served = serve(request, response).finally(() => running.delete(served));
  running.add(served);
});

const stream = device.createStream();
const pool = new DeviceMemoryResource(device);
const hoard = [];

const commands = {
  /** Staging grows by 16 MiB whenever more transfers meet than ever before. Four large ones are the most. */
  async fillStaging() {
    const path = join(folder, 'large.npy');
    const large = stream.zeros(2 ** 24, 'float32');
    await saveNpy(stream, path, large);
    const loaded = await Promise.all([1, 2, 3, 4].map(() => loadNpy(stream, path)));
    for (const array of [large, ...loaded]) array.close();
  },
  /** Takes all of the device's memory, down to pieces of that size. */
  hoard(smallest) {
    for (let size = 2 ** 35; size >= smallest;) {
      try {
        hoard.push(stream.allocate(size));
      } catch (error) {
        if (error.code !== 'CUDA_ERROR_OUT_OF_MEMORY') throw error;
        size /= 2;
      }
    }
  },
  async release() {
    for (const buffer of hoard.splice(0)) buffer.close();
    await Promise.all([stream.done(), ...running]);
  },
  async measure() {
    await Promise.all(running);
    // For what is released by a timer, or by finalizers that hold one another's objects.
    for (let i = 0; i < 8; i++) await setTimeout(60, gc());
    pool.trim();
    device.setCurrent();
    const { free, total } = cuMemGetInfo();
    const [descriptors, threads] = ['fd', 'task'].map((each) => readdirSync(`/proc/self/${each}`));
    return {
      ...hostMemory(),
      device: total - free,
      pool: pool.attributes.used,
      descriptors: descriptors.length,
      threads: threads.length,
    };
  },
};

process.on('message', ({ command, argument }) => {
  void Promise.resolve(commands[command](argument)).then((reply = null) => process.send({ reply }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
process.send({ reply: server.address().port });
