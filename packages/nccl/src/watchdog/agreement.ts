// Debug mode's comparison of a rank's calls with those of each other rank. NCCL makes none.
import type { Failure } from '../errors.js';
import type { Call } from '../messages.js';

/** The calls between this rank and one other that have no match yet, oldest first. */
interface Pair {
  readonly mine: Call[];
  readonly theirs: Call[];
}

const opposites: Record<string, string> = { send: 'recv', recv: 'send' };

/** Calls match in their order within a lane. A group leaves the order among lanes free. */
const laneOf = ({ name, peer }: Call): string => (peer === undefined ? '' : name);

function describe({ name, peer, data }: Call): string {
  return `${name}${data}${peer === undefined ? '' : ` ${name === 'send' ? 'to' : 'from'} rank ${peer}`}`;
}

/** Removes the first calls of a lane for as long as they match. */
function cancel({ mine, theirs }: Pair, lane: string): void {
  const theirLane = opposites[lane] ?? lane;
  for (;;) {
    const i = mine.findIndex((call) => laneOf(call) === lane);
    const j = theirs.findIndex((call) => laneOf(call) === theirLane);
    const [own, other] = [mine[i], theirs[j]];
    if (!own || !other || own.data !== other.data || (!lane && own.name !== other.name)) return;
    mine.splice(i, 1);
    theirs.splice(j, 1);
  }
}

/** The calls of a batch in which `peer` takes part. */
export const callsWith = (calls: readonly Call[], peer: number): Call[] =>
  calls.filter((call) => (call.peer ?? peer) === peer);

/** A batch is one call, or a whole group. */
export class Agreement {
  readonly #pairs = new Map<number, Pair>();

  constructor(private readonly rank: number) {}

  /** Whether every call of this rank has its match. */
  get isSettled(): boolean {
    return [...this.#pairs.values()].every(({ mine }) => mine.length === 0);
  }

  /**
   * Adds one side's batch. A communicator runs its batches one after another. So if both sides have
   * a call left over, each waits for the other, and no later call can mend that.
   */
  add(peer: number, side: keyof Pair, calls: readonly Call[]): Failure | undefined {
    const pair = this.#pairs.get(peer) ?? { mine: [], theirs: [] };
    this.#pairs.set(peer, pair);
    for (const call of calls) pair[side].push(call);
    for (const lane of ['', 'send', 'recv']) cancel(pair, lane);
    const [[own], [other]] = [pair.mine, pair.theirs];
    if (!own || !other) return undefined;
    const sides = [[this.rank, own] as const, [peer, other] as const].sort(([a], [b]) => a - b);
    const calledBy = sides.map(([rank, call]) => `rank ${rank} has called ${describe(call)}`);
    return {
      code: 'ERR_RANKS_DISAGREE',
      message: `The ranks disagree: ${calledBy.join(', but ')}`,
      ranks: sides.map(([rank]) => rank),
    };
  }
}
