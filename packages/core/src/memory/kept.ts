import { closedError } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { wrongDevice } from './block.js';
import { afterWork, outsideCapture } from './freeing.js';
import { Users } from './users.js';

/** A driver object that is destroyed once it is closed, nothing retains it and its work is over. */
export class Kept implements Resource {
  closed = false;
  readonly #destroy: () => void;
  readonly #parts: readonly Resource[];
  readonly #releases: (() => void)[];
  readonly #users = new Users(undefined);
  #holders = 1;

  /** `destroy` runs in the context. `parts` are what it is made of: using it uses them too. */
  constructor(
    readonly context: Context,
    destroy: () => void,
    parts: readonly Resource[] = [],
  ) {
    this.#destroy = destroy;
    this.#parts = parts;
    this.#releases = parts.map((part) => part.retain());
  }

  checkFor(context: Context, what: string): void {
    if (this.closed) throw closedError(what);
    if (context !== this.context) throw wrongDevice(what, this.context.gpu, context.gpu);
  }

  prepareFor(queue: Queue): void {
    for (const part of this.#parts) part.prepareFor(queue);
    this.#users.add(queue);
  }

  retain(): () => void {
    this.#holders++;
    return () => this.#letGo();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.#letGo();
  }

  #letGo(): void {
    if (--this.#holders > 0) return;
    const finish = (): void => {
      try {
        this.#destroy();
      } finally {
        for (const release of this.#releases) release();
      }
    };
    const { context } = this;
    outsideCapture(context, this.#users.live(), () =>
      afterWork(context, this.#users.live(), finish),
    );
  }
}
