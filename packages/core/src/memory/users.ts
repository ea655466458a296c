import type { Queue } from '../context/queue.js';

/** The queues on which an allocation may still be in use. */
export class Users {
  readonly #queues = new Set<Queue>();
  #pruneAt = 16;

  has(queue: Queue): boolean {
    return this.#queues.has(queue);
  }

  add(queue: Queue): void {
    // A long-lived array must not pile up every short-lived stream that ever used it.
    if (this.#queues.size >= this.#pruneAt) this.#pruneAt = 16 + 2 * this.live().length;
    this.#queues.add(queue);
  }

  live(): Queue[] {
    for (const queue of this.#queues) if (queue.retired) this.#queues.delete(queue);
    return [...this.#queues];
  }
}
