import type { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { Allocation, awaitingTransfers } from '../memory/allocation.js';
import { releaseOrWarn } from '../views/borrowed.js';

/** A link in a ring, whose first link holds nothing. */
class Held {
  /** Undefined while it is not held. */
  resource: Resource | undefined;
  release: (() => void) | undefined;
  count = 0;
  before: Held = this;
  after: Held = this;

  joinEndOf(ring: Held): void {
    this.before = ring.before;
    this.after = ring;
    this.before.after = ring.before = this;
  }

  leave(): void {
    this.before.after = this.after;
    this.after.before = this.before;
    this.before = this.after = this;
    this.resource = this.release = undefined;
  }
}

function membersOf(ring: Held): Resource[] {
  const members: Resource[] = [];
  for (let held = ring.after; held !== ring; held = held.after)
    members.push(held.resource as Resource);
  return members;
}

/** Graph memory does not, since another run may free it. */
function staysPrepared(resource: Resource): boolean {
  return resource instanceof Allocation && !resource.isAlias && !resource.block?.inGraph;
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
  /** Nothing is deleted: in V8, a key that comes and goes costs time in proportion to a Map's size. */
  readonly #held = new WeakMap<Resource, Held>();
  /** Those that stay prepared for a queue, unless a transfer comes between. */
  readonly #steady = new Held();
  /** Those that must be prepared for every run, such as an event or another library's memory. */
  readonly #fickle = new Held();
  #size = 0;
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

  get resources(): Resource[] {
    return [...membersOf(this.#steady), ...membersOf(this.#fickle)];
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
    if (this.#fickle.after === this.#fickle) return;
    for (const resource of membersOf(this.#fickle)) resource.prepareFor(queue);
  }

  clear(): void {
    const releases = this.resources.map((resource) => this.#drop(this.#held.get(resource) as Held));
    this.#forgetProgress();
    for (const release of releases) releaseOrWarn(release);
  }

  #add(resource: Resource, isCode: boolean): void {
    let held = this.#held.get(resource);
    if (!held) this.#held.set(resource, (held = new Held()));
    if (++held.count > 1) return;
    held.release = resource.retain();
    held.resource = resource;
    this.#size++;
    const isSteady = isCode || staysPrepared(resource);
    held.joinEndOf(isSteady ? this.#steady : this.#fickle);
    if (!isSteady || !this.#progress) return;
    if (this.#newcomers.push(held) > this.#size + spareNewcomers) this.#forgetProgress();
  }

  #remove(resource: Resource): void {
    const held = this.#held.get(resource);
    if (held && held.count > 0 && --held.count === 0) releaseOrWarn(this.#drop(held));
  }

  /** Returns its release, which may run user code. */
  #drop(held: Held): () => void {
    const release = held.release as () => void;
    held.count = 0;
    held.leave();
    this.#size--;
    return release;
  }

  #mayAwaitTransfer(): boolean {
    for (const allocation of awaitingTransfers) {
      if (allocation.isAlias || this.#held.get(allocation)?.resource) return true;
    }
    return false;
  }

  #prepareAllFor(queue: Queue): void {
    for (const resource of this.resources) resource.prepareFor(queue);
    this.#latest = { queue, next: this.#newcomers.length };
    (this.#progress ??= new WeakMap()).set(queue, this.#latest);
  }

  #forgetProgress(): void {
    this.#newcomers = [];
    this.#progress = this.#latest = undefined;
  }
}
