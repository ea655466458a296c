// One rank of a communicator, as its own thread sees it.
import type { ncclComm_t } from '@cuda-ts/bindings/nccl';
import { CudaObject, type Device, type WorkObserver } from '@cuda-ts/core';
import { closedError } from '@cuda-ts/core/arguments';
import { perform, releaseWhenIdle, type Steps } from '@cuda-ts/core/steps';
import { errorOf, type Failure, failureOf } from './errors.js';
import { closeAtExit } from './exit.js';
import type { Formed, Forming } from './messages.js';
import { callOf, type Operation } from './operation.js';
import { Status } from './status.js';
import type { Watchdog } from './watchdog.js';

const pollMilliseconds = 250;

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
  isHandled = false;
  isRetired = false;
  /** A graph has recorded a call of it, and may still make that call. */
  isInGraph = false;
  readonly #cancelCloseAtExit: () => void;
  readonly #timer: NodeJS.Timeout;
  #hasLeft = false;
  #callDepth = 0;
  #isLooking = false;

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
    this.#cancelCloseAtExit = closeAtExit(watchdog, () => this.close());
    this.#timer = setInterval(() => this.#poll(), pollMilliseconds).unref();
    this.resource = new CudaObject(device, () => this.#leave());
  }

  close(): void {
    if (!this.resource.closed) this.watchdog.post({ type: 'closing', key: this.key });
    this.resource.close();
  }

  /** Closes it for a shrink, after which its failure is no news to later waits. */
  retire(): void {
    this.isRetired = true;
    this.refresh();
    this.isHandled = this.signal.aborted;
    this.close();
  }

  checkOpen(): void {
    if (this.resource.closed) throw closedError('The communicator');
  }

  /** Brings `signal` up to date, for code that has not let the event loop turn. */
  refresh(): void {
    if (this.status.hasFailed && !this.signal.aborted) this.watchdog.drain();
  }

  /** Returns whether the handle may be used, until {@link leaveCall}. Call that in any case. */
  enterCall(): boolean {
    if (this.#callDepth++ === 0) this.status.enterCall();
    if (!this.status.hasFailed) return !this.signal.aborted;
    this.refresh();
    return false;
  }

  leaveCall(): void {
    if (--this.#callDepth === 0) this.status.leaveCall();
  }

  onQueue(): number {
    return this.status.countBatch();
  }

  onDone(batch: number | undefined): void {
    const { status } = this;
    // With no batch, it is in another library's graph.
    if (batch === undefined) this.isInGraph = true;
    else status.markDone(batch);
    if (this.signal.aborted || this.#hasLeft) return;
    if (this.comparesCalls) status.awaitChecked();
    status.awaitHeard();
    this.refresh();
    // Core would see this only from a timer, which a program that blocks never runs.
    if (this.resource.closed && !this.isInGraph && status.isDone(status.lastBatch)) this.#leave();
  }

  onWait(): void {
    this.refresh();
  }

  /** Call for an operation that is about to run. */
  count({ name, peer }: Operation): void {
    if (name === 'send') this.status.countSend(peer);
    else if (name === 'recv') this.status.countRecv(peer);
    else this.status.countCollective();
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

  #poll(): void {
    const { device, status } = this;
    if (device.fault) {
      // Core releases nothing on a device that has faulted, and the other ranks must not wait for it.
      this.fail(failureOf(device.fault));
      this.#leave();
    } else if (status.isAwaited && !this.#isLooking) {
      // A leaving rank waits to hear that this one's work is over, and the program may never wait for it.
      const batch = status.lastBatch;
      this.#isLooking = true;
      releaseWhenIdle(device, () => {
        this.#isLooking = false;
        status.markDone(batch);
      });
    }
  }

  #leave(): void {
    if (this.#hasLeft) return;
    const { device, key, watchdog } = this;
    this.#hasLeft = true;
    clearInterval(this.#timer);
    this.#cancelCloseAtExit();
    this.refresh();
    watchdog.onFailure(key);
    watchdog.post({ type: 'close', key });
    const free = (): void => watchdog.post({ type: 'free', key });
    if (device.fault) free();
    else releaseWhenIdle(device, free);
  }
}
