// The links among a job's ranks, which all communicators that descend from its first one share.
// Each has a channel on them. A rank is known here by its number in that first communicator.
import type { Failure } from '../errors.js';
import type { Call } from '../messages.js';
import type { Counts } from '../status.js';
import type { Link } from './link.js';
import type { Mesh } from './rendezvous.js';

/** What a rank brings to a split or a shrink. */
export interface Offer {
  readonly color?: number | null;
  readonly order?: number;
  readonly exclude?: readonly number[];
}

export type Message =
  /** From rank 0: NCCL's id, and whom it takes to be the members. */
  | { readonly type: 'id'; readonly id: string; readonly members: string }
  | { readonly type: 'calls'; readonly calls: readonly Call[] }
  | { readonly type: 'offer'; readonly round: string; readonly offer: Offer }
  /** The sender's waits now reject, so it is safe to feed its kernels with garbage. */
  | { readonly type: 'failed'; readonly failure: Failure }
  /** The sender will queue nothing more. */
  | { readonly type: 'leaving'; readonly counts: Counts }
  /** The sender has queued its side of all that the leaving rank has queued. */
  | { readonly type: 'caught up' }
  /** And that work is over. */
  | { readonly type: 'delivered' }
  /** The sender has no more part in the communicator, and may close its links. */
  | { readonly type: 'left' }
  /** Never sent: the link has closed. */
  | { readonly type: 'gone' };

export type Receiver = (from: number, message: Message) => void;

export class Job {
  /** Resolves when its last channel and all its links are closed. */
  readonly ended: Promise<unknown>;
  readonly #receivers = new Map<string, Receiver>();
  /** What has come for channels that are not open yet. Null for those that never will be again. */
  readonly #early = new Map<string, [number, Message][] | null>();
  readonly #gone = new Set<number>();
  #holds = 0;

  /** `origin` is the same for a later job of this rank at the same address. */
  constructor(
    readonly rank: number,
    readonly origin: string,
    private readonly mesh: Mesh,
  ) {
    this.ended = Promise.all([...mesh.links].map(([from, link]) => this.#read(from, link)));
  }

  /** The links stay open until each of the returned functions has been called. */
  hold(): () => void {
    this.#holds++;
    return () => {
      if (--this.#holds > 0) return;
      this.mesh.listener?.close();
      for (const link of this.mesh.links.values()) link.end();
    };
  }

  get isHeld(): boolean {
    return this.#holds > 0;
  }

  /** Returns the function that closes the channel. */
  open(channel: string, receiver: Receiver): () => void {
    const release = this.hold();
    this.#receivers.set(channel, receiver);
    for (const [from, message] of this.#early.get(channel) ?? []) receiver(from, message);
    for (const from of this.#gone) receiver(from, { type: 'gone' });
    this.#early.set(channel, null);
    return () => {
      this.#receivers.delete(channel);
      release();
    };
  }

  send(to: number, channel: string, message: Message): void {
    this.mesh.links.get(to)?.send({ channel, message });
  }

  async #read(from: number, link: Link): Promise<void> {
    for (let next; (next = await link.receive<{ channel: string; message: Message }>());) {
      const { channel, message } = next;
      const [receiver, early] = [this.#receivers.get(channel), this.#early.get(channel)];
      if (receiver) receiver(from, message);
      else if (early !== null) this.#early.set(channel, [...(early ?? []), [from, message]]);
    }
    this.#gone.add(from);
    for (const receiver of this.#receivers.values()) receiver(from, { type: 'gone' });
  }
}
