// A loop that allocates and frees gets its own blocks back, for a quarter of what the driver takes.
// They go to the driver when the event loop turns, so nothing is held for long.
import { setImmediate } from 'node:timers';
import { type Context, perContext } from '../context/context.js';
import type { Queue } from '../context/queue.js';

/** Using a larger block takes far longer than allocating it. */
const largestBlock = 2 ** 20;
const mostBytes = 4 * 2 ** 20;
const mostBlocks = 256;
/** Fewer frees than this in one turn are no loop. */
const freesOfLoop = 16;

export interface Recyclable {
  readonly byteLength: number;
  /** Frees it for good, after the work now on the queue. */
  discard(queue: Queue): void;
}

/** The recyclers of a context that have been offered a block in this turn. */
const active = perContext(() => new Set<{ flush(): boolean }>());

/** Gives the driver all that is being held, and returns whether there was any. */
export function flushRecycled(context: Context): boolean {
  return [...active(context)].map((recycler) => recycler.flush()).includes(true);
}

/** The freed blocks of one pool. Each serves again on the stream that had it, and at its own size. */
export class Recycler<Block extends Recyclable> {
  readonly #shelves = new Map<Queue, Map<number, Block[]>>();
  #lastQueue: Queue | undefined;
  #lastLength = 0;
  #lastShelf: Block[] = [];
  #offers = 0;
  #blocks = 0;
  #bytes = 0;

  take(queue: Queue, byteLength: number): Block | undefined {
    // In someone's capture, an allocation has to be the graph's.
    if (this.#blocks === 0 || queue.isExposed) return undefined;
    const block = this.#find(queue, byteLength)?.pop();
    if (!block) return undefined;
    this.#blocks--;
    this.#bytes -= byteLength;
    return block;
  }

  /** Whether it keeps a block that no other queue has used. */
  offer(queue: Queue, block: Block): boolean {
    const { byteLength } = block;
    if (byteLength > largestBlock || queue.isExposed || queue.closed) return false;
    if (this.#offers++ === 0) this.#flushAtEndOfTurn(queue);
    if (this.#offers < freesOfLoop) return false;
    if (this.#blocks === mostBlocks || this.#bytes + byteLength > mostBytes) return false;
    (this.#find(queue, byteLength) ?? this.#addShelf(queue, byteLength)).push(block);
    this.#blocks++;
    this.#bytes += byteLength;
    return true;
  }

  flush(): boolean {
    const [all, hadAny] = [[...this.#shelves], this.#blocks > 0];
    this.#shelves.clear();
    this.#lastQueue = undefined;
    this.#blocks = this.#bytes = 0;
    for (const [queue, shelves] of all) {
      for (const block of [...shelves.values()].flat()) block.discard(queue);
    }
    return hadAny;
  }

  #find(queue: Queue, byteLength: number): Block[] | undefined {
    if (queue === this.#lastQueue && byteLength === this.#lastLength) return this.#lastShelf;
    const shelf = this.#shelves.get(queue)?.get(byteLength);
    if (!shelf) return undefined;
    this.#lastQueue = queue;
    this.#lastLength = byteLength;
    return (this.#lastShelf = shelf);
  }

  #addShelf(queue: Queue, byteLength: number): Block[] {
    const shelf: Block[] = [];
    const shelves = this.#shelves.get(queue) ?? new Map<number, Block[]>();
    this.#shelves.set(queue, shelves.set(byteLength, shelf));
    return shelf;
  }

  #flushAtEndOfTurn({ context }: Queue): void {
    active(context).add(this);
    setImmediate(() => {
      active(context).delete(this);
      this.#offers = 0;
      this.flush();
    });
  }
}
