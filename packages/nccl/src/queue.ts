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

/** The operations of the group whose callback is running. */
let grouped: Entry[] | undefined;

/** A graph's operations are noted at each launch, and a stream's by their caller. */
function observerOf(rank: Rank, target: WorkTarget, operations: Operation[]): WorkObserver {
  if (target instanceof Stream) return rank;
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

/** Whether the handle may be used. If not, nothing is queued, and the observer has waits reject. */
function enter(rank: Rank): boolean {
  if (rank.status.enterCall() && !rank.signal.aborted) return true;
  rank.refresh();
  return false;
}

function queueAlone(rank: Rank, target: WorkTarget, operation: Operation): void {
  target.enqueue(function nccl(scope) {
    const placed = place(operation, scope);
    const operations = [operation];
    const observer = observerOf(rank, target, operations);
    scope.keep(rank.resource);
    scope.observe(observer);
    try {
      if (!enter(rank)) return;
      if (observer === rank) rank.note(operations);
      issue(operation, rank.handle, placed);
    } catch (error) {
      onRefused([rank], error);
    } finally {
      rank.status.leaveCall();
    }
  });
}

function operationsByRank(entries: readonly Entry[]): Map<Rank, Operation[]> {
  const byRank = new Map<Rank, Operation[]>();
  for (const { rank, operation } of entries) {
    if (!byRank.get(rank)?.push(operation)) byRank.set(rank, [operation]);
  }
  return byRank;
}

function issueGroup(entries: readonly Entry[], scopes: ReadonlyMap<WorkTarget, WorkScope>): void {
  const placed = entries.map(({ operation, target }) =>
    place(operation, scopes.get(target) as WorkScope),
  );
  for (const [target, scope] of scopes) {
    const own = entries.filter((entry) => entry.target === target);
    for (const [rank, operations] of operationsByRank(own)) {
      scope.keep(rank.resource);
      scope.observe(observerOf(rank, target, operations));
    }
  }
  const byRank = operationsByRank(entries);
  const ranks = [...byRank.keys()];
  const usable = ranks.filter(enter);
  try {
    if (entries[0]?.target instanceof Stream) {
      for (const rank of usable) rank.note(byRank.get(rank) as Operation[]);
    }
    ncclGroupStart();
    try {
      entries.forEach(({ rank, operation }, i) => {
        if (usable.includes(rank)) issue(operation, rank.handle, placed[i] as Placed);
      });
    } finally {
      ncclGroupEnd();
    }
  } catch (error) {
    onRefused(usable, error);
  } finally {
    for (const rank of ranks) rank.status.leaveCall();
  }
}

/** NCCL would refuse these too, but only at the cost of the communicator. */
function checkSendsToSelf(rank: Rank, operations: readonly Operation[]): void {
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

function queueGroup(entries: readonly Entry[]): void {
  const targets = [...new Set(entries.map(({ target }) => target))];
  if (targets.length > 1 && !targets.every((target) => target instanceof Stream)) {
    const message = "The calls of a group must all be on streams, or all on one graph's builder";
    throw codedError('ERR_INVALID_ARG_VALUE', message);
  }
  for (const [rank, operations] of operationsByRank(entries)) {
    rank.checkOpen();
    checkSendsToSelf(rank, operations);
  }
  // NCCL queues it all at the group's end, which must therefore lie inside every target's scope.
  const scopes = new Map<WorkTarget, WorkScope>();
  const enterNext = (): void => {
    const target = targets[scopes.size];
    if (!target) return issueGroup(entries, scopes);
    target.enqueue(function nccl(scope) {
      scopes.set(target, scope);
      enterNext();
    });
  };
  if (entries.length > 0) enterNext();
}

export function queue(rank: Rank, target: WorkTarget, operation: Operation): void {
  if (grouped) return void grouped.push({ rank, target, operation });
  if (operation.peer === rank.rank) checkSendsToSelf(rank, [operation]);
  queueAlone(rank, target, operation);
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
  else queueGroup(entries);
  return result;
}
