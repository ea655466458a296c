import { parentPort, workerData } from 'node:worker_threads';
import { Device } from '@cuda-ts/core';

const stream = Device.get().createStream();
parentPort.postMessage([...(await stream.download(stream.import(workerData)))]);
