import { CU_MEMHOSTALLOC_PORTABLE, cuMemHostAlloc } from '@cuda-ts/bindings/driver';
import { untilSettled } from '../common/abort.js';
import { Fifo } from '../common/fifo.js';
import { perform, type Step, type Steps } from '../common/steps.js';
import { type Context, perContext } from '../context/context.js';
import { Queue } from '../context/queue.js';
import { quietly } from '../context/release.js';
import { bequeath, inherit } from '../context/threads.js';
import { sharedStep } from './copy/shared-step.js';

/** Blocks of a quarter of this size move at little more than half the rate. */
export const blockBytes = 16 * 1024 * 1024;
/** More transfers at once would pin more memory and only share the same bus. */
const mostChannels = 4;

/** A private stream with a staging block of `blockBytes`. */
export interface Lane {
  readonly queue: Queue;
  readonly staging: bigint;
}

/** Two lanes, so that the CPU works on one while the GPU works on the other. One block needs one. */
export type Channel = readonly Lane[];

/** A transfer's claim on one of the channels. */
interface Ticket {
  state: 'waiting' | 'admitted' | 'gone';
  wake?: () => void;
}

class Channels {
  readonly #context: Context;
  readonly #spare: Lane[] = [];
  readonly #pinning = sharedStep(() => this.#addLane());
  readonly #waiting = new Fifo<Ticket>();
  #busy = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  *with(byteLength: number, work: (channel: Channel) => Steps<void>): Steps<void> {
    const ticket: Ticket = { state: 'waiting' };
    const lanes: Lane[] = [];
    try {
      if (this.#busy >= mostChannels) yield* perform(this.#turn(ticket));
      this.#admit(ticket);
      while (lanes.length < Math.min(byteLength / blockBytes, 2)) {
        if (this.#spare.length === 0) yield* perform(this.#pinning);
        else lanes.push(this.#spare.pop() as Lane);
      }
      try {
        yield* work(lanes);
      } finally {
        // After an abort or an error, each lane may have one block in flight.
        for (const { queue } of lanes) quietly(this.#context, () => queue.sync());
      }
    } finally {
      this.#spare.push(...lanes);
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

  /** Pinning takes some ten milliseconds, and so is done off this thread. */
  *#addLane(): Steps<void> {
    const kind = `lane ${this.#context.gpu.ordinal}`;
    const [stream, block] = inherit(kind) ?? [];
    const queue = new Queue(this.#context, stream);
    // A terminated worker's last copy may be in flight, but each use of a lane follows its stream.
    if (block !== undefined) return void this.#spare.push({ queue, staging: block });
    try {
      const staging = yield* this.#context.call(
        cuMemHostAlloc,
        blockBytes,
        CU_MEMHOSTALLOC_PORTABLE,
      );
      bequeath(kind, queue.handle, staging);
      this.#spare.push({ queue, staging });
    } catch (error) {
      queue.close();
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
  byteLength: number,
  work: (channel: Channel) => Steps<void>,
): Steps<void> {
  return channelsOf(context).with(byteLength, work);
}
