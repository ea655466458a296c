// Hands an array to Python, which squares it in place: node examples/dist/python.js [cupy|torch]
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Device } from '@cuda-ts/core';

const library = process.argv[2] ?? 'cupy';
const script = fileURLToPath(new URL('../python/square.py', import.meta.url));

const stream = Device.get().createStream();
const array = await stream.upload(Float32Array.of(1, 2, 3, 4));

const shared = await stream.share(array);
await promisify(execFile)('python3', ['-B', script, library, JSON.stringify(shared)]);

console.log(await stream.download(array)); // Float32Array [1, 4, 9, 16]
array.close();
