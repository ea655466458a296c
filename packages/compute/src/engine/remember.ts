/** A program that makes operators or lengths at run time must not grow for ever. */
const mostBranches = 20_000;

/** What follows from the keys so far. */
export class Branch<T> {
  value: T | undefined;
  readonly #tree: { size: number };
  #branches: Map<unknown, Branch<T>> | undefined;
  /** A loop mostly asks for the same again, and to compare is quicker than to hash. */
  #lastKey: unknown;
  #last: Branch<T> | undefined;

  constructor(tree: { size: number }) {
    (this.#tree = tree).size++;
  }

  at(key: unknown): Branch<T> {
    return key === this.#lastKey && this.#last ? this.#last : this.#find(key);
  }

  #find(key: unknown): Branch<T> {
    if (this.#last) (this.#branches ??= new Map()).set(this.#lastKey, this.#last);
    this.#lastKey = key;
    return (this.#last = this.#branches?.get(key) ?? new Branch(this.#tree));
  }
}

/** Values by lists of keys. It forgets them all when it has grown too large. */
export class Tree<T> {
  size = 0;
  #root = new Branch<T>(this);

  get root(): Branch<T> {
    if (this.size <= mostBranches) return this.#root;
    this.size = 0;
    return (this.#root = new Branch(this));
  }
}

/** Returns a function that makes a value only the first time that it gets those keys. */
export function remembering<T>(): (keys: readonly unknown[], make: () => T) => T {
  const tree = new Tree<T>();
  return (keys, make) => {
    let branch = tree.root;
    for (let i = 0; i < keys.length; i++) branch = branch.at(keys[i]);
    return (branch.value ??= make());
  };
}
