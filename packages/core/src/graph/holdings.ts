import type { Queue } from '../context/queue.js';
import type { Resource } from '../context/resource.js';
import { releaseOrWarn } from '../views/borrowed.js';

/** The resources of many nodes, each retained once however many of them use it. */
export class Holdings {
  readonly #held = new Map<Resource, { count: number; readonly release: () => void }>();

  add(resources: Iterable<Resource>): void {
    for (const resource of resources) {
      const held = this.#held.get(resource);
      if (held) held.count++;
      else this.#held.set(resource, { count: 1, release: resource.retain() });
    }
  }

  remove(resources: Iterable<Resource>): void {
    for (const resource of resources) {
      const held = this.#held.get(resource);
      if (!held || --held.count > 0) continue;
      this.#held.delete(resource);
      releaseOrWarn(held.release);
    }
  }

  get resources(): Iterable<Resource> {
    return this.#held.keys();
  }

  prepareFor(queue: Queue): void {
    for (const resource of this.#held.keys()) resource.prepareFor(queue);
  }

  clear(): void {
    const all = [...this.#held.values()];
    this.#held.clear();
    for (const { release } of all) releaseOrWarn(release);
  }
}
