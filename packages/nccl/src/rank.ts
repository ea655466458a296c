// One rank of a communicator, as its own thread sees it.
import type { ncclComm_t } from '@cuda-ts/bindings/nccl';
import { CudaObject, type Device, type WorkObserver } from '@cuda-ts/core';
import { closedError } from '@cuda-ts/core/arguments';
import { perform, type Steps } from '@cuda-ts/core/steps';
import { errorOf, type Failure } from './errors.js';
import { closeAtExit } from './exit.js';
import type { Formed, Forming } from './messages.js';
import { callOf, type Operation } from './operation.js';
import { Status } from './status.js';
import type { Watchdog } from './watchdog.js';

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
  readonly #comparesCalls: boolean;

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
    this.#comparesCalls = formed.comparesCalls;
    const stay = closeAtExit(watchdog, () => this.resource.close());
    this.resource = new CudaObject(device, () => {
      stay();
      this.refresh();
      watchdog.onFailure(key);
      watchdog.post({ type: 'close', key });
    });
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

  onDone(): void {
    if (this.#comparesCalls && !this.signal.aborted) this.status.awaitChecked();
    this.refresh();
  }

  /** Call for operations that are about to run together. */
  note(operations: readonly Operation[]): void {
    const { status } = this;
    for (const { name, peer } of operations) {
      if (name === 'send') status.countSend(peer);
      else if (name === 'recv') status.countRecv(peer);
      else status.countCollective();
    }
    if (!this.#comparesCalls) return;
    status.addUnchecked(1);
    this.watchdog.post({ type: 'calls', key: this.key, calls: operations.map(callOf) });
  }

  /** Ends the communicator on all ranks. */
  fail(failure: Failure): void {
    this.refresh();
    this.failed.abort(errorOf(failure));
    this.watchdog.post({ type: 'fail', key: this.key, failure });
  }
}
