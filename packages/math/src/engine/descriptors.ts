/** Some of a library's objects, which are destroyed together. */
export class Descriptors {
  readonly #destroyers: (() => void)[] = [];

  /** Calls `make`, and destroys what that has added if it throws. */
  static making<T>(make: (descriptors: Descriptors) => T): T {
    const descriptors = new Descriptors();
    try {
      return make(descriptors);
    } catch (error) {
      descriptors.close();
      throw error;
    }
  }

  add<Handle>(handle: Handle, destroy: (handle: NoInfer<Handle>) => void): Handle {
    this.#destroyers.push(() => destroy(handle));
    return handle;
  }

  close(): void {
    while (this.#destroyers.length > 0) this.#destroyers.pop()?.();
  }
}
