// A rank under `cuda-ts run`. The odd ones join by blocking, and the even ones by awaiting.
import { Communicator } from '@cuda-ts/nccl';

const options = { timeout: 30_000 };
const comm =
  process.env.RANK % 2
    ? Communicator.fromEnvironmentSync(options)
    : await Communicator.fromEnvironment(options);
const stream = comm.device.createStream();
const x = await stream.upload(Int32Array.of(comm.rank + 1));
const [sum] = await stream.download(comm.allReduce(stream, x));
console.log(`The sum is ${sum}`);
