// Prints a Batch for this process's first sort, of as many elements as its argument says.
import { sort } from '@cuda-ts/compute';
import { Device } from '@cuda-ts/core';

const stream = Device.get().createStream();
const values = Float32Array.from({ length: Number(process.argv[2]) }, (_, i) => Math.sin(i));
const x = stream.uploadSync(values);

const start = performance.now();
const sorted = sort(stream, x);
stream.sync();
const cost = 1e6 * (performance.now() - start);

const expected = values.toSorted();
const isRight = stream.downloadSync(sorted).every((value, i) => value === expected[i]);
console.log(JSON.stringify({ cost, confirmed: Number(isRight) }));
