import type { DeviceArray, DType, StridedMemoryView } from '@cuda-ts/core';

/** How the ranks' elements are combined. `'avg'` of integers rounds toward zero. */
export type ReduceOp = 'sum' | 'prod' | 'min' | 'max' | 'avg';

/** `Into` if a collective was given one, and otherwise the new array that it makes. */
export type Made<D extends DType, Into> = [Into] extends [never] ? DeviceArray<D> : Into;

/** Where a collective's result goes. */
export interface IntoOptions<Into = StridedMemoryView> {
  /** A contiguous array of the same dtype, with as many elements as the result. It is returned. */
  readonly into?: Into | undefined;
}

/** Options of the collectives that combine elements. */
export interface ReduceOptions<Into = StridedMemoryView> extends IntoOptions<Into> {
  /** `'sum'` by default. */
  readonly op?: ReduceOp | undefined;
}

/** Options of the collectives in which one rank is special. */
export interface RootOptions<Into = StridedMemoryView> extends IntoOptions<Into> {
  /** The rank that gives or gets the data, by default 0. */
  readonly root?: number | undefined;
}

/** Options of {@link Communicator.createId}. */
export interface IdOptions {
  /** Where rank 0 is to listen, as `host:port`. Without it, all ranks must be on one machine. */
  readonly address?: string | undefined;
  /** Makes NCCL's own id, as 256 hex digits, for a communicator with ranks in other languages. */
  readonly native?: boolean | undefined;
}

/** Options of the calls that wait for the other ranks. */
export interface TimeoutOptions {
  /** Milliseconds until it gives up with `ERR_TIMEOUT`. Five minutes by default. */
  readonly timeout?: number | undefined;
}

/** Options of {@link Communicator.fromEnvironment}. */
export interface ConnectOptions extends TimeoutOptions {
  /**
   * Which connections are made while joining. With `'all'`, the default, no later call waits for
   * another rank. `'collectives'` spares the buffers for each pair of ranks until that pair first
   * sends, and that call then blocks until both have made it. All ranks must say the same.
   */
  readonly connect?: 'all' | 'collectives' | undefined;
}

/** Options of {@link Communicator.join}. */
export interface JoinOptions extends ConnectOptions {
  /** From {@link Communicator.createId}, and the same on all ranks. */
  readonly id: string;
  /** This rank's number, from 0 to `size - 1`. */
  readonly rank: number;
  /** The number of ranks, up to 1024. */
  readonly size: number;
}

/** Options of {@link Communicator.split}. */
export interface SplitOptions extends TimeoutOptions {
  /** The new ranks are in the order of their keys, and then of their old ranks. It is 0 by default. */
  readonly key?: number | undefined;
}

/** Options of {@link Communicator.shrink}. */
export interface ShrinkOptions extends TimeoutOptions {
  /** Ranks to leave out although they are alive. All the others must give the same list. */
  readonly exclude?: readonly number[] | undefined;
}
