// How the ranks of a job find each other. All come to rank 0, which tells each where the rest listen.
// Then every pair connects, so each rank sees any loss for itself and none is needed by the others.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  codedError,
  errorOf,
  type Failure,
  failureOf,
  lossOf,
  nameRanks,
  peerLost,
} from '../errors.js';
import type { Address, Join, Meeting } from '../messages.js';
import type { Deadline } from './deadline.js';
import { dial, Link, listen, type Listener, type Miss } from './link.js';
import { allToEnd, Changes } from './waits.js';

const refused = 'ERR_JOIN_REFUSED';
/** Between tries to reach rank 0, in milliseconds. */
const [firstPause, longestPause] = [10, 250];

interface Hello extends Pick<Join, 'rank' | 'size' | 'connect' | 'debug'> {
  /** Where it listens for the higher ranks. */
  readonly address: Address;
}

interface Roster {
  readonly addresses: readonly Address[];
  /** Added to the secret, so that only the ranks of this very meeting can connect to each other. */
  readonly token: string;
  readonly debug: boolean;
}

type Reply = { readonly failure?: Failure; readonly roster?: Roster };

export interface Mesh {
  /** By rank. */
  readonly links: ReadonlyMap<number, Link>;
  /** Whether all ranks are in debug mode. */
  readonly debug: boolean;
  /** Rank 0's, which stays to refuse a rank that comes twice. */
  readonly listener?: Listener;
}

function show(address: Address): string {
  if ('path' in address) return "this machine's socket for the job";
  return `${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port}`;
}

function objectionTo(hello: Hello, own: Join, isTaken: boolean): string | undefined {
  if (hello.size !== own.size) {
    return `Rank ${hello.rank} came with size ${hello.size}, but rank 0 has size ${own.size}`;
  }
  if (isTaken) return `Rank ${hello.rank} has already joined. Each rank must come once`;
  if (hello.connect === own.connect) return undefined;
  return `Rank ${hello.rank} came with connect '${hello.connect}', but rank 0 has '${own.connect}'`;
}

async function host(own: Join, { address, secret }: Meeting, deadline: Deadline): Promise<Mesh> {
  const arrived = new Map<number, { link: Link; hello: Hello }>();
  const changes = new Changes();
  let isComplete = false;
  let lastObjection = '';
  const listener = await listen(address, secret, async (link) => {
    const hello = await link.receive<Hello>();
    if (!hello) return;
    const message = objectionTo(hello, own, hello.rank === 0 || arrived.has(hello.rank));
    if (message) {
      lastObjection = `. One was refused: ${message}`;
      link.send({ failure: { code: refused, message } } satisfies Reply);
    }
    // A rank that has left and comes again wants the next communicator at this address.
    if (message || isComplete) return link.end();
    arrived.set(hello.rank, { link, hello });
    link.send({} satisfies Reply);
    changes.notify();
    await link.closed;
    arrived.delete(hello.rank);
  });
  const others = Array.from({ length: own.size - 1 }, (_, i) => i + 1);
  deadline.explain = () => {
    const missing = nameRanks(others.filter((rank) => !arrived.has(rank)));
    return `Rank 0 listened at ${show(listener.address)}, and ${missing} did not come${lastObjection}`;
  };
  try {
    await changes.until(() => (isComplete = arrived.size === others.length), deadline.signal);
  } catch (error) {
    isComplete = true;
    listener.close();
    const failure = failureOf(error);
    for (const { link } of arrived.values()) {
      if (failure.code === 'ERR_TIMEOUT') link.send({ failure } satisfies Reply);
      link.end();
    }
    throw error;
  }
  const guests = [...arrived.values()].sort((a, b) => a.hello.rank - b.hello.rank);
  const roster: Roster = {
    addresses: [address, ...guests.map(({ hello }) => hello.address)],
    token: randomBytes(16).toString('hex'),
    debug: own.debug && guests.every(({ hello }) => hello.debug),
  };
  for (const { link } of guests) link.send({ roster } satisfies Reply);
  const links = new Map(guests.map(({ hello, link }) => [hello.rank, link]));
  return { links, debug: roster.debug, listener };
}

function explainMiss(miss: Miss, address: Address): string {
  const at = show(address);
  if (miss.miss === 'unreachable') return `Rank 0 could not be reached at ${at} (${miss.code})`;
  if (miss.miss === 'closed') return `Rank 0 at ${at} is still in an earlier communicator`;
  if (miss.miss === 'secret') return `The job at ${at} has another secret than this rank`;
  if (miss.miss === 'version') return `Rank 0 at ${at} has another version of @cuda-ts/nccl`;
  return `Something other than rank 0 listens at ${at}. Choose another port`;
}

