/** A program has few operators, but one that makes them at run time must not grow for ever. */
const mostEntries = 4096;

/** Returns a function that makes a value only the first time that it gets the value's key. */
export function remembering<T>(): (key: string, make: () => T) => T {
  const known = new Map<string, T>();
  return (key, make) => {
    let value = known.get(key);
    if (value !== undefined) return value;
    value = make();
    if (known.size === mostEntries) known.delete(known.keys().next().value as string);
    known.set(key, value);
    return value;
  };
}
