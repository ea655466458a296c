// Doubles the array that it is lent, and then ends as it is told to, with work queued and nothing closed.
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { map } from '@cuda-ts/compute';
import { Device } from '@cuda-ts/core';
import { matmul } from '@cuda-ts/math';

const stream = Device.get().createStream();
const x = stream.import(workerData);
const doubled = map(stream, [x], (v) => 2 * v);
stream.copy(doubled, x);
await stream.done();
const large = stream.zeros([2048, 2048], 'float32');
matmul(stream, large, large);
parentPort.postMessage('done');

const [ending] = await once(parentPort, 'message');
if (ending === 'share') parentPort.postMessage(await stream.share(doubled, { processes: false }));
if (ending === 'throw') throw new Error('The worker has failed');
if (ending === 'exit') process.exit(1);
if (ending === 'be terminated') for (;;);
