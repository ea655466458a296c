import { Access } from '../allocation/access.js';
import { releaseOrWarn } from '../common/lifetime.js';
import type { DriverStream, Usable } from '../context/driver-stream.js';
import type { Replay, Use } from '../context/history.js';
import { Image } from '../context/module.js';

interface Entry {
  readonly resource: Usable;
  /** The nodes that use it. At 0 it is in no list. */
  count: number;
  release: (() => void) | undefined;
  readonly list: Entry[];
  index: number;
  /** What the replay renews for it. */
  use: Use | undefined;
  /** It is among those that the next run has to prepare. */
  isNew: boolean;
}

/** Whether preparing it once is enough. It is not for graph memory, which another run may free. */
function staysPrepared(resource: Usable): boolean {
  if (!(resource instanceof Access)) return resource instanceof Image;
  return !resource.allocation.isAlias && !resource.allocation.block?.inGraph;
}

/**
 * What the nodes of a graph use, each retained once however many use it. Preparing it all for the
 * same stream again costs only as much as has changed since the last time.
 */
export class RetainedSet {
  /** Nothing is deleted: in V8, a key that comes and goes costs time in proportion to a Map's size. */
  readonly #entries = new WeakMap<Usable, Entry>();
  /** Those that stay prepared for a stream, until other work comes between. */
  readonly #once: Entry[] = [];
  /** Those that must be prepared for every run, such as an event or another library's memory. */
  readonly #everyRun: Entry[] = [];
  readonly #added: Entry[] = [];
  #replay: Replay = { time: 0, isStale: true };
  #stream: DriverStream | undefined;

  get resources(): Usable[] {
    return [...this.#once, ...this.#everyRun].map(({ resource }) => resource);
  }

  add(resource: Usable): void {
    const entry = this.#entries.get(resource) ?? this.#newEntry(resource);
    if (++entry.count > 1) return;
    entry.release = resource.retain();
    entry.index = entry.list.push(entry) - 1;
    if (entry.list !== this.#once || entry.isNew || this.#replay.isStale) return;
    entry.isNew = true;
    // Past this length, preparing everything again is about as quick.
    if (this.#added.push(entry) > this.#once.length + 256) this.#replay.isStale = true;
  }

  remove(resource: Usable): void {
    const entry = this.#entries.get(resource);
    if (!entry?.count || --entry.count > 0) return;
    if (entry.list === this.#everyRun) {
      // Observers hear of a run in the order in which their work was recorded.
      entry.list.splice(entry.list.indexOf(entry), 1);
    } else {
      const last = entry.list.pop() as Entry;
      if (last !== entry) entry.list[(last.index = entry.index)] = last;
    }
    entry.use?.unbind(this.#replay);
    entry.use = undefined;
    releaseOrWarn(entry.release);
  }

  prepareFor(stream: DriverStream): void {
    const isFresh = this.#stream !== stream || this.#replay.isStale;
    if (isFresh) {
      this.#replay.isStale = true;
      this.#replay = { time: 0, isStale: false };
      this.#stream = stream;
    }
    this.#replay.time = stream.clock.time;
    if (isFresh || this.#added.length > 0) this.#bind(isFresh ? this.#once : this.#added, stream);
    for (const { resource } of this.#everyRun) resource.prepareFor(stream);
  }

  clear(): void {
    const entries = [...this.#once.splice(0), ...this.#everyRun.splice(0)];
    this.#replay.isStale = true;
    this.#added.length = 0;
    // A release may run user code, which must find the set empty.
    for (const entry of entries) entry.count = 0;
    for (const { release } of entries) releaseOrWarn(release);
  }

  #newEntry(resource: Usable): Entry {
    const list = staysPrepared(resource) ? this.#once : this.#everyRun;
    const entry = {
      resource,
      count: 0,
      release: undefined,
      list,
      index: 0,
      use: undefined,
      isNew: false,
    };
    this.#entries.set(resource, entry);
    return entry;
  }

  #bind(entries: readonly Entry[], stream: DriverStream): void {
    const replay = this.#replay;
    try {
      for (const entry of entries) {
        const { count, resource } = entry;
        if (count === 0) continue;
        if (resource instanceof Access) entry.use = resource.prepareFor(stream, replay);
        else resource.prepareFor(stream);
      }
    } catch (error) {
      replay.isStale = true;
      throw error;
    } finally {
      for (let entry; (entry = this.#added.pop());) entry.isNew = false;
    }
  }
}
