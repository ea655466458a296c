// One rank of a communicator, as its own thread sees it.
import type { ncclComm_t } from '@cuda-ts/bindings/nccl';
import { CudaObject, type Device, type WorkObserver } from '@cuda-ts/core';
import { closedError } from '@cuda-ts/core/arguments';
import { beforeLoading, perform, runAsync, type Steps } from '@cuda-ts/core/steps';
import { errorOf, type Failure, failureOf } from './errors.js';
import { closeAtExit } from './exit.js';
import type { Formed, Forming } from './messages.js';
import { callOf, type Operation } from './operation.js';
import { Status } from './status.js';
import type { Watchdog } from './watchdog.js';

const faultMilliseconds = 250;

/** It is the observer of its work on streams. It is never collected while open: other ranks count on it. */
export class Rank implements WorkObserver {
  readonly handle: ncclComm_t;
  readonly rank: number;
  readonly size: number;
  readonly parentRanks: readonly number[] | undefined;
  /** It was joined with NCCL's own id, and knows nothing of the other ranks. */
  readonly isNative: boolean;
  readonly status: Status;
  readonly signal: AbortSignal;
  /** Work keeps this, so that the rank leaves only when its work is over. */
  readonly resource: CudaObject;
  readonly comparesCalls: boolean;
  /** It was shrunk after it had failed, so its failure is no news to later waits. */
  isHandled = false;
  #hasLeft = false;

  /** Undefined for a rank that a split leaves out. `onAsked` is called once the request is sent. */
  static *form(
    watchdog: Watchdog,
    device: Device,
    forming: Forming,
    onAsked?: () => void,
  ): Steps<Rank | undefined> {
    const key = watchdog.newKey();
    const failed = new AbortController();
    watchdog.onFailure(key, (failure) => failed.abort(errorOf(failure)));
    let rank: Rank | undefined;
    try {
      const answer = watchdog.ask({ ...forming, key }, forming.timeout);
      onAsked?.();
      const formed = yield* perform(answer);
      rank = formed && new Rank(watchdog, key, device, formed, failed);
      return rank;
    } finally {
      watchdog.forget(key);
      if (!rank) {
        watchdog.onFailure(key);
        watchdog.post({ type: 'cancel', key });
      }
    }
  }

  private constructor(
    readonly watchdog: Watchdog,
    readonly key: number,
    readonly device: Device,
    formed: Formed,
    private readonly failed: AbortController,
  ) {
    this.handle = formed.handle as ncclComm_t;
    this.rank = formed.rank;
    this.size = formed.size;
    this.parentRanks = formed.parentRanks && Object.freeze(formed.parentRanks);
    this.isNative = formed.isNative;
    this.status = new Status(formed.status);
    this.signal = failed.signal;
    this.comparesCalls = formed.comparesCalls;
    const stay = closeAtExit(watchdog, () => this.close());
    // Core releases nothing on a device that has faulted, and the other ranks must not wait for it.
    const timer = setInterval(() => {
      if (!device.fault) return;
      this.fail(failureOf(device.fault));
      leave();
    }, faultMilliseconds).unref();
    const leave = (): void => {
      this.#hasLeft = true;
      clearInterval(timer);
      stay();
      this.refresh();
      watchdog.onFailure(key);
      watchdog.post({ type: 'close', key });
      queueMicrotask(() => void this.#freeAfterWork());
    };
    this.resource = new CudaObject(device, leave);
  }

  close(): void {
    if (!this.resource.closed) this.watchdog.post({ type: 'closing', key: this.key });
    this.resource.close();
  }

  /** NCCL's frees wait for every running kernel, and hold up this thread's launches meanwhile. */
  async #freeAfterWork(): Promise<void> {
    try {
      await runAsync(beforeLoading(this.device), undefined);
    } catch {
      // A fault has its own report.
    }
    this.watchdog.post({ type: 'free', key: this.key });
  }

  checkOpen(): void {
    if (this.resource.closed) throw closedError('The communicator');
  }

  /** Brings `signal` up to date, for code that has not let the event loop turn. */
  refresh(): void {
    if (this.status.hasFailed && !this.signal.aborted) this.watchdog.drain();
  }

  /** Returns whether the handle may be used, until `status.leaveCall()`. */
  enterCall(): boolean {
    if (this.status.enterCall()) return !this.signal.aborted;
    this.refresh();
    return false;
  }

  onQueue(): number {
    this.status.countBatch();
    return this.status.lastBatch;
  }

  onDone(batch: number | undefined): void {
    const { status } = this;
    if (batch !== undefined) status.markDone(batch);
    if (this.signal.aborted || this.#hasLeft) return;
    if (this.comparesCalls) status.awaitChecked();
    status.awaitHeard();
    this.refresh();
  }

  /** Call for operations that are about to run. */
  count(operations: readonly Operation[]): void {
    const { status } = this;
    for (const { name, peer } of operations) {
      if (name === 'send') status.countSend(peer);
      else if (name === 'recv') status.countRecv(peer);
      else status.countCollective();
    }
  }

  /** In debug mode, call for all the operations that are about to run together. */
  compare(operations: readonly Operation[]): void {
    this.status.addUnchecked(1);
    this.watchdog.post({ type: 'calls', key: this.key, calls: operations.map(callOf) });
  }

  /** Ends the communicator on all ranks. */
  fail(failure: Failure): void {
    this.refresh();
    this.failed.abort(errorOf(failure));
    this.watchdog.post({ type: 'fail', key: this.key, failure });
  }
}
