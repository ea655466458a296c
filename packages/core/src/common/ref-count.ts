/**
 * The base of everything that owns a resource. Its owner closes it, and others retain it. It is
 * destroyed once, when it is closed and nothing retains it.
 */
export class RefCount {
  // V8 defines class fields and # members slowly once a constructor has seen five kinds of object.
  // That would make an allocation four times as slow, so here and in `Resource` they are assigned.
  declare closed: boolean;
  /** Nothing refers to it any more, and its handles may be gone. */
  declare released: boolean;
  /** The calls of {@link retain} that have yet to be undone. */
  declare retainCount: number;
  declare private readonly destructor: (() => void) | undefined;
  declare private closeListeners: (() => void)[] | undefined;

  constructor(destroy?: () => void) {
    this.closed = this.released = false;
    this.retainCount = 0;
    if (destroy) this.destructor = destroy;
  }

  /** Keeps it, even if it is closed, until the returned function is called once. */
  retain(): () => void {
    this.retainCount++;
    return () => this.release();
  }

  onClose(listener: () => void): void {
    (this.closeListeners ??= []).push(listener);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    try {
      this.closeListeners?.splice(0).forEach((listener) => listener());
    } finally {
      this.destroyIfUnused();
    }
  }

  /** Undoes one {@link retain}, or one increment of `retainCount`. */
  release(): void {
    this.retainCount--;
    this.destroyIfUnused();
  }

  protected destroy(): void {
    // It may be the user's, which must not get this object as `this`.
    this.destructor?.call(undefined);
  }

  private destroyIfUnused(): void {
    if (!this.closed || this.retainCount > 0 || this.released) return;
    this.released = true;
    this.destroy();
  }
}
