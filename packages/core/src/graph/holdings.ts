import type { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { Allocation, awaitingTransfers } from '../memory/allocation.js';
import { releaseOrWarn } from '../views/borrowed.js';

interface Held {
  /** Undefined once it has been let go of. */
  resource: Resource | undefined;
  count: number;
  release: (() => void) | undefined;
  readonly staysPrepared: boolean;
}

/** A queue for which everything has been prepared, but for the newcomers from `next` on. */
interface Progress {
  readonly queue: Queue;
  next: number;
}

const spareNewcomers = 256;

/**
 * The resources of many nodes, each retained once however many of them use it. Preparing them for
 * a queue again costs only as much as has changed since the last time.
 */
export class Holdings {
  readonly #held = new Map<Resource, Held>();
  /** Those that must be prepared for every run, such as an event or another library's memory. */
  readonly #fickle = new Set<Resource>();
  #newcomers: Held[] = [];
  #progress: WeakMap<Queue, Progress> | undefined;
  #latest: Progress | undefined;

  add(resources: Iterable<Resource>): void {
    for (const resource of resources) this.#add(resource, false);
  }

  /** For code and green contexts, which need only learn of each queue once. */
  addCode(resources: Iterable<Resource>): void {
    for (const resource of resources) this.#add(resource, true);
  }

  remove(resources: Iterable<Resource>): void {
    for (const resource of resources) this.#remove(resource);
  }

  /** The same as adding `after` and removing `before`, but quick where they agree. */
  replace(before: readonly Resource[], after: readonly Resource[]): void {
    for (let i = 0; i < after.length; i++) {
      if (after[i] !== before[i]) this.#add(after[i] as Resource, false);
    }
    for (let i = 0; i < before.length; i++) {
      if (before[i] !== after[i]) this.#remove(before[i] as Resource);
    }
  }

  get resources(): Iterable<Resource> {
    return this.#held.keys();
  }

  prepareFor(queue: Queue): void {
    const progress = this.#latest?.queue === queue ? this.#latest : this.#progress?.get(queue);
    if (!progress || (awaitingTransfers.size > 0 && this.#mayAwaitTransfer())) {
      return this.#prepareAllFor(queue);
    }
    this.#latest = progress;
    for (const newcomers = this.#newcomers; progress.next < newcomers.length; progress.next++) {
      newcomers[progress.next]?.resource?.prepareFor(queue);
    }
    if (this.#fickle.size > 0) for (const resource of this.#fickle) resource.prepareFor(queue);
  }

  clear(): void {
    const all = [...this.#held.values()];
    this.#held.clear();
    this.#fickle.clear();
    this.#forgetProgress();
    for (const { release } of all) releaseOrWarn(release as () => void);
  }

  #add(resource: Resource, isCode: boolean): void {
    const known = this.#held.get(resource);
    if (known) return void known.count++;
    const staysPrepared = isCode || (resource instanceof Allocation && !resource.isAlias);
    const held = { resource, count: 1, release: resource.retain(), staysPrepared };
    this.#held.set(resource, held);
    if (!staysPrepared) this.#fickle.add(resource);
    else if (this.#progress && this.#newcomers.push(held) > this.#held.size + spareNewcomers) {
      this.#forgetProgress();
    }
  }

  #remove(resource: Resource): void {
    const held = this.#held.get(resource);
    if (!held || --held.count > 0) return;
    const release = held.release as () => void;
    held.resource = held.release = undefined;
    this.#held.delete(resource);
    if (!held.staysPrepared) this.#fickle.delete(resource);
    releaseOrWarn(release);
  }

  #mayAwaitTransfer(): boolean {
    for (const allocation of awaitingTransfers) {
      if (allocation.isAlias || this.#held.has(allocation)) return true;
    }
    return false;
  }

  #prepareAllFor(queue: Queue): void {
    for (const resource of this.#held.keys()) resource.prepareFor(queue);
    this.#latest = { queue, next: this.#newcomers.length };
    (this.#progress ??= new WeakMap()).set(queue, this.#latest);
  }

  #forgetProgress(): void {
    this.#newcomers = [];
    this.#progress = this.#latest = undefined;
  }
}
