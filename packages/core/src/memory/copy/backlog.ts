import { Hurriable } from '../../common/hurriable.js';
import { perform, type Steps } from '../../common/steps.js';
import type { Queue } from '../../context/queue.js';
import type { Allocation } from '../allocation.js';
import { untilAborted } from './shared-step.js';

const backlogs = new WeakMap<Allocation, Backlog>();

/**
 * The transfers that have yet to touch an allocation, and that no stream stands for. They take
 * turns without blocking. Any other use of the allocation finishes them all first.
 */
class Backlog implements Pick<Hurriable, 'finishNow'> {
  readonly #allocation: Allocation;
  readonly #transfers = new Set<Hurriable>();
  /** Resolves when all that have joined so far are over. */
  #over: Promise<unknown> = Promise.resolve();
  #admitting = false;

  constructor(allocation: Allocation) {
    this.#allocation = allocation;
  }

  finishNow(before?: Hurriable): void {
    if (this.#admitting) return;
    for (const transfer of this.#transfers) {
      if (transfer === before) return;
      transfer.finishNow();
    }
  }

  /** Makes the allocation ready on a queue, and leaves the backlog as it is. */
  admit(queue: Queue, what: string): void {
    this.#admitting = true;
    try {
      queue.use(this.#allocation, what);
    } finally {
      this.#admitting = false;
    }
    this.#guard();
  }

  join(work: Steps<void>): Steps<void> {
    const earlier = this.#transfers.size > 0 ? this.#over : undefined;
    let end = (): void => undefined;
    const ended = new Promise<void>((resolve) => (end = resolve));
    this.#over = earlier?.then(() => ended) ?? ended;
    const turn = earlier && {
      block: () => this.finishNow(transfer),
      start: (signal: AbortSignal | undefined) => untilAborted(earlier, signal),
    };
    const leave = (): void => {
      end();
      this.#transfers.delete(transfer);
      if (this.#transfers.size > 0) return;
      backlogs.delete(this.#allocation);
      this.#allocation.endUpload();
    };
    const transfer: Hurriable = new Hurriable(
      (function* () {
        try {
          if (turn) yield* perform<unknown>(turn);
          yield* work;
        } finally {
          leave();
        }
      })(),
    );
    this.#transfers.add(transfer);
    this.#guard();
    return transfer.run();
  }

  #guard(): void {
    this.#allocation.beginUpload(this);
  }
}

export function hasBacklog(allocation: Allocation): boolean {
  return backlogs.has(allocation);
}

/** As `queue.use`, for a transfer that will join the backlog if there is one. */
export function useInTurn(allocation: Allocation, queue: Queue, what: string): void {
  const backlog = backlogs.get(allocation);
  if (backlog) backlog.admit(queue, what);
  else queue.use(allocation, what);
}

/** Does `work` after the allocation's earlier transfers, and before any later use of it. */
export function* inTurn(allocation: Allocation, work: Steps<void>): Steps<void> {
  const backlog = backlogs.get(allocation) ?? new Backlog(allocation);
  backlogs.set(allocation, backlog);
  yield* backlog.join(work);
}
