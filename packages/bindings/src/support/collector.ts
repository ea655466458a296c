// Reports external memory to the garbage collector, and tells whether an object has been collected.
import { anyAddon } from '../addon.js';

/** Tells the engine of memory outside its heap that a collection could release. */
export function adjustExternalMemory(change: number): void {
  anyAddon().adjustExternalMemory(change);
}

/** Unlike a `WeakRef`, it does not keep its object until the end of the turn. Close it once. */
export class WeakReference {
  readonly #reference: bigint;

  constructor(object: object) {
    this.#reference = anyAddon().referWeakly(object);
  }

  get isCollected(): boolean {
    return anyAddon().isCollected(this.#reference);
  }

  close(): void {
    anyAddon().deleteReference(this.#reference);
  }
}
