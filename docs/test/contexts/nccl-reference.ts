export { Communicator } from '@cuda-ts/nccl';
