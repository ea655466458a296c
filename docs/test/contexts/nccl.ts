import { Communicator } from '@cuda-ts/nccl';

export { Communicator };
export const comm = await Communicator.fromEnvironment();
export const stream = comm.device.createStream();
