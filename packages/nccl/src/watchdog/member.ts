// What one rank of a communicator knows of the others, and what it tells them.
import { errorOf, type Failure, lossOf, nameRanks, peerLost } from '../errors.js';
import type { Call } from '../messages.js';
import { type Counts, isAhead, Status } from '../status.js';
import { Agreement, callsWith } from './agreement.js';
import { Changes } from './waits.js';
import type { Deadline } from './deadline.js';
import type { Job, Message, Offer } from './job.js';

/** How long to wait for a rank that is alive but does not answer, such as a stopped process. */
const answerMilliseconds = 2000;

export class Peer {
  readonly offers = new Map<string, Offer>();
  /** Set when it is leaving: all that it has queued. */
  counts: Counts | undefined;
  /** It has left, or is lost. */
  isGone = false;
  isLost = false;
  hasFailed = false;
  /** What it has answered to this rank's leaving. */
  isCaughtUp = false;
  isDelivered = false;
  /** This rank's batch with which it has caught up with the peer, until that is over. */
  owedBatch: number | 'none yet' | 'delivered' = 'none yet';

  constructor(
    readonly rank: number,
    readonly jobRank: number,
  ) {}
}

export class Member {
  readonly status: Status;
  readonly peers: readonly Peer[];
  failure: Failure | undefined;
  /** Resolves when the communicator has failed, and it is safe to abort NCCL's kernels. */
  readonly mayAbort: Promise<void>;
  readonly #changes = new Changes();
  readonly #agreement: Agreement;
  readonly #closeChannel: () => void;
  #onFailure: ((failure: Failure) => void) | undefined;
  #id: string | undefined;
  #uncheckedBatches = 0;

