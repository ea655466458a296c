import { closedError, wrongDevice } from '../common/errors.js';
import { releaseAll } from '../common/lifetime.js';
import { RefCount } from '../common/ref-count.js';
import { releaseAfter } from './after-work.js';
import type { Context } from './context.js';
import type { DriverStream, Usable } from './driver-stream.js';

const none: readonly never[] = [];

/** Something on a device that work uses. It is destroyed only after that work, on any stream. */
export class Resource extends RefCount implements Usable {
  declare readonly context: Context;
  // Most only ever see one stream, and then need no set.
  declare private firstUser: DriverStream | undefined;
  declare private otherUsers: Set<DriverStream> | undefined;
  declare private pruneAt: number | undefined;
  declare private readonly parts: readonly Usable[] | undefined;
  declare private readonly releaseParts: readonly (() => void)[] | undefined;

  /** `destroy` runs in the context. `parts` are what it is made of: using it uses them too. */
  constructor(context: Context, destroy?: () => void, parts?: readonly Usable[]) {
    super(destroy);
    this.context = context;
    if (!parts) return;
    this.parts = parts;
    this.releaseParts = parts.map((part) => part.retain());
  }

  /** Whether retaining it keeps it whole after a close. */
  get canBeKept(): boolean {
    return true;
  }

  checkFor(context: Context, what: string): void {
    if (this.closed) throw closedError(what);
    if (context !== this.context) throw wrongDevice(what, this.context.gpu, context.gpu);
  }

  prepareFor(stream: DriverStream): void {
    for (const part of this.parts ?? none) part.prepareFor(stream);
    this.addUser(stream);
  }

  /** The stream that has used it, if no other has. */
  get onlyUser(): DriverStream | undefined {
    return this.otherUsers ? undefined : this.firstUser;
  }

  hasUser(stream: DriverStream): boolean {
    return stream === this.firstUser || this.otherUsers?.has(stream) === true;
  }

  addUser(stream: DriverStream): void {
    if (stream === (this.firstUser ??= stream)) return;
    const others = (this.otherUsers ??= new Set());
    // A long-lived array must not pile up every short-lived stream that ever used it.
    if (others.size >= (this.pruneAt ?? 16)) this.pruneAt = 16 + 2 * this.users().length;
    others.add(stream);
  }

  /** The streams on which it may still be in use. */
  users(): DriverStream[] {
    const users = this.firstUser?.destroyed === false ? [this.firstUser] : [];
    for (const stream of this.otherUsers ?? none) {
      if (stream.destroyed) this.otherUsers?.delete(stream);
      else users.push(stream);
    }
    return users;
  }

  protected resetUsers(only: DriverStream): void {
    this.firstUser = only;
    this.otherUsers = undefined;
  }

  protected override destroy(): void {
    const destroy = (): void => releaseAll([() => super.destroy(), ...(this.releaseParts ?? none)]);
    releaseAfter(this.context, this.users(), destroy);
  }
}
