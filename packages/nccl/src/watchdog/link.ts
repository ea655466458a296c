// A connection between two ranks, which carries lines of JSON once each side has proved the secret.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Address } from '../messages.js';
import { Changes } from './waits.js';

const protocol = 'cuda-ts nccl 1';
/** All that a stranger may send, and the longest line of a rank. */
const [mostUntrusted, longestLine] = [1024, 1 << 24];
const handshakeMilliseconds = 10_000;
const [beatMilliseconds, mostSilentBeats] = [1000, 8];
/** More than the largest job has ranks. A further connection ends the oldest. */
const mostStrangers = 2048;

type Fields = Record<string, unknown>;

export class Link {
  readonly closed: Promise<void>;
  readonly #lines: string[] = [];
  readonly #changes = new Changes();
  #partial = '';
  #allowance = mostUntrusted;
  #isClosed = false;
  #silentBeats = 0;

  constructor(readonly socket: Socket) {
    socket.setNoDelay(true).setEncoding('utf8');
    socket.on('data', (text: string) => this.#read(text)).on('error', () => undefined);
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    void this.closed.then(() => {
      this.#isClosed = true;
      this.#changes.notify();
    });
  }

  trust(): this {
    this.#allowance = Infinity;
    this.socket.setTimeout(0);
    if (this.socket.remotePort !== undefined) this.#beat();
    return this;
  }

  send(message: object): void {
    if (this.socket.writable) this.socket.write(`${JSON.stringify(message)}\n`);
  }

  /** Undefined once the connection is closed, which a line that is no JSON object brings about. */
  async receive<Message = Fields>(signal?: AbortSignal): Promise<Message | undefined> {
    await this.#changes.until(() => this.#lines.length > 0 || this.#isClosed, signal);
    try {
      const message: unknown = JSON.parse(this.#lines.shift() ?? '');
      if (typeof message === 'object' && message) return message as Message;
    } catch {
      // As for any other junk.
    }
    this.#lines.length = 0;
    this.destroy();
    return undefined;
  }

  /** Sends what is queued first. */
  end(): void {
    this.socket.end().setTimeout(handshakeMilliseconds, () => this.destroy());
  }

  destroy(): void {
    this.socket.destroy();
  }

  /**
   * A machine that goes down closes nothing, and TCP's keep-alive stops once anything is sent to it.
   * Beats are counted and not timed, so a job that is suspended as a whole goes on afterwards.
   */
  #beat(): void {
    const timer = setInterval(() => {
      if (++this.#silentBeats > mostSilentBeats) this.destroy();
      else if (this.socket.writable) this.socket.write('\n');
    }, beatMilliseconds);
    void this.closed.then(() => clearInterval(timer));
  }

  #read(text: string): void {
    this.#silentBeats = 0;
    this.#allowance -= text.length;
    if (this.#allowance < 0 || this.#partial.length > longestLine) return this.destroy();
    const [first, ...rest] = text.split('\n') as [string, ...string[]];
    const lines = [this.#partial + first, ...rest];
    this.#partial = lines.pop() as string;
    for (const line of lines) if (line) this.#lines.push(line);
    this.#changes.notify();
  }
}

function proofOf(secret: string, ...parts: unknown[]): string {
  return createHmac('sha256', secret).update(JSON.stringify(parts)).digest('hex');
}

function isProof(given: unknown, wanted: string): boolean {
  const [a, b] = [Buffer.from(typeof given === 'string' ? given : ''), Buffer.from(wanted)];
  return a.length === b.length && timingSafeEqual(a, b);
}

const newNonce = (): string => randomBytes(16).toString('hex');

/** The listener speaks first, so that a rank sends nothing to a port that is somebody else's. */
async function admit(link: Link, secret: string): Promise<boolean> {
  const nonce = newNonce();
  link.send({ protocol, nonce });
  const reply = await link
    .receive(AbortSignal.timeout(handshakeMilliseconds))
    .catch(() => undefined);
  const theirs = reply?.nonce;
  if (typeof theirs === 'string' && isProof(reply?.proof, proofOf(secret, 'dial', nonce, theirs))) {
    link.trust().send({ proof: proofOf(secret, 'listen', nonce, theirs) });
    return true;
  }
  link.send({ isRefused: true });
  link.socket.destroySoon();
  return false;
}

export interface Listener {
  readonly address: Address;
  close(): void;
}

/** Calls `onLink` for each connection that knows the secret. */
export async function listen(
  address: Address,
  secret: string,
  onLink: (link: Link) => Promise<void>,
): Promise<Listener> {
  const strangers = new Set<Link>();
  const serve = async (link: Link): Promise<void> => {
    const [oldest] = strangers.add(link);
    if (strangers.size > mostStrangers) oldest?.destroy();
    const isAdmitted = await admit(link, secret);
    strangers.delete(link);
    if (isAdmitted) await onLink(link);
  };
  const server = createServer((socket) => void serve(new Link(socket)));
  await once(server.listen({ ...address, backlog: mostStrangers }), 'listening');
  // One connection that cannot be accepted is no reason to stop.
  server.on('error', () => undefined);
  const bound = server.address() as AddressInfo;
  return {
    address: 'path' in address ? address : { host: bound.address, port: bound.port },
    close() {
      server.close();
      for (const link of strangers) link.destroy();
    },
  };
}

/** Why there is no link. */
export type Miss =
  | { readonly miss: 'unreachable'; readonly code: string }
  | { readonly miss: 'stranger' | 'version' | 'secret' | 'closed' };

async function introduce(link: Link, secret: string, signal: AbortSignal): Promise<Link | Miss> {
  const greeting = await link.receive(signal);
  if (greeting?.protocol !== protocol) {
    const isOurs =
      typeof greeting?.protocol === 'string' && greeting.protocol.startsWith('cuda-ts');
    return { miss: isOurs ? 'version' : 'stranger' };
  }
  const nonce = newNonce();
  link.send({ nonce, proof: proofOf(secret, 'dial', greeting.nonce, nonce) });
  const reply = await link.receive(signal);
  if (!reply) return { miss: 'closed' };
  const isRight = isProof(reply.proof, proofOf(secret, 'listen', greeting.nonce, nonce));
  return isRight ? link.trust() : { miss: 'secret' };
}

export async function dial(
  address: Address,
  secret: string,
  signal: AbortSignal,
): Promise<Link | Miss> {
  const link = new Link(connect(address));
  let code: string | undefined;
  link.socket.once('error', (error: NodeJS.ErrnoException) => (code = error.code));
  link.socket.setTimeout(handshakeMilliseconds, () => {
    if (link.socket.connecting) code = 'ETIMEDOUT';
    link.destroy();
  });
  let outcome: Link | Miss | undefined;
  try {
    outcome = await introduce(link, secret, signal);
    return code && !(outcome instanceof Link) ? { miss: 'unreachable', code } : outcome;
  } finally {
    if (outcome !== link) link.destroy();
  }
}
