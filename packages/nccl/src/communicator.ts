import { inspect } from 'node:util';
import type { AbortOptions, Device, DType, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { checkOptions, wrongType } from '@cuda-ts/core/arguments';
import { runAsync, runSync, type Steps } from '@cuda-ts/core/steps';
import * as collectives from './collectives.js';
import * as forming from './forming.js';
import { createId } from './id.js';
import { group } from './queue.js';
import { Rank } from './rank.js';
import type {
  ConnectOptions,
  IdOptions,
  IntoOptions,
  JoinOptions,
  Made,
  ReduceOptions,
  RootOptions,
  ShrinkOptions,
  SplitOptions,
} from './types.js';

const connectKeys = ['timeout', 'connect'];
const joinKeys = ['id', 'rank', 'size', ...connectKeys];
const splitKeys = ['key', 'timeout'];
const shrinkKeys = ['exclude', 'timeout'];
const { none } = collectives;

function form<T extends Rank | undefined>(steps: Steps<T>, { signal }: AbortOptions): Promise<T> {
  return runAsync(steps, signal, (rank) => rank?.close());
}

/**
 * One rank's end of a group of GPUs that exchange arrays. All ranks must make the same collectives
 * in the same order. Each queues work and returns at once. If a rank is lost, the waits for that
 * work reject with `ERR_PEER_LOST`, and {@link shrink} goes on without it.
 * @example
 * ```ts
 * const comm = await Communicator.join(device, { id: Communicator.createId(), rank: 0, size: 1 });
 * const x = await stream.upload(Float32Array.of(1, 2));
 * comm.allReduce(stream, x, { op: 'sum' });
 * await stream.done();
 * ```
 * @see docs/nccl.md
 */
export class Communicator {
  readonly #rank: Rank;

  private constructor(rank: unknown) {
    if (!(rank instanceof Rank)) {
      throw wrongType('A Communicator', 'made by Communicator.join() or fromEnvironment()', rank);
    }
    this.#rank = rank;
  }

  /** Makes the id of one communicator, to be given to all its ranks. Whoever has it can join. */
  static createId(options: IdOptions = none): string {
    return createId(options);
  }

  /** Resolves when all the ranks have joined and are connected. */
  static async join(device: Device, options: JoinOptions & AbortOptions): Promise<Communicator> {
    checkOptions('join', options, [...joinKeys, 'signal']);
    return new Communicator(await form(forming.join(device, options), options));
  }

  /** The blocking version of {@link join}. */
  static joinSync(device: Device, options: JoinOptions): Communicator {
    checkOptions('joinSync', options, joinKeys);
    return new Communicator(runSync(forming.join(device, options)));
  }

  /**
   * Joins the job that `cuda-ts run`, torchrun, srun or mpirun has started, on the device that has
   * this rank's number on its machine.
   */
  static async fromEnvironment(
    options: ConnectOptions & AbortOptions = none,
  ): Promise<Communicator> {
    checkOptions('fromEnvironment', options, [...connectKeys, 'signal']);
    return new Communicator(await form(forming.fromEnvironment(options), options));
  }

  /** The blocking version of {@link fromEnvironment}. */
  static fromEnvironmentSync(options: ConnectOptions = none): Communicator {
    checkOptions('fromEnvironmentSync', options, connectKeys);
    return new Communicator(runSync(forming.fromEnvironment(options)));
  }

  /**
   * Has the calls that `callback` makes, on any communicators, run together, so that none waits for
   * another. They are queued when it returns, and not at all if it throws. It must not be async.
   */
  static group<T>(callback: () => T): T {
    return group(callback);
  }

  /** The device whose streams it works on. */
  get device(): Device {
    return this.#rank.device;
  }

  /** This rank's number, from 0 to `size - 1`. */
  get rank(): number {
    return this.#rank.rank;
  }

  /** The number of ranks. */
  get size(): number {
    return this.#rank.size;
  }

  /** After {@link split} or {@link shrink}, the number that each rank had before. */
  get parentRanks(): readonly number[] | undefined {
    return this.#rank.parentRanks;
  }

  /** It is aborted when the communicator fails, with the error that its waits reject with. */
  get signal(): AbortSignal {
    this.#rank.refresh();
    return this.#rank.signal;
  }

  /** Whether it has been closed. Using it then throws `ERR_CLOSED`. */
  get closed(): boolean {
    return this.#rank.resource.closed;
  }

  /** The same as {@link Communicator.group | the static `group`}. */
  group<T>(callback: () => T): T {
    return group(callback);
  }

  /** Combines the ranks' arrays, element by element, and gives each the result: in `x`, or `into`. */
  allReduce<X extends StridedMemoryView, Into extends StridedMemoryView<X['dtype']> = X>(
    target: WorkTarget,
    x: X,
    options: ReduceOptions<Into> = none,
  ): NoInfer<Into> {
    return collectives.allReduce(this.#rank, target, x, options) as Into;
  }

  /** Gives every rank the root's `x`: in its own `x`, or `into`. */
  broadcast<X extends StridedMemoryView, Into extends StridedMemoryView<X['dtype']> = X>(
    target: WorkTarget,
    x: X,
    options: RootOptions<Into> = none,
  ): NoInfer<Into> {
    return collectives.broadcast(this.#rank, target, x, options) as Into;
  }

  /** As {@link allReduce}, but only the root gets the result. The others get undefined. */
  reduce<X extends StridedMemoryView, Into extends StridedMemoryView<X['dtype']> = X>(
    target: WorkTarget,
    x: X,
    options: ReduceOptions<Into> & RootOptions<Into> = none,
  ): NoInfer<Into> | undefined {
    return collectives.reduce(this.#rank, target, x, options) as Into | undefined;
  }

  /** Gives every rank all their arrays, joined along the first axis in the order of the ranks. */
  allGather<D extends DType, Into extends StridedMemoryView<D> = never>(
    target: WorkTarget,
    x: StridedMemoryView<D>,
    options: IntoOptions<Into> = none,
  ): NoInfer<Made<D, Into>> {
    return collectives.allGather(this.#rank, target, x, options) as never;
  }

  /** Combines the ranks' arrays, cuts the result along its first axis, and gives part r to rank r. */
  reduceScatter<D extends DType, Into extends StridedMemoryView<D> = never>(
    target: WorkTarget,
    x: StridedMemoryView<D>,
    options: ReduceOptions<Into> = none,
  ): NoInfer<Made<D, Into>> {
    return collectives.reduceScatter(this.#rank, target, x, options) as never;
  }

  /** Cuts `x` along its first axis and sends part r to rank r. Part r of the result is from rank r. */
  allToAll<D extends DType, Into extends StridedMemoryView<D> = never>(
    target: WorkTarget,
    x: StridedMemoryView<D>,
    options: IntoOptions<Into> = none,
  ): NoInfer<Made<D, Into>> {
    return collectives.allToAll(this.#rank, target, x, options) as never;
  }

  /** As {@link allGather}, but only the root gets the result. The others get undefined. */
  gather<D extends DType, Into extends StridedMemoryView<D> = never>(
    target: WorkTarget,
    x: StridedMemoryView<D>,
    options: RootOptions<Into> = none,
  ): NoInfer<Made<D, Into>> | undefined {
    return collectives.gather(this.#rank, target, x, options) as never;
  }

  /**
   * Cuts the root's `x` along its first axis, and gives part r to rank r. On the other ranks `x` only
   * tells the shape, and can be undefined if they give `into`.
   */
  scatter<D extends DType, Into extends StridedMemoryView<D> = never>(
    target: WorkTarget,
    x: StridedMemoryView<D> | undefined,
    options: RootOptions<Into> = none,
  ): NoInfer<Made<D, Into>> {
    return collectives.scatter(this.#rank, target, x, options) as never;
  }

  /** Sends `x` to a rank that calls {@link recv}. Later work of the communicator waits for that. */
  send(target: WorkTarget, x: StridedMemoryView, peer: number): void {
    collectives.send(this.#rank, target, x, peer);
  }

  /** Fills `x` with what a rank sends, which must have the same dtype and number of elements. */
  recv<X extends StridedMemoryView>(target: WorkTarget, x: X, peer: number): X {
    collectives.recv(this.#rank, target, x, peer);
    return x;
  }

  /** Holds back later work on the stream until every rank's stream has got to its barrier. */
  barrier(target: WorkTarget): void {
    collectives.barrier(this.#rank, target);
  }

  /**
   * Makes a communicator of the ranks that give the same `color`. All ranks must call it, and one
   * that gives null gets undefined. This communicator stays open.
   */
  split(color: number, options?: SplitOptions & AbortOptions): Promise<Communicator>;
  split(
    color: number | null,
    options?: SplitOptions & AbortOptions,
  ): Promise<Communicator | undefined>;
  async split(
    color: number | null,
    options: SplitOptions & AbortOptions = none,
  ): Promise<Communicator | undefined> {
    checkOptions('split', options, [...splitKeys, 'signal']);
    const rank = await form(forming.split(this.#rank, color, options), options);
    return rank && new Communicator(rank);
  }

  /** The blocking version of {@link split}. */
  splitSync(color: number, options?: SplitOptions): Communicator;
  splitSync(color: number | null, options?: SplitOptions): Communicator | undefined;
  splitSync(color: number | null, options: SplitOptions = none): Communicator | undefined {
    checkOptions('splitSync', options, splitKeys);
    const rank = runSync(forming.split(this.#rank, color, options));
    return rank && new Communicator(rank);
  }

  /**
   * Closes this communicator, and makes one of the ranks that are left, in the same order. Each of
   * them must call it, or {@link close} to be left out.
   */
  async shrink(options: ShrinkOptions & AbortOptions = none): Promise<Communicator> {
    checkOptions('shrink', options, [...shrinkKeys, 'signal']);
    return new Communicator(await form(forming.shrink(this.#rank, options), options));
  }

  /** The blocking version of {@link shrink}. */
  shrinkSync(options: ShrinkOptions = none): Communicator {
    checkOptions('shrinkSync', options, shrinkKeys);
    return new Communicator(runSync(forming.shrink(this.#rank, options)));
  }

  /**
   * Ends its unfinished work on all ranks, as when one is alive but stuck. Waits for that work reject
   * with `ERR_ABORTED` here, and with `ERR_PEER_LOST` on the others. It can still be shrunk.
   */
  abort(): void {
    this.#rank.fail({ code: 'ERR_ABORTED', message: 'The communicator was aborted' });
  }

  /**
   * Leaves the communicator, once its queued work is over and no graph has it. The other ranks fail
   * only if they make a call that needs this one. A program that ends with status 0 need not call it.
   */
  close(): void {
    this.#rank.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const state = this.closed ? ', closed' : this.signal.aborted ? ', failed' : '';
    return `Communicator (rank ${this.rank} of ${this.size}, device ${this.device.ordinal}${state})`;
  }
}
