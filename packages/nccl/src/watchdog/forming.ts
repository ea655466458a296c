// Who the members of a new communicator are. Each is made afresh, with a new id of NCCL's, so that a
// split or a shrink needs nothing of a communicator that may have been aborted.
import { codedError, errorOf, failureOf, lossOf, peerLost } from '../errors.js';
import type { Join, Settings, Shrink, Split } from '../messages.js';
import type { Deadline } from './deadline.js';
import { Job, type Offer } from './job.js';
import { Member, type Peer } from './member.js';
import { meet } from './rendezvous.js';
import { Session } from './session.js';

export interface Opened {
  readonly session: Session;
  readonly handle: bigint;
}

/** Leaves a session in the background. */
export type Discard = (session: Session) => void;

function sessionOf(job: Job, channel: string, members: number[], settings: Settings): Session {
  const rank = members.indexOf(job.rank);
  return new Session(new Member(job, channel, rank, members.length, members), settings);
}

async function open(
  session: Session,
  deadline: Deadline,
  discard: Discard,
  nativeId?: Uint8Array,
): Promise<Opened> {
  try {
    return { session, handle: await session.open(deadline, nativeId) };
  } catch (error) {
    discard(session);
    throw error;
  }
}

export const originOf = ({ meeting, rank }: Join): string => JSON.stringify([meeting, rank]);

export async function join(own: Join, deadline: Deadline, discard: Discard): Promise<Opened> {
  const { meeting, rank, size, ordinal, connect } = own;
  if (meeting instanceof Uint8Array) {
    const job = new Job(rank, originOf(own), { links: new Map(), debug: false });
    const session = new Session(new Member(job, '', rank, size, []), {
      ordinal,
      connect,
      debug: false,
    });
    return open(session, deadline, discard, meeting);
  }
  const mesh = await meet(own, meeting, deadline);
  const members = Array.from({ length: size }, (_, i) => i);
  const settings = { ordinal, connect, debug: mesh.debug };
  return open(
    sessionOf(new Job(rank, originOf(own), mesh), '', members, settings),
    deadline,
    discard,
  );
}

/**
 * Exchanges offers, and makes the session of the members that `choose` picks. If that fails, the
 * others may count on this rank all the same, and so are told on the new channel.
 */
function derive(
  parent: Session,
  channel: string,
  exchange: () => Promise<Map<Peer, Offer>>,
  choose: (offers: Map<Peer, Offer>) => number[] | undefined,
): Promise<Session | undefined> {
  const { job, peers, rank } = parent.member;
  const derived = exchange()
    .then((offers) => {
      const members = choose(offers);
      return members && sessionOf(job, channel, members, parent.settings);
    })
    .catch((error: unknown) => {
      const failure = lossOf(rank, `has given up: ${failureOf(error).message}`);
      for (const { jobRank } of peers) {
        job.send(jobRank, channel, { type: 'failed', failure });
        job.send(jobRank, channel, { type: 'left' });
      }
      throw error;
    })
    .finally(() => parent.exchanges.delete(derived));
  parent.exchanges.add(derived);
  return derived;
}

export async function split(
  parent: Session,
  { color, order }: Split,
  deadline: Deadline,
  discard: Discard,
): Promise<Opened | undefined> {
  const { member } = parent;
  const round = `split ${++parent.splitCount}`;
  const isAwaited = (): boolean => !member.failure;
  const session = await derive(
    parent,
    `${member.channel}/${round} ${color}`,
    () => member.exchangeOffers(round, { color, order }, deadline, isAwaited),
    (offers) => {
      member.throwIfFailed();
      const absent = member.peers.find((peer) => !offers.has(peer));
      if (absent) throw errorOf(lossOf(absent.rank, 'has left without calling split'));
      if (color === null) return undefined;
      const own = [
        { rank: member.rank, jobRank: member.job.rank },
        { color, order },
      ] as const;
      return [own, ...offers]
        .filter(([, offer]) => offer.color === color)
        .sort(([a, x], [b, y]) => Number(x.order) - Number(y.order) || a.rank - b.rank)
        .map(([{ jobRank }]) => jobRank);
    },
  );
  return session && open(session, deadline, discard);
}

function shrinkOnce(
  parent: Session,
  exclude: readonly number[],
  deadline: Deadline,
): Promise<Session> {
  const { member } = parent;
  const isKept = ({ rank }: Peer): boolean => !exclude.includes(rank);
  const choose = (offers: Map<Peer, Offer>): number[] => {
    const staying = new Set([member.job.rank]);
    for (const [peer, { exclude: theirs = [] }] of offers) {
      if (theirs.includes(member.rank))
        throw errorOf(lossOf(peer.rank, 'has gone on without this rank'));
      if (!isKept(peer) || peer.isLost) continue;
      if (theirs.join() !== exclude.join()) {
        const lists = `rank ${member.rank} has [${exclude.join()}], but rank ${peer.rank} has [${theirs.join()}]`;
        throw codedError('ERR_RANKS_DISAGREE', `The ranks disagree on whom to exclude: ${lists}`);
      }
      staying.add(peer.jobRank);
    }
    return member.members.filter((jobRank) => staying.has(jobRank));
  };
  const exchange = (): Promise<Map<Peer, Offer>> =>
    member.exchangeOffers('shrink', { exclude }, deadline, isKept);
  const derived = derive(parent, `${member.channel}/shrink`, exchange, choose);
  // A rank that waits for this one in a call must hear that it will not come.
  member.beginLeaving();
  // One that is left out may never answer.
  for (const peer of member.peers) if (!isKept(peer)) peer.isCaughtUp = peer.isDelivered = true;
  return derived as Promise<Session>;
}

/**
 * A further loss meanwhile fails the new communicator on all ranks, and it is shrunk in its turn.
 * A rank that has already been given it does just that too, when its waits reject.
 */
export async function shrink(
  parent: Session,
  { exclude }: Shrink,
  deadline: Deadline,
  discard: Discard,
): Promise<Opened> {
  let session = await shrinkOnce(parent, exclude, deadline);
  for (let triesLeft = parent.member.size; ; triesLeft--) {
    const failed = session;
    try {
      return { session, handle: await session.open(deadline) };
    } catch (error) {
      const isFinal =
        triesLeft === 0 || deadline.signal.aborted || failureOf(error).code !== peerLost;
      const next = isFinal ? undefined : shrinkOnce(failed, [], deadline);
      discard(failed);
      if (!next) throw error;
      session = await next;
    }
  }
}
