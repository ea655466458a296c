import type { Context } from '../context/context.js';
import type { Resource } from '../context/resource.js';
import { type Watchable, watchOwner } from '../memory/collection.js';
import { Kept } from '../memory/kept.js';

/** A driver object that holds on to `byteLength` bytes of the device's memory. */
export class Owned extends Kept implements Watchable {
  readonly #closeListeners: (() => void)[] = [];

  constructor(
    context: Context,
    readonly byteLength: number,
    destroy: () => void,
    parts: readonly Resource[],
  ) {
    super(context, destroy, parts);
  }

  /** It is closed when `owner` is collected, and sooner found out by a shortage of memory. */
  belongTo(owner: object): void {
    watchOwner(owner, this);
  }

  onClose(listener: () => void): void {
    this.#closeListeners.push(listener);
  }

  override close(): void {
    if (this.closed) return;
    super.close();
    for (const listener of this.#closeListeners.splice(0)) listener();
  }
}