  /** `members` has each rank's number in the job. It is empty if the other ranks are foreign. */
  constructor(
    readonly job: Job,
    readonly channel: string,
    readonly rank: number,
    readonly size: number,
    readonly members: readonly number[],
  ) {
    this.status = Status.create(size);
    this.#agreement = new Agreement(rank);
    this.peers = members.flatMap((jobRank, i) => (i === rank ? [] : new Peer(i, jobRank)));
    const byJobRank = new Map(this.peers.map((peer) => [peer.jobRank, peer]));
    this.#closeChannel = job.open(channel, (from, message) => {
      const peer = byJobRank.get(from);
      if (peer && !peer.isGone) this.#receive(peer, message);
      this.#changes.notify();
    });
    this.mayAbort = this.#untilAllKnow();
  }

  get isNative(): boolean {
    return this.members.length === 0;
  }

  /** The listener is called before `status` shows the failure. */
  onFailure(listener: (failure: Failure) => void): void {
    this.#onFailure = listener;
    if (this.failure) listener(this.failure);
  }

  /** `told` is what the other ranks hear. */
  fail(failure: Failure, told = failure): void {
    if (this.failure) return;
    this.failure = failure;
    this.#onFailure?.(failure);
    this.status.markFailed();
    this.#tellAll({ type: 'failed', failure: told });
    this.#changes.notify();
  }

  /** For a failure of this rank's own, which to the others is the loss of it. */
  giveUp(failure: Failure): void {
    const what = failure.code === 'ERR_ABORTED' ? 'has aborted' : `has failed: ${failure.message}`;
    this.fail(failure, lossOf(this.rank, what));
  }

  throwIfFailed(): void {
    if (this.failure) throw errorOf(this.failure);
  }

  shareId(id: Uint8Array): void {
    const members = this.members.join();
    this.#tellAll({ type: 'id', id: Buffer.from(id).toString('hex'), members });
  }

  async receiveId(): Promise<Uint8Array> {
    await this.#changes.until(() => Boolean(this.#id ?? this.failure));
    this.throwIfFailed();
    return Buffer.from(this.#id as string, 'hex');
  }

  /** Compares a batch of this rank's calls with the other ranks'. */
  compare(calls: readonly Call[]): void {
    this.#uncheckedBatches++;
    for (const peer of this.failure ? [] : this.peers) {
      const shared = callsWith(calls, peer.rank);
      if (shared.length === 0) continue;
      this.#tell(peer, { type: 'calls', calls: shared });
      this.#addCalls(peer, 'mine', shared);
    }
    this.#releaseIfAgreed();
  }

  /** Sets what this rank has queued against what each leaving rank has. Call it now and then. */
  review(): void {
    for (const peer of this.peers) {
      if (!peer.counts) continue;
      const mine = this.status.countsWith(peer.rank);
      if (isAhead(mine, peer.counts)) {
        this.fail(
          lossOf(peer.rank, `has left without making a call that rank ${this.rank} has made`),
        );
      } else if (peer.owedBatch === 'none yet' && !isAhead(peer.counts, mine)) {
        peer.owedBatch = this.status.lastBatch;
        this.#tell(peer, { type: 'caught up' });
      }
      if (typeof peer.owedBatch === 'number' && this.status.isDone(peer.owedBatch)) {
        peer.owedBatch = 'delivered';
        this.#tell(peer, { type: 'delivered' });
      }
    }
    this.status.isAwaited = this.peers.some(
      (peer) => !peer.isGone && typeof peer.owedBatch === 'number',
    );
  }

  /** Returns the offers of those peers that have made one before they began to leave or were lost. */
  async exchangeOffers(
    round: string,
    offer: Offer,
    deadline: Deadline,
    isAwaited: (peer: Peer) => boolean,
  ): Promise<Map<Peer, Offer>> {
    this.#tellAll({ type: 'offer', round, offer });
    const missing = (): Peer[] =>
      this.peers.filter(
        (peer) => isAwaited(peer) && !peer.offers.has(round) && !peer.counts && !peer.isGone,
      );
    deadline.explain = () => `It was not called by ${nameRanks(missing().map(({ rank }) => rank))}`;
    await this.#changes.until(() => missing().length === 0, deadline.signal);
    const offers = new Map<Peer, Offer>();
    for (const peer of this.peers) {
      const theirs = peer.offers.get(round);
      if (theirs) offers.set(peer, theirs);
      peer.offers.delete(round);
    }
    return offers;
  }

  /** It may be called again. */
  beginLeaving(): void {
    for (const peer of this.peers) {
      this.#tell(peer, { type: 'leaving', counts: this.status.countsWith(peer.rank) });
    }
  }

  /**
   * A send can end on the GPU before its recv has run, and the data is then still with this rank.
   * Resolves with whether all peers have got that far, or else the communicator has failed.
   */
  untilPeers(stage: 'isCaughtUp' | 'isDelivered', signal: AbortSignal): Promise<boolean> {
    const isOver = (): boolean =>
      Boolean(this.failure) || this.peers.every((peer) => peer[stage] || peer.isGone);
    return this.#changes.untilOrAbort(isOver, signal);
  }

  leave(): void {
    this.#tellAll({ type: 'left' });
    this.#closeChannel();
  }

  /**
   * An aborted kernel goes on to send garbage, with which another rank's kernel can end as if all
   * were well. So each rank first makes sure that the waits of all the others will reject.
   */
  async #untilAllKnow(): Promise<void> {
    await this.#changes.until(() => Boolean(this.failure));
    const allKnow = (): boolean => this.peers.every((peer) => peer.hasFailed || peer.isGone);
    await this.#changes.untilOrAbort(allKnow, AbortSignal.timeout(answerMilliseconds));
  }

  #tell(peer: Peer, message: Message): void {
    if (!peer.isGone) this.job.send(peer.jobRank, this.channel, message);
  }

  #tellAll(message: Message): void {
    for (const peer of this.peers) this.#tell(peer, message);
  }

  #addCalls(peer: Peer, side: 'mine' | 'theirs', calls: readonly Call[]): void {
    const failure = this.#agreement.add(peer.rank, side, calls);
    if (failure) this.fail(failure);
  }

  #releaseIfAgreed(): void {
    if (!this.#agreement.isSettled) return;
    this.status.addUnchecked(-this.#uncheckedBatches);
    this.#uncheckedBatches = 0;
  }

  #receive(peer: Peer, message: Message): void {
    switch (message.type) {
      case 'id':
        if (message.members === this.members.join()) this.#id = message.id;
        else this.fail({ code: peerLost, message: 'A rank was lost while the others connected' });
        return;
      case 'calls':
        this.#addCalls(peer, 'theirs', message.calls);
        return this.#releaseIfAgreed();
      case 'offer':
        return void peer.offers.set(message.round, message.offer);
      case 'failed':
        peer.hasFailed = true;
        return this.fail(message.failure);
      case 'leaving':
        peer.counts = message.counts;
        return this.review();
      case 'caught up':
        return void (peer.isCaughtUp = true);
      case 'delivered':
        return void (peer.isDelivered = true);
      case 'left':
        return void (peer.isGone = true);
      case 'gone':
        peer.isGone = peer.isLost = true;
        return this.fail(
          lossOf(peer.rank, 'was lost: its process, thread or connection has ended'),
        );
    }
  }
}
