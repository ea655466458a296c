// Puts operations on their streams or in their graphs: one at once, or a group's together at its end.
// This adds to every call's time on the host, so it allocates as little as it can.
import type { CUstream } from '@cuda-ts/bindings/driver';
import { ncclGroupEnd, ncclGroupStart } from '@cuda-ts/bindings/nccl';
import { Stream, type WorkObserver, type WorkTarget } from '@cuda-ts/core';
import { closedError, refusePromise, wrongType } from '@cuda-ts/core/arguments';
import { failureOf, isNetworkError, peerLost } from './errors.js';
import { explain } from './library.js';
import { issue, type Operation, place } from './operation.js';
import type { Rank } from './rank.js';

/** An operation on its way to a target. */
export interface Queued extends Operation {
  readonly rank: Rank;
  readonly target: WorkTarget;
  /** Set once its target's scope is entered. */
  stream: CUstream | undefined;
  /** If not, it is left out, and the observer has waits reject. */
  isUsable: boolean;
}

type Batch = readonly Queued[];

/** What the group whose callback is running has so far. */
let grouped: Queued[] | undefined;

/** A graph's operations count at each launch. They are all of one rank. */
function graphObserver(rank: Rank, batch: Batch): WorkObserver {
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
      const number = rank.onQueue();
      for (const operation of batch) rank.count(operation);
      if (rank.comparesCalls) rank.compare(batch);
      return number;
    },
    onDone: (number) => rank.onDone(number),
    onWait: () => rank.onWait(),
  };
}

function badGroup(message: string): TypeError {
  return Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_VALUE' });
}

const isWithSelf = ({ name, peer, rank }: Queued): boolean =>
  peer === rank.rank && (name === 'send' || name === 'recv');

/** NCCL would refuse these too, but only at the cost of the communicator. */
function checkSendsToSelf(batch: Batch): void {
  const withSelf = batch.filter(isWithSelf);
  for (const rank of new Set(withSelf.map((each) => each.rank))) {
    const sizesOf = (name: string): string =>
      withSelf
        .flatMap((each) => (each.rank === rank && each.name === name ? each.byteLength : []))
        .join();
    if (sizesOf('send') === sizesOf('recv')) continue;
    throw badGroup(
      `Rank ${rank.rank} is its own peer, which needs a send and a recv of one size in one group`,
    );
  }
}

function checkGroup(batch: Batch): void {
  const first = batch[0] as Queued;
  for (const { rank, target } of batch) {
    rank.checkOpen();
    if (rank === first.rank && target === first.target) continue;
    if (target instanceof Stream && first.target instanceof Stream) continue;
    const message = 'A group in a graph must be all on one builder, and of one communicator';
    throw badGroup(message);
  }
}

/** The other ranks would wait for ever for a call that NCCL has refused, so it ends the communicator. */
function onRefused(batch: Batch, error: unknown): void {
  const ranks = [...new Set(batch.flatMap(({ rank, isUsable }) => (isUsable ? rank : [])))];
  for (const rank of ranks) rank.refresh();
  // The watchdog has cut the call short, or the network has. Waits report that.
  const isCutShort = ranks.some(({ signal }) => signal.aborted);
  const failure = failureOf(explain(error));
  const isLoss = isCutShort || isNetworkError(failure.code);
  for (const rank of ranks) rank.fail(isLoss ? { ...failure, code: peerLost } : failure);
  if (!isLoss) throw error;
}

function compareCalls(batch: Batch): void {
  const compared = batch.filter(({ rank, isUsable }) => isUsable && rank.comparesCalls);
  for (const rank of new Set(compared.map((each) => each.rank))) {
    rank.compare(compared.filter((each) => each.rank === rank));
  }
}

function issueAll(batch: Batch): void {
  const isGroup = batch.length > 1;
  if (isGroup) ncclGroupStart();
  try {
    for (let i = 0; i < batch.length; i++) {
      const each = batch[i] as Queued;
      if (each.isUsable) issue(each, each.rank.handle, each.stream as CUstream);
    }
  } finally {
    if (isGroup) ncclGroupEnd();
  }
}

function run(batch: Batch, isOnStreams: boolean): void {
  let isCompared = false;
  for (let i = 0; i < batch.length; i++) {
    const each = batch[i] as Queued;
    each.isUsable = each.rank.enterCall();
    if (!each.isUsable || !isOnStreams) continue;
    each.rank.count(each);
    isCompared ||= each.rank.comparesCalls;
  }
  try {
    if (isCompared) compareCalls(batch);
    issueAll(batch);
  } catch (error) {
    onRefused(batch, error);
  } finally {
    for (let i = 0; i < batch.length; i++) (batch[i] as Queued).rank.leaveCall();
  }
}

/** NCCL queues a group at its end, which must therefore lie inside the scope of each of its targets. */
function enter(batch: Batch, target: WorkTarget): void {
  target.enqueue(function nccl(scope) {
    const isOnStream = target instanceof Stream;
    let rank: Rank | undefined;
    for (let i = 0; i < batch.length; i++) {
      const each = batch[i] as Queued;
      if (each.target !== target) continue;
      place(each, scope);
      if (each.rank === rank) continue;
      ({ rank } = each);
      scope.keep(rank.resource);
      scope.observe(isOnStream ? rank : graphObserver(rank, batch));
    }
    // Last: once a scope has lent its stream, core has to ask the driver about captures.
    const { handle } = scope;
    let next: WorkTarget | undefined;
    for (let i = 0; i < batch.length; i++) {
      const each = batch[i] as Queued;
      if (each.target === target) each.stream = handle;
      else if (each.stream === undefined) next ??= each.target;
    }
    if (next) enter(batch, next);
    else run(batch, isOnStream);
  });
}

function queueAll(batch: Batch): void {
  if (batch.some(isWithSelf)) checkSendsToSelf(batch);
  enter(batch, (batch[0] as Queued).target);
}

export function queue(operation: Queued): void {
  if (grouped) grouped.push(operation);
  else queueAll([operation]);
}

export function group<T>(callback: () => T): T {
  if (typeof callback !== 'function') throw wrongType('callback', 'a function', callback);
  const outer = grouped;
  const batch: Queued[] = (grouped = []);
  let result: T;
  try {
    result = callback();
  } finally {
    grouped = outer;
  }
  refusePromise('callback', result);
  if (outer) {
    for (const operation of batch) outer.push(operation);
  } else if (batch.length > 0) {
    checkGroup(batch);
    queueAll(batch);
  }
  return result;
}
