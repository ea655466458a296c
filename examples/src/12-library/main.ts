// Uses a small library, written against WorkTarget, on a stream and in a captured graph.
import assert from 'node:assert/strict';
import { Device, type DeviceArray } from '@cuda-ts/core';
import { Normalizer } from './normalizer.js';

const n = 100_003;
const device = Device.get();
const stream = device.createStream();
const normalizer = await Normalizer.create(device);

async function check(input: Float32Array, output: DeviceArray<'float32'>): Promise<void> {
  const length = Math.sqrt(input.reduce((sum, value) => sum + value * value, 0));
  const values = await stream.download(output);
  const wrong = input.findIndex(
    (value, i) => !(Math.abs(value / length - (values[i] ?? NaN)) < 1e-8),
  );
  assert(wrong < 0, `Mismatch: element ${wrong} is ${values[wrong]}`);
}

const waves = (frequency: number): Float32Array =>
  new Float32Array(n).map((_, i) => Math.cos(frequency * i));

// On a stream, the work runs at once.
const x = await stream.upload(waves(1));
await check(waves(1), normalizer.normalize(stream, x));

// In a capture the same call records it. The graph keeps the scratch memory and the code.
let y!: DeviceArray<'float32'>;
const graph = stream.capture((c) => (y = normalizer.normalize(c, x))).instantiate();
normalizer.close();
for (const frequency of [2, 3, 4]) {
  await stream.upload(waves(frequency), { into: x });
  graph.launch(stream);
  await check(waves(frequency), y);
}
console.log(
  `Checked ${n} values, from the stream and from 3 runs of the graph: all equal the CPU's.`,
);
