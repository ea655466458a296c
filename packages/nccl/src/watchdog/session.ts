// One communicator in the watchdog: NCCL's side and the other ranks' side, kept in step.
import { setTimeout as sleep } from 'node:timers/promises';
import { ncclGetUniqueId } from '@cuda-ts/bindings/nccl';
import { type Failure, failureOf, isNetworkError, peerLost } from '../errors.js';
import { explain } from '../library.js';
import type { Settings } from '../messages.js';
import { Comm } from './comm.js';
import type { Deadline } from './deadline.js';
import type { Member } from './member.js';
import { untilAbort } from './waits.js';

const pollMilliseconds = 50;
/** A rank's links close when NCCL's do, and tell which rank it was. */
const blameMilliseconds = 200;
/** NCCL's own end takes a third of that, unless it waits for a graph or for another rank's end. */
const endMilliseconds = 1000;

export class Session {
  splitCount = 0;
  /** It leaves only after these, which need its channel. */
  readonly exchanges = new Set<Promise<unknown>>();
  readonly #comm: Comm;
  readonly #aborted: Promise<void>;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly member: Member,
    readonly settings: Settings,
  ) {
    this.#comm = new Comm(settings.ordinal);
    this.#aborted = member.mayAbort.then(() => this.#comm.abort(() => member.status.isInCall));
  }

  /** Returns the handle. If that fails, so has the communicator, and the caller must still leave it. */
  async open(deadline: Deadline, nativeId?: Uint8Array): Promise<bigint> {
    const { member } = this;
    const giveUp = (): void => member.giveUp(failureOf(deadline.signal.reason));
    deadline.explain = () => `NCCL had not connected all ${member.size} ranks`;
    deadline.signal.addEventListener('abort', giveUp);
    if (deadline.signal.aborted) giveUp();
    const opened = this.#open(nativeId).catch((error: unknown) => this.#onError(error));
    const handle = await Promise.race([opened, member.mayAbort]);
    deadline.signal.removeEventListener('abort', giveUp);
    member.throwIfFailed();
    this.#timer = setInterval(() => this.#poll(), pollMilliseconds);
    return handle as bigint;
  }

  /**
   * Ends this rank's part. If `mayBeBusy`, its work is not known to be over. Once `hurry` is aborted,
   * it waits neither for that work nor for other ranks.
   */
  async leave(hurry: AbortSignal, mayBeBusy: boolean): Promise<void> {
    const { member } = this;
    await Promise.allSettled(this.exchanges);
    member.beginLeaving();
    if (mayBeBusy) {
      const unfinished: Failure = { code: 'ERR_ABORTED', message: 'It has exited' };
      const outcome = await Promise.race([
        this.#comm.synchronize().catch(failureOf),
        untilAbort(hurry).then(() => unfinished),
        member.mayAbort,
      ]);
      if (outcome) member.giveUp(outcome);
    }
    await member.untilCaughtUp(hurry);
    clearInterval(this.#timer);
    if (member.failure) await member.mayAbort;
    const ended = member.failure ? this.#aborted : this.#comm.destroy();
    await Promise.race([ended, sleep(endMilliseconds)]);
    member.leave();
    // A process that ends with words unread resets its links, and its own last word may be lost.
    if (!member.job.isHeld) await Promise.race([member.job.ended, sleep(endMilliseconds)]);
  }

  async #open(nativeId: Uint8Array | undefined): Promise<bigint> {
    const { member } = this;
    const isFirst = !nativeId && member.rank === 0;
    member.throwIfFailed();
    const id = nativeId ?? (await (isFirst ? ncclGetUniqueId.async() : member.receiveId()));
    member.throwIfFailed();
    if (isFirst) member.shareId(id);
    const connect = nativeId ? undefined : this.settings.connect;
    return this.#comm.open(id, member.rank, member.size, connect);
  }

  #poll(): void {
    if (this.member.failure) return clearInterval(this.#timer);
    this.member.review();
    const error = this.#comm.asyncError();
    if (!error) return;
    clearInterval(this.#timer);
    void this.#onError(error);
  }

  async #onError(error: unknown): Promise<void> {
    const failure = failureOf(explain(error));
    if (this.member.peers.length > 0) await sleep(blameMilliseconds);
    if (!isNetworkError(failure.code)) return this.member.giveUp(failure);
    const message = `Rank ${this.member.rank} has lost its connection to another. ${failure.message}`;
    this.member.fail({ code: peerLost, message });
  }
}
