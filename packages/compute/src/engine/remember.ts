/** A program has few operators, but one that makes them at run time must not grow for ever. */
const mostValues = 4096;

/** What follows from the keys so far. */
class Branch<T> {
  value: T | undefined;
  readonly #branches = new Map<unknown, Branch<T>>();
  /** A loop mostly asks for the same again, and to compare is quicker than to hash. */
  #lastKey: unknown;
  #last: Branch<T> | undefined;

  at(key: unknown): Branch<T> {
    if (this.#last && key === this.#lastKey) return this.#last;
    let branch = this.#branches.get(key);
    if (!branch) this.#branches.set(key, (branch = new Branch()));
    this.#lastKey = key;
    return (this.#last = branch);
  }
}

/** Returns a function that makes a value only the first time that it gets those keys. */
export function remembering<T>(): (keys: readonly unknown[], make: () => T) => T {
  let [root, count] = [new Branch<T>(), 0];
  return (keys, make) => {
    let branch = root;
    for (let i = 0; i < keys.length; i++) branch = branch.at(keys[i]);
    if (branch.value !== undefined) return branch.value;
    if (++count > mostValues) [root, count] = [new Branch(), 0];
    return (branch.value = make());
  };
}
