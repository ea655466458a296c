/**
 * Collectives across GPUs and machines, with NCCL.
 * @see docs/nccl.md
 * @packageDocumentation
 */
export { Communicator } from './communicator.js';
export type {
  ConnectOptions,
  IdOptions,
  IntoOptions,
  JoinOptions,
  Made,
  ReduceOp,
  ReduceOptions,
  RootOptions,
  ShrinkOptions,
  SplitOptions,
  TimeoutOptions,
} from './types.js';
