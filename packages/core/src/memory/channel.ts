import { CU_MEMHOSTALLOC_PORTABLE, cuMemHostAlloc } from '@cuda-ts/bindings/driver';
import { untilSettled } from '../common/abort.js';
import { Fifo } from '../common/fifo.js';
import { perform, type Step, type Steps } from '../common/steps.js';
import { type Context, perContext } from '../context/context.js';
import { Queue } from '../context/queue.js';
import { sharedStep } from './copy/shared-step.js';

/** Chunks of a quarter of this size move at half the rate. */
export const chunkBytes = 16 * 1024 * 1024;
/** More transfers at once would pin more memory and only share the same bus. */
const mostChannels = 4;

/** A private stream with a staging block of `chunkBytes`. */
export interface Lane {
  readonly queue: Queue;
  readonly staging: bigint;
}

/** Two lanes, so that the CPU works on one block while the GPU works on the other. */
export type Channel = readonly [Lane, Lane];

/** A transfer's claim on one of the channels. */
interface Ticket {
  state: 'waiting' | 'admitted' | 'gone';
  wake?: () => void;
}

class Channels {
  readonly #context: Context;
  readonly #spare: Channel[] = [];
  /** Pinned for a channel, whose streams have yet to be made. */
  readonly #pinned: bigint[] = [];
  readonly #pinning = sharedStep(() => this.#pin());
  readonly #waiting = new Fifo<Ticket>();
  #busy = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  *with(work: (channel: Channel) => Steps<void>): Steps<void> {
    const ticket: Ticket = { state: 'waiting' };
    try {
      if (this.#busy >= mostChannels) yield* perform(this.#turn(ticket));
      this.#admit(ticket);
      while (this.#spare.length + this.#pinned.length === 0) yield* perform(this.#pinning);
      const channel = this.#spare.pop() ?? this.#newChannel();
      try {
        yield* work(channel);
      } finally {
        // After an abort or an error, each lane may have one chunk in flight.
        for (const { queue } of channel) this.#context.cleanUp(() => queue.sync());
        this.#spare.push(channel);
      }
    } finally {
      if (ticket.state === 'admitted') this.#busy--;
      ticket.state = 'gone';
      while (this.#busy < mostChannels && this.#waiting.size > 0) {
        this.#admit(this.#waiting.shift() as Ticket);
      }
    }
  }

  #admit(ticket: Ticket): void {
    if (ticket.state !== 'waiting') return;
    ticket.state = 'admitted';
    this.#busy++;
    ticket.wake?.();
  }

  /** It takes milliseconds, and so is done off this thread. */
  *#pin(): Steps<void> {
    const flags = CU_MEMHOSTALLOC_PORTABLE;
    this.#pinned.push(yield* this.#context.call(cuMemHostAlloc, 2 * chunkBytes, flags));
  }

  #newChannel(): Channel {
    const first = new Queue(this.#context);
    try {
      const second = new Queue(this.#context);
      const staging = this.#pinned.pop() as bigint;
      return [
        { queue: first, staging },
        { queue: second, staging: staging + BigInt(chunkBytes) },
      ];
    } catch (error) {
      first.close();
      throw error;
    }
  }

  #turn(ticket: Ticket): Step<void> {
    return {
      // The transfers ahead need this thread to go on, so a blocking one cannot wait for them.
      block: () => undefined,
      start: async (signal) => {
        const woken = new Promise<void>((resolve) => (ticket.wake = resolve));
        this.#waiting.push(ticket);
        await untilSettled(woken, signal, () => ticket.wake?.());
        signal?.throwIfAborted();
      },
    };
  }
}

const channelsOf = perContext((context) => new Channels(context));

/**
 * Lends a channel. Take one only when the device memory is ready: then no channel ever waits for a
 * kernel, and no transfer is held up by another's.
 */
export function withChannel(
  context: Context,
  work: (channel: Channel) => Steps<void>,
): Steps<void> {
  return channelsOf(context).with(work);
}
