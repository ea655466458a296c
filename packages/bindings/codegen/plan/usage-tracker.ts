import type { Names } from '../../api/description.js';
import { keysMatching, namesIn } from '../names.js';

/** Records which entries of the descriptions apply to some major. One that applies to none is a mistake. */
export class UsageTracker {
  readonly #entries = new Map<object, Map<string, boolean>>();

  /** Returns `applies`. */
  note(owner: object, name: string, applies: boolean): boolean {
    const entries = this.#entries.get(owner) ?? new Map<string, boolean>();
    this.#entries.set(owner, entries.set(name, applies || entries.get(name) === true));
    return applies;
  }

  /** The keys of `among` that some names of `owner`'s stand for. */
  select(owner: object, names: Names | undefined, among: object): string[] {
    return namesIn(names).flatMap((pattern) => {
      const keys = keysMatching(among, pattern);
      this.note(owner, pattern, keys.length > 0);
      return keys;
    });
  }

  /** The entries of a table that is keyed by lists of names, under each key of `among` they are for. */
  index<T>(
    table: Record<Names, T>,
    among: object,
    resolve = (name: string): string => name,
  ): Map<string, T> {
    const found = new Map<string, T>();
    for (const [names, value] of Object.entries(table)) {
      for (const name of this.select(table, names, among)) {
        if (found.has(resolve(name))) throw new Error(`${name} is described twice`);
        found.set(resolve(name), value);
      }
    }
    return found;
  }

  check(): void {
    const unused = [...this.#entries.values()].flatMap((entries) =>
      [...entries].flatMap(([name, applies]) => (applies ? [] : [name])),
    );
    if (unused.length > 0) throw new Error(`No major has these: ${unused.join(', ')}`);
  }
}

/** Puts the name of what is being planned in front of any failure. */
export function within<T>(name: string, plan: () => T): T {
  try {
    return plan();
  } catch (cause) {
    throw new Error(`${name}: ${(cause as Error).message}`, { cause });
  }
}
