// The watchdog's entry point. It serves the requests of the one thread that has started it.
import { setMaxListeners } from 'node:events';
import { workerData } from 'node:worker_threads';
import { failureOf } from '../errors.js';
import type { Formed, Forming, Join, Report, Request, WatchdogData } from '../messages.js';
import { Deadline } from './deadline.js';
import { join, type Opened, originOf, shrink, split } from './forming.js';
import type { Session } from './session.js';
import { untilAbort } from './waits.js';

/** How long `process.exit(0)` waits for work and for other ranks. */
const hurryMilliseconds = 1000;

const { port, bell } = workerData as WatchdogData;
const deadlines = new Map<number, Deadline>();
const sessions = new Map<number, Session>();
const leaving = new Map<Session, Promise<void>>();
const hurry = new AbortController();
setMaxListeners(0, hurry.signal);

function report(message: Report): void {
  port.postMessage(message);
  Atomics.add(bell, 0, 1);
  Atomics.notify(bell, 0);
}

function leave(session: Session, mayBeBusy = false): void {
  const left = session.leave(hurry.signal, mayBeBusy).finally(() => leaving.delete(session));
  leaving.set(session, left);
}

function close(key: number, mayBeBusy = false): void {
  const session = sessions.get(key);
  if (sessions.delete(key)) leave(session as Session, mayBeBusy);
}

function describe({ session: { member, settings }, handle }: Opened, parent?: Session): Formed {
  const { rank, size, members, status } = member;
  return {
    handle,
    rank,
    size,
    parentRanks: parent && members.map((jobRank) => parent.member.members.indexOf(jobRank)),
    isNative: members.length === 0,
    status: status.buffer,
    comparesCalls: settings.debug,
  };
}

/** A rank that closes one communicator and joins the next must not seem to have come twice. */
async function joinAfterLeaving(request: Join, deadline: Deadline): Promise<Opened> {
  const earlier = [...leaving].filter(([{ member }]) => member.job.origin === originOf(request));
  deadline.explain = () => 'This rank was still leaving its last communicator';
  const left = Promise.allSettled(earlier.map(([, each]) => each));
  await Promise.race([left, untilAbort(deadline.signal)]);
  deadline.signal.throwIfAborted();
  return join(request, deadline, leave);
}

function begin(
  request: Forming,
  deadline: Deadline,
  parent?: Session,
): Promise<Opened | undefined> {
  if (request.type === 'join') return joinAfterLeaving(request, deadline);
  if (request.type === 'split') return split(parent as Session, request, deadline, leave);
  return shrink(parent as Session, request, deadline, leave);
}

async function form(key: number, request: Forming): Promise<void> {
  const deadline = new Deadline(request.type, request.timeout);
  const parent = request.type === 'join' ? undefined : sessions.get(request.parent);
  deadlines.set(key, deadline);
  try {
    const opened = await begin(request, deadline, parent);
    if (opened) {
      sessions.set(key, opened.session);
      opened.session.member.onFailure((failure) => report({ type: 'failed', key, failure }));
    }
    report({ type: 'done', key, formed: opened && describe(opened, parent) });
  } catch (error) {
    report({ type: 'refused', key, failure: failureOf(error) });
  } finally {
    deadline.clear();
    deadlines.delete(key);
  }
}

/** The sessions that are still open are those that work or a graph keeps. */
async function exit(key: number, isPatient: boolean): Promise<void> {
  if (!isPatient) setTimeout(() => hurry.abort(), hurryMilliseconds);
  for (const deadline of deadlines.values()) deadline.cancel();
  for (const each of sessions.keys()) close(each, true);
  await Promise.allSettled(leaving.values());
  report({ type: 'done', key, formed: undefined });
}

port.on('message', (request: Request) => {
  const { key } = request;
  const member = sessions.get(key)?.member;
  switch (request.type) {
    case 'cancel':
      deadlines.get(key)?.cancel();
      return close(key);
    case 'close':
      return close(key);
    case 'fail':
      return member?.giveUp(request.failure);
    case 'calls':
      return member?.compare(request.calls);
    case 'exit':
      return void exit(key, request.isPatient);
    default:
      return void form(key, request);
  }
});
