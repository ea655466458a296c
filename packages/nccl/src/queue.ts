// Puts operations on their streams or in their graphs: one at once, or a group's together at its end.
import { ncclGroupEnd, ncclGroupStart } from '@cuda-ts/bindings/nccl';
import { Stream, type WorkObserver, type WorkScope, type WorkTarget } from '@cuda-ts/core';
import { wrongType } from '@cuda-ts/core/arguments';
import { codedError, failureOf, isNetworkError, peerLost } from './errors.js';
import { explain } from './library.js';
import { issue, type Operation, place, type Placed } from './operation.js';
import type { Rank } from './rank.js';

interface Entry {
  readonly rank: Rank;
  readonly target: WorkTarget;
  readonly operation: Operation;
}

/** One rank's part of what is queued together. */
interface Share {
  readonly rank: Rank;
  readonly operations: Operation[];
  readonly targets: WorkTarget[];
  /** If not, nothing is queued, and the observer has waits reject. */
  isUsable: boolean;
}

/** The operations of the group whose callback is running. */
let grouped: Entry[] | undefined;

/** A graph's operations are noted at each launch. */
function graphObserver({ rank, operations }: Share): WorkObserver {
  return {
    signal: rank.signal,
    onQueue() {
      rank.refresh();
      if (!rank.signal.aborted) rank.note(operations);
    },
    onDone: () => rank.onDone(),
  };
}

/** The other ranks would wait for ever for a call that NCCL has refused, so it ends the communicator. */
function onRefused(ranks: readonly Rank[], error: unknown): void {
  for (const rank of ranks) rank.refresh();
  // The watchdog has cut the call short, or the network has. Waits report that.
  const isCutShort = ranks.some(({ signal }) => signal.aborted);
  const failure = failureOf(explain(error));
  const isLoss = isCutShort || isNetworkError(failure.code);
  for (const rank of ranks) rank.fail(isLoss ? { ...failure, code: peerLost } : failure);
  if (!isLoss) throw error;
}

/** NCCL would refuse these too, but only at the cost of the communicator. */
function checkSendsToSelf({ rank, operations }: Share): void {
  const sizesOf = (wanted: string): string =>
    operations
      .filter(({ name, peer }) => name === wanted && peer === rank.rank)
      .map(({ byteLength }) => byteLength)
      .join();
  if (sizesOf('send') === sizesOf('recv')) return;
  throw codedError(
    'ERR_INVALID_ARG_VALUE',
    `Rank ${rank.rank} is its own peer, which needs a send and a recv of one size in one group`,
  );
}

/** One call, or a group. Its lists are short, and a search of them is far quicker than a Map. */
class Batch {
  readonly #entries: readonly Entry[];
  readonly #shares: Share[] = [];
  readonly #targets: WorkTarget[] = [];
  readonly #scopes: WorkScope[] = [];
  #isOnStreams = true;

  constructor(entries: readonly Entry[]) {
    this.#entries = entries;
    let hasSelf = false;
    for (const entry of entries) {
      const { rank, operation } = entry;
      this.#add(entry);
      hasSelf ||= operation.peer === rank.rank && /^(send|recv)$/.test(operation.name);
    }
    if (hasSelf) this.#shares.forEach(checkSendsToSelf);
    if (this.#targets.length > 1 && !this.#isOnStreams) {
      const message = "The calls of a group must all be on streams, or all on one graph's builder";
      throw codedError('ERR_INVALID_ARG_VALUE', message);
    }
  }

  /** NCCL queues a group at its end, which must therefore lie inside every target's scope. */
  queue(): void {
    const target = this.#targets[this.#scopes.length];
    if (!target) return this.#issue();
    const nccl = (scope: WorkScope): void => {
      this.#scopes.push(scope);
      for (const share of this.#shares) {
        if (!share.targets.includes(target)) continue;
        scope.keep(share.rank.resource);
        scope.observe(this.#isOnStreams ? share.rank : graphObserver(share));
      }
      this.queue();
    };
    target.enqueue(nccl);
  }

  #add({ rank, target, operation }: Entry): void {
    const share = this.#shares.find((each) => each.rank === rank);
    if (share) {
      share.operations.push(operation);
      if (!share.targets.includes(target)) share.targets.push(target);
    } else {
      rank.checkOpen();
      this.#shares.push({ rank, operations: [operation], targets: [target], isUsable: false });
    }
    if (this.#targets.includes(target)) return;
    this.#targets.push(target);
    this.#isOnStreams &&= target instanceof Stream;
  }

  #issue(): void {
    const [entries, shares] = [this.#entries, this.#shares];
    const placed = entries.map(({ operation, target }) =>
      place(operation, this.#scopes[this.#targets.indexOf(target)] as WorkScope),
    );
    try {
      for (const share of shares) {
        share.isUsable = share.rank.enterCall();
        if (share.isUsable && this.#isOnStreams) share.rank.note(share.operations);
      }
      if (entries.length > 1) ncclGroupStart();
      try {
        entries.forEach(({ rank, operation }, i) => {
          const { isUsable } = shares.find((each) => each.rank === rank) as Share;
          if (isUsable) issue(operation, rank.handle, placed[i] as Placed);
        });
      } finally {
        if (entries.length > 1) ncclGroupEnd();
      }
    } catch (error) {
      onRefused(
        shares.flatMap(({ rank, isUsable }) => (isUsable ? rank : [])),
        error,
      );
    } finally {
      for (const { rank } of shares) rank.status.leaveCall();
    }
  }
}

export function queue(rank: Rank, target: WorkTarget, operation: Operation): void {
  const entry = { rank, target, operation };
  if (grouped) grouped.push(entry);
  else new Batch([entry]).queue();
}

export function group<T>(callback: () => T): T {
  if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback);
  const outer = grouped;
  const entries: Entry[] = (grouped = []);
  let result: T;
  try {
    result = callback();
  } finally {
    grouped = outer;
  }
  if (result instanceof Promise) {
    const advice = 'Calls after an await would be outside the group';
    throw wrongType('callback', 'a function that is not async', callback, advice);
  }
  if (outer) outer.push(...entries);
  else if (entries.length > 0) new Batch(entries).queue();
  return result;
}
