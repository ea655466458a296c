import type { Names } from '../../api/description.js';

export function namesIn(names: Names): string[] {
  return names.split(/\s+/).filter(Boolean);
}

/** Records which entries of the descriptions apply to some major. One that applies to none is a mistake. */
export class UsageTracker {
  readonly #entries = new Map<object, Map<string, boolean>>();

  /** Returns `applies`. */
  note(owner: object, name: string, applies: boolean): boolean {
    const entries = this.#entries.get(owner) ?? new Map<string, boolean>();
    this.#entries.set(owner, entries.set(name, applies || entries.get(name) === true));
    return applies;
  }

  /** Those entries of a table, keyed by lists of names, whose name `resolve` knows. */
  index<T>(table: Record<Names, T>, resolve: (name: string) => string | undefined): Map<string, T> {
    const found = new Map<string, T>();
    for (const [names, value] of Object.entries(table)) {
      for (const name of namesIn(names)) {
        const resolved = resolve(name);
        this.note(table, name, resolved !== undefined);
        if (resolved === undefined) continue;
        if (found.has(resolved)) throw new Error(`${name} is described twice`);
        found.set(resolved, value);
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
