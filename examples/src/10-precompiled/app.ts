// What is shipped. It has no Program: the kernel is an import, with its signature as a type.
import assert from 'node:assert/strict';
import { Device } from '@cuda-ts/core';
import { findToolkits } from '@cuda-ts/pathfinder';
import { histogram } from './kernels.js';

const n = 1_000_003;
const bytes = new Uint8Array(n).map((_, i) => 128 + 128 * Math.sin(i));

using stream = Device.get().createStream();
using bytesOnGpu = await stream.upload(bytes);
using countsOnGpu = stream.zeros(256, 'uint32');
stream.launch(histogram, { grid: 64, block: 256 }, bytesOnGpu, n, countsOnGpu);
const counts = await stream.download(countsOnGpu);

const toolkits = findToolkits().length;
const expected = new Uint32Array(256);
for (const byte of bytes) expected[byte] = (expected[byte] ?? 0) + 1;
const wrong = expected.findIndex((count, bin) => count !== counts[bin]);
assert(wrong < 0, `Mismatch: bin ${wrong} is ${counts[wrong]}, not ${expected[wrong]}`);
console.log(
  `Checked a histogram of ${n} bytes, with ${toolkits} toolkits in sight: it equals the CPU's.`,
);
