import type { Queue } from '../context/queue.js';

/** The queues on which an allocation may still be in use. */
export class Users {
  /** Most memory only ever sees the queue that allocated it, and then needs no set. */
  readonly #first: Queue | undefined;
  #others: Set<Queue> | undefined;
  #pruneAt = 16;

  constructor(first: Queue | undefined) {
    this.#first = first;
  }

  /** The queue that allocated it, if no other has used it. */
  get only(): Queue | undefined {
    return this.#others ? undefined : this.#first;
  }

  has(queue: Queue): boolean {
    return queue === this.#first || this.#others?.has(queue) === true;
  }

  add(queue: Queue): void {
    if (queue === this.#first) return;
    const others = (this.#others ??= new Set());
    // A long-lived array must not pile up every short-lived stream that ever used it.
    if (others.size >= this.#pruneAt) this.#pruneAt = 16 + 2 * this.live().length;
    others.add(queue);
  }

  live(): Queue[] {
    const live = this.#first && !this.#first.retired ? [this.#first] : [];
    if (!this.#others) return live;
    for (const queue of this.#others) {
      if (queue.retired) this.#others.delete(queue);
      else live.push(queue);
    }
    return live;
  }
}