/** It is reached as rank 0 was, so a job on loopback stays there. */
function addressBeside({ socket }: Link, meeting: Address): Address {
  if (!('path' in meeting)) return { host: socket.localAddress as string, port: 0 };
  return { path: meeting.path.slice(0, -32) + randomBytes(16).toString('hex') };
}

/** Undefined if rank 0 has not let it in, and may yet. */
async function visit(
  own: Join,
  { address, secret }: Meeting,
  toHost: Link,
  deadline: Deadline,
): Promise<Mesh | undefined> {
  const { rank, size, connect, debug } = own;
  const { signal } = deadline;
  const links = new Map([[0, toHost]]);
  const changes = new Changes();
  /** These may come before the roster does. */
  const callers: { link: Link; rank: number; token: string }[] = [];
  let listener: Listener | undefined;
  let mesh: Mesh | undefined;
  try {
    listener = await listen(addressBeside(toHost, address), secret, async (link) => {
      const caller = await link.receive<{ rank: number; token: string }>();
      if (caller) callers.push({ ...caller, link });
      changes.notify();
    });
    toHost.send({ rank, size, connect, debug, address: listener.address } satisfies Hello);
    let reply = await toHost.receive<Reply>(signal);
    if (!reply) return undefined;
    deadline.explain = () => `This rank has reached rank 0, but not all ${size} ranks have`;
    if (!reply.failure) reply = await toHost.receive<Reply>(signal);
    if (!reply?.roster)
      throw errorOf(reply?.failure ?? lossOf(0, 'was lost while the ranks joined'));
    const { addresses, token } = reply.roster;

    deadline.explain = () => 'All ranks have reached rank 0, but not all have reached this one';
    const dialled = addresses.slice(1, rank).map(async (each, i) => {
      const link = await dial(each, secret, signal);
      if (!(link instanceof Link))
        throw errorOf(lossOf(i + 1, `cannot be reached at ${show(each)}`));
      links.set(i + 1, link);
      link.send({ rank, token });
    });
    await allToEnd(dialled);
    // Rank 0 gives up when any rank is lost, and so stands for all of them here.
    let isHostGone = false;
    void toHost.closed.then(() => ((isHostGone = true), changes.notify()));
    const higher = (): typeof callers => callers.filter((each) => each.token === token);
    await changes.until(() => higher().length === size - rank - 1 || isHostGone, signal);
    if (isHostGone) throw codedError(peerLost, 'A rank was lost while the ranks joined');
    for (const caller of higher()) links.set(caller.rank, caller.link);
    return (mesh = { links, debug: reply.roster.debug });
  } finally {
    listener?.close();
    const kept = new Set(mesh?.links.values());
    for (const link of [...links.values(), ...callers.map((each) => each.link)]) {
      if (!kept.has(link)) link.destroy();
    }
  }
}

async function visitUntilLetIn(own: Join, meeting: Meeting, deadline: Deadline): Promise<Mesh> {
  const { address, secret } = meeting;
  deadline.explain = () => `Nothing has answered at ${show(address)}`;
  for (let pause = firstPause; ; pause = Math.min(2 * pause, longestPause)) {
    deadline.signal.throwIfAborted();
    const link = await dial(address, secret, deadline.signal);
    const mesh = link instanceof Link ? await visit(own, meeting, link, deadline) : undefined;
    if (mesh) return mesh;
    const miss: Miss = link instanceof Link ? { miss: 'closed' } : link;
    const reason = explainMiss(miss, address);
    if (miss.miss === 'secret' || miss.miss === 'version') throw codedError(refused, reason);
    deadline.explain = () => reason;
    await sleep(pause);
  }
}

/** Throws what is wrong. If another rank 0 of this job has the address, that one says so. */
async function explainBusy(own: Join, meeting: Meeting, deadline: Deadline): Promise<never> {
  const wait = AbortSignal.any([deadline.signal, AbortSignal.timeout(2000)]);
  const link = await dial(meeting.address, meeting.secret, wait).catch(() => undefined);
  if (link instanceof Link) await visit(own, meeting, link, deadline);
  const message = `Rank 0 cannot listen at ${show(meeting.address)}, which is in use`;
  throw codedError(refused, `${message}. Choose another port`);
}

export async function meet(own: Join, meeting: Meeting, deadline: Deadline): Promise<Mesh> {
  if (own.size === 1) return { links: new Map(), debug: own.debug };
  if (own.rank > 0) return visitUntilLetIn(own, meeting, deadline);
  try {
    return await host(own, meeting, deadline);
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE') return explainBusy(own, meeting, deadline);
    if (!syscall) throw error;
    const message = `Rank 0 cannot listen at ${show(meeting.address)} (${code})`;
    throw codedError(refused, `${message}. The address must be one of rank 0's machine`);
  }
}
