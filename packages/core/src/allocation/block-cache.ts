// A loop that allocates and frees gets its own blocks back, for a quarter of what the driver takes.
// They go to the driver when the event loop turns, so nothing is held for long.
import { setImmediate } from '../common/timers.js';
import { type Context, perContext } from '../context/context.js';
import type { DriverStream } from '../context/driver-stream.js';
import { quietly } from '../context/release.js';
import type { Block } from './block.js';

/** A kernel takes longer to go through a larger block than the driver to allocate it. */
const largestBlock = 16 * 2 ** 20;
const mostBytes = 64 * 2 ** 20;
const mostBlocks = 256;
/** Fewer frees than this in one turn are no loop. */
const freesOfLoop = 16;

/** Freed blocks of a device's default pool. Each serves again on its stream, at its own size. */
export class BlockCache {
  readonly #context: Context;
  readonly #freeLists = new Map<DriverStream, Map<number, Block[]>>();
  #lastStream: DriverStream | undefined;
  #lastLength = 0;
  #lastList: Block[] | undefined;
  #freesThisTurn = 0;
  #blocks = 0;
  #bytes = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  take(stream: DriverStream, byteLength: number): Block | undefined {
    // In someone's capture, an allocation has to be the graph's.
    if (this.#blocks === 0 || stream.isExposed) return undefined;
    const block = this.#listFor(stream, byteLength)?.pop();
    if (!block) return undefined;
    this.#blocks--;
    this.#bytes -= byteLength;
    return block;
  }

  /** Whether it keeps a block that no other stream has used. */
  offer(stream: DriverStream, block: Block, byteLength: number): boolean {
    if (byteLength > largestBlock || stream.isExposed || stream.closed) return false;
    if (this.#freesThisTurn++ === 0) setImmediate(this.#endTurn);
    if (this.#freesThisTurn < freesOfLoop) return false;
    if (this.#blocks === mostBlocks || this.#bytes + byteLength > mostBytes) return false;
    (this.#listFor(stream, byteLength) ?? this.#addList(stream, byteLength)).push(block);
    this.#blocks++;
    this.#bytes += byteLength;
    return true;
  }

  /** Gives the driver all that it holds, and returns whether there was any. */
  flush(): boolean {
    const [all, hadAny] = [[...this.#freeLists], this.#blocks > 0];
    this.#freeLists.clear();
    this.#lastStream = undefined;
    this.#blocks = this.#bytes = 0;
    for (const [stream, lists] of all) {
      for (const block of [...lists.values()].flat()) {
        quietly(this.#context, () => block.free(stream.destroyed ? [] : [stream]));
      }
    }
    return hadAny;
  }

  readonly #endTurn = (): void => {
    this.#freesThisTurn = 0;
    this.flush();
  };

  #listFor(stream: DriverStream, byteLength: number): Block[] | undefined {
    if (stream === this.#lastStream && byteLength === this.#lastLength) return this.#lastList;
    this.#lastStream = stream;
    this.#lastLength = byteLength;
    return (this.#lastList = this.#freeLists.get(stream)?.get(byteLength));
  }

  #addList(stream: DriverStream, byteLength: number): Block[] {
    const lists = this.#freeLists.get(stream) ?? new Map<number, Block[]>();
    this.#lastList = [];
    this.#freeLists.set(stream, lists.set(byteLength, this.#lastList));
    return this.#lastList;
  }
}

export const blockCacheOf = perContext((context) => new BlockCache(context));
