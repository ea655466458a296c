import { Allocation, pendingTransfers } from '../allocation/allocation.js';
import { releaseOrWarn } from '../common/lifetime.js';
import type { DriverStream, Usable } from '../context/driver-stream.js';

interface Entry {
  readonly resource: Usable;
  /** The nodes that use it. At 0 it is in no list. */
  count: number;
  release: (() => void) | undefined;
  list: Entry[];
  index: number;
}

/** A stream for which everything has been prepared, but for what was added from `next` on. */
interface Prepared {
  readonly stream: DriverStream;
  next: number;
}

/** Whether preparing it once is enough. It is not for graph memory, which another run may free. */
function staysPrepared(resource: Usable): boolean {
  return resource instanceof Allocation && !resource.isAlias && !resource.block?.inGraph;
}

/**
 * What the nodes of a graph use, each retained once however many use it. Preparing it all for a
 * stream again costs only as much as has changed since the last time.
 */
export class RetainedSet {
  /** Nothing is deleted: in V8, a key that comes and goes costs time in proportion to a Map's size. */
  readonly #entries = new WeakMap<Usable, Entry>();
  /** Those that stay prepared for a stream, unless a transfer comes between. */
  readonly #once: Entry[] = [];
  /** Those that must be prepared for every run, such as an event or another library's memory. */
  readonly #everyRun: Entry[] = [];
  #added: Entry[] = [];
  #prepared: WeakMap<DriverStream, Prepared> | undefined;
  #latest: Prepared | undefined;

  get resources(): Usable[] {
    return [...this.#once, ...this.#everyRun].map(({ resource }) => resource);
  }

  /** Code and green contexts need to learn of each stream only once. */
  add(resource: Usable, isCode = false): void {
    let entry = this.#entries.get(resource);
    if (!entry) {
      entry = { resource, count: 0, release: undefined, list: this.#once, index: 0 };
      this.#entries.set(resource, entry);
    }
    if (++entry.count > 1) return;
    entry.release = resource.retain();
    entry.list = isCode || staysPrepared(resource) ? this.#once : this.#everyRun;
    entry.index = entry.list.push(entry) - 1;
    if (entry.list !== this.#once || !this.#prepared) return;
    // Past this length, preparing everything again is about as quick.
    if (this.#added.push(entry) > this.#once.length + 256) this.#forgetPrepared();
  }

  remove(resource: Usable): void {
    const entry = this.#entries.get(resource);
    if (!entry?.count || --entry.count > 0) return;
    const last = entry.list.pop() as Entry;
    if (last !== entry) entry.list[(last.index = entry.index)] = last;
    releaseOrWarn(entry.release);
  }

  prepareFor(stream: DriverStream): void {
    const prepared = this.#latest?.stream === stream ? this.#latest : this.#prepared?.get(stream);
    if (!prepared || (pendingTransfers.size > 0 && this.#mayAwaitTransfer())) {
      for (const resource of this.resources) resource.prepareFor(stream);
      this.#latest = { stream, next: this.#added.length };
      (this.#prepared ??= new WeakMap()).set(stream, this.#latest);
      return;
    }
    this.#latest = prepared;
    for (const added = this.#added; prepared.next < added.length; prepared.next++) {
      const { count, resource } = added[prepared.next] as Entry;
      if (count > 0) resource.prepareFor(stream);
    }
    for (const { resource } of this.#everyRun) resource.prepareFor(stream);
  }

  clear(): void {
    const entries = [...this.#once.splice(0), ...this.#everyRun.splice(0)];
    this.#forgetPrepared();
    // A release may run user code, which must find the set empty.
    for (const entry of entries) entry.count = 0;
    for (const { release } of entries) releaseOrWarn(release);
  }

  #mayAwaitTransfer(): boolean {
    return [...pendingTransfers.keys()].some(
      (each) => each.isAlias || this.#entries.get(each)?.count,
    );
  }

  #forgetPrepared(): void {
    this.#added = [];
    this.#prepared = this.#latest = undefined;
  }
}
