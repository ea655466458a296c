// The other rank, which adds ones to what the server reduces.
import { Device } from '@cuda-ts/core';
import { Communicator } from '@cuda-ts/nccl';

const { id } = JSON.parse(process.env.TEST_SOAK);
const stream = Device.get().createStream();
// Allocated now, since the server will take all the memory.
const ones = stream.empty(2 ** 12, 'float32');
const comm = await Communicator.join(stream.device, { id, rank: 1, size: 2 });

process.on('warning', console.error);
process.on('message', ({ reduce }) => {
  stream.fill(ones, 1);
  comm.allReduce(stream, ones.slice({ stop: reduce }));
});
