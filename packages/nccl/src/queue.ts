// Puts operations on their streams or in their graphs: one at once, or a group's together at its end.
// This adds to every call's time on the host, so it allocates as little as it can.
import type { CUstream } from '@cuda-ts/bindings/driver';
import { ncclGroupEnd, ncclGroupStart } from '@cuda-ts/bindings/nccl';
import { Stream, type WorkObserver, type WorkTarget } from '@cuda-ts/core';
import { closedError, wrongType } from '@cuda-ts/core/arguments';
import { codedError, failureOf, isNetworkError, peerLost } from './errors.js';
import { explain } from './library.js';
import { issue, type Operation, place } from './operation.js';
import type { Rank } from './rank.js';

/** A rank's operations in a row on one target. Most groups are a single part. */
interface Part {
  readonly rank: Rank;
  readonly target: WorkTarget;
  readonly operations: Operation[];
  /** Set once its scope is entered. */
  stream: CUstream | undefined;
  /** If not, nothing is queued, and the observer has waits reject. */
  isUsable: boolean;
}

/** What the group whose callback is running has so far. */
let grouped: Part[] | undefined;

/** A graph's operations count at each launch. */
function graphObserver({ rank, operations }: Part): WorkObserver {
  rank.isInGraph = true;
  return {
    signal: rank.signal,
    get isHandled() {
      return rank.isHandled;
    },
    onQueue() {
      rank.refresh();
      if (rank.signal.aborted) return undefined;
      if (rank.isRetired) throw closedError("The graph's communicator");
      const batch = rank.onQueue();
      rank.count(operations);
      if (rank.comparesCalls) rank.compare(operations);
      return batch;
    },
    onDone: (batch) => rank.onDone(batch),
  };
}

function operationsOf(rank: Rank, parts: readonly Part[]): Operation[] {
  return parts.flatMap((part) => (part.rank === rank ? part.operations : []));
}

/** NCCL would refuse these too, but only at the cost of the communicator. */
function checkSendsToSelf(rank: Rank, parts: readonly Part[]): void {
  const sizesOf = (wanted: string): string =>
    operationsOf(rank, parts)
      .filter(({ name, peer }) => name === wanted && peer === rank.rank)
      .map(({ byteLength }) => byteLength)
      .join();
  if (sizesOf('send') === sizesOf('recv')) return;
  throw codedError(
    'ERR_INVALID_ARG_VALUE',
    `Rank ${rank.rank} is its own peer, which needs a send and a recv of one size in one group`,
  );
}

function check(parts: readonly Part[]): void {
  for (const { rank, target, operations } of parts) {
    rank.checkOpen();
    if (parts.length > 1 && !(target instanceof Stream)) {
      const message = 'A group in a graph must be all on one builder, and of one communicator';
      throw codedError('ERR_INVALID_ARG_VALUE', message);
    }
    for (const { name, peer } of operations) {
      if (peer === rank.rank && (name === 'send' || name === 'recv')) checkSendsToSelf(rank, parts);
    }
  }
}

/** The other ranks would wait for ever for a call that NCCL has refused, so it ends the communicator. */
function onRefused(parts: readonly Part[], error: unknown): void {
  const ranks = parts.flatMap(({ rank, isUsable }) => (isUsable ? rank : []));
  for (const rank of ranks) rank.refresh();
  // The watchdog has cut the call short, or the network has. Waits report that.
  const isCutShort = ranks.some(({ signal }) => signal.aborted);
  const failure = failureOf(explain(error));
  const isLoss = isCutShort || isNetworkError(failure.code);
  for (const rank of ranks) rank.fail(isLoss ? { ...failure, code: peerLost } : failure);
  if (!isLoss) throw error;
}

function issueAll(parts: readonly Part[], isGroup: boolean): void {
  if (isGroup) ncclGroupStart();
  try {
    for (const { rank, operations, stream, isUsable } of parts) {
      if (isUsable) for (const each of operations) issue(each, rank.handle, stream as CUstream);
    }
  } finally {
    if (isGroup) ncclGroupEnd();
  }
}

function run(parts: readonly Part[], isOnStreams: boolean): void {
  try {
    for (const part of parts) {
      const { rank } = part;
      part.isUsable = rank.enterCall();
      if (!part.isUsable || !isOnStreams) continue;
      rank.count(part.operations);
      if (rank.comparesCalls && part === firstOf(rank, parts))
        rank.compare(operationsOf(rank, parts));
    }
    issueAll(parts, parts.length > 1 || (parts[0] as Part).operations.length > 1);
  } catch (error) {
    onRefused(parts, error);
  } finally {
    for (const { rank } of parts) rank.status.leaveCall();
  }
}

function firstOf(rank: Rank, parts: readonly Part[]): Part | undefined {
  return parts.find((part) => part.rank === rank);
}

/** NCCL queues a group at its end, which must therefore lie inside the scope of each of its targets. */
function enter(parts: readonly Part[], target: WorkTarget): void {
  target.enqueue(function nccl(scope) {
    const isOnStream = target instanceof Stream;
    for (const part of parts) {
      if (part.target !== target) continue;
      scope.keep(part.rank.resource);
      for (const operation of part.operations) place(operation, scope);
      scope.observe(isOnStream ? part.rank : graphObserver(part));
    }
    // Last: once a scope has lent its stream, core has to ask the driver about captures.
    const { handle } = scope;
    let next: WorkTarget | undefined;
    for (const part of parts) {
      if (part.target === target) part.stream = handle;
      else if (part.stream === undefined) next ??= part.target;
    }
    if (next) enter(parts, next);
    else run(parts, isOnStream);
  });
}

function queueAll(parts: readonly Part[]): void {
  check(parts);
  enter(parts, (parts[0] as Part).target);
}

/** Only a rank's last part is extended, since ranks pair their calls by their order. */
function addTo(parts: Part[], rank: Rank, target: WorkTarget, operation: Operation): void {
  let last: Part | undefined;
  for (let i = parts.length - 1; i >= 0 && !last; i--) if (parts[i]?.rank === rank) last = parts[i];
  if (last?.target === target) last.operations.push(operation);
  else parts.push(partOf(rank, target, operation));
}

function partOf(rank: Rank, target: WorkTarget, operation: Operation): Part {
  return { rank, target, operations: [operation], stream: undefined, isUsable: false };
}

export function queue(rank: Rank, target: WorkTarget, operation: Operation): void {
  if (grouped) addTo(grouped, rank, target, operation);
  else queueAll([partOf(rank, target, operation)]);
}

export function group<T>(callback: () => T): T {
  if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback);
  const outer = grouped;
  const parts: Part[] = (grouped = []);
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
  if (!outer) {
    if (parts.length > 0) queueAll(parts);
    return result;
  }
  for (const { rank, target, operations } of parts) {
    for (const operation of operations) addTo(outer, rank, target, operation);
  }
  return result;
}
