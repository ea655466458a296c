import { workerData } from 'node:worker_threads';
import { Device, ObjectCode, type SharedArray } from '@cuda-ts/core';

export interface Job {
  code: Uint8Array;
  part: SharedArray<'uint32'>;
}

const job = workerData as Job;

using code = ObjectCode.deserialize(job.code);
using stream = Device.get().createStream();
using part = stream.import(job.part);

const config = { grid: Math.ceil(part.size / 256), block: 256 };
stream.launch(code.getKernel('countSteps'), config, part, part.size);
// The main thread takes this one's end to mean that the results are there.
await stream.done();
