// The watchdog's entry point. It serves the requests of the one thread that has started it.
import { setMaxListeners } from 'node:events';
import { workerData } from 'node:worker_threads';
import { failureOf } from '../errors.js';
import type { Formed, Forming, Join, Report, Request, WatchdogData } from '../messages.js';
import { Deadline } from './deadline.js';
import { join, type Opened, originOf, shrink, split } from './forming.js';
import type { Session } from './session.js';
import { Changes } from './waits.js';

/** How long `process.exit(0)` waits for work and for other ranks. */
const hurryMilliseconds = 1000;

const { port, bell } = workerData as WatchdogData;
const deadlines = new Map<number, Deadline>();
const sessions = new Map<number, Session>();
/** Those whose `close()` has been called, and that have yet to leave. */
const closing = new Set<Session>();
/** Those that have been handed out, until their thread lets them be freed. */
const unfreed = new Map<number, Session>();
const changes = new Changes();
/** Set when the thread begins to exit: the sessions that had not failed by then. */
let wholeAtExit: Session[] | undefined;
const hurry = new AbortController();
setMaxListeners(0, hurry.signal);

function report(message: Report): void {
  port.postMessage(message);
  Atomics.add(bell, 0, 1);
  Atomics.notify(bell, 0);
}

function leave(session: Session, mayBeBusy = false): void {
  closing.add(session);
  void session
    .leave({ isExit: Boolean(wholeAtExit), mayBeBusy, hurry: hurry.signal })
    .finally(() => {
      closing.delete(session);
      changes.notify();
    });
}

/** For a session that has never been handed out. */
function discard(session: Session): void {
  session.allowFree();
  leave(session);
}

function free(key: number): void {
  unfreed.get(key)?.allowFree();
  unfreed.delete(key);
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
    isNative: member.isNative,
    status: status.buffer,
    comparesCalls: settings.debug,
  };
}

/** A rank that closes one communicator and joins the next must not seem to have come twice. */
async function joinAfterLeaving(request: Join, deadline: Deadline): Promise<Opened> {
  const origin = originOf(request);
  const hasLeft = (): boolean => [...closing].every(({ member }) => member.job.origin !== origin);
  deadline.explain = () => 'Work or a graph still kept this rank in its last communicator';
  await changes.until(hasLeft, deadline.signal);
  return join(request, deadline, discard);
}

function begin(
  request: Forming,
  deadline: Deadline,
  parent?: Session,
): Promise<Opened | undefined> {
  if (request.type === 'join') return joinAfterLeaving(request, deadline);
  if (request.type === 'split') return split(parent as Session, request, deadline, discard);
  return shrink(parent as Session, request, deadline, discard);
}

async function form(key: number, request: Forming): Promise<void> {
  const deadline = new Deadline(request.type, request.timeout);
  const parent = request.type === 'join' ? undefined : sessions.get(request.parent);
  deadlines.set(key, deadline);
  try {
    const opened = await begin(request, deadline, parent);
    if (opened) {
      sessions.set(key, opened.session);
      unfreed.set(key, opened.session);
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
  for (const each of unfreed.keys()) free(each);
  for (const each of sessions.keys()) close(each, true);
  await changes.until(() => closing.size === 0);
  const [failure] = isPatient
    ? (wholeAtExit ?? []).flatMap(({ member }) => member.failure ?? [])
    : [];
  report(failure ? { type: 'refused', key, failure } : { type: 'done', key, formed: undefined });
}

port.on('message', (request: Request) => {
  const { key } = request;
  const session = sessions.get(key);
  switch (request.type) {
    case 'cancel':
      deadlines.get(key)?.cancel();
      free(key);
      return close(key);
    case 'free':
      return free(key);
    case 'closing':
      if (session) closing.add(session);
      return;
    case 'exiting':
      wholeAtExit = [...sessions.values(), ...closing].filter(({ member }) => !member.failure);
      return;
    case 'close':
      return close(key);
    case 'fail':
      return session?.member.giveUp(request.failure);
    case 'calls':
      return session?.member.compare(request.calls);
    case 'exit':
      return void exit(key, request.isPatient);
    default:
      return void form(key, request);
  }
});
