import { closedError } from '../common/errors.js';
import { Held } from '../common/held.js';
import type { Context } from '../context/context.js';
import type { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { wrongDevice } from './block.js';
import { afterWork, outsideCapture } from './freeing.js';
import { Users } from './users.js';

/** A driver object that is destroyed once it is closed, nothing retains it and its work is over. */
export class Kept extends Held implements Resource {
  readonly #destroy: () => void;
  readonly #parts: readonly Resource[];
  readonly #releases: (() => void)[];
  readonly #users = new Users(undefined);

  /** `destroy` runs in the context. `parts` are what it is made of: using it uses them too. */
  constructor(
    readonly context: Context,
    destroy: () => void,
    parts: readonly Resource[] = [],
  ) {
    super();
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

  protected end(): void {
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
