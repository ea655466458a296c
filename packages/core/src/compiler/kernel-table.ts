import { show, withCode } from '../common/errors.js';
import type { Entry } from './formats/contents.js';
import type { VariableUses } from './formats/ptx-variables.js';
import { declarationOf, isLibraryKernel, normalizeName } from './names.js';

/** What is kept about a kernel through linking and serialization. It is plain JSON. */
export interface KernelRecord extends Entry {
  /** The name expressions that refer to it. */
  readonly aliases: readonly string[];
  /** Null if our compile could not tell, and missing if we did not compile it from C++. */
  readonly variables?: VariableUses | null | undefined;
}

export interface NamedKernel extends KernelRecord {
  /** The shortest name that tells it from the others. */
  readonly name: string;
}

/** A library's kernel counts only if a name expression asked for it. */
export function isListed({ symbol, aliases }: KernelRecord): boolean {
  return aliases.length > 0 || !isLibraryKernel(symbol);
}

type Uses = KernelRecord['variables'];

function mergeUses(a: Uses, b: Uses): Uses {
  if (a === null || b === null) return null;
  if (!a || !b) return a ?? b;
  const both = (key: keyof VariableUses): string[] => [...new Set([...a[key], ...b[key]])];
  return { reads: both('reads'), writes: both('writes') };
}

/** One record for each symbol. A kernel can come from several units, or for several architectures. */
export function mergeKernels(kernels: readonly (Entry & Partial<KernelRecord>)[]): KernelRecord[] {
  const merged = new Map<string, KernelRecord>();
  for (const { symbol, weak, parameters, aliases = [], variables: own } of kernels) {
    const first = merged.get(symbol);
    const variables = mergeUses(first?.variables, own);
    merged.set(symbol, {
      symbol,
      weak,
      aliases: [...new Set([...(first?.aliases ?? []), ...aliases])],
      parameters: first?.parameters ?? parameters,
      variables,
    });
  }
  return [...merged.values()];
}

const tables = new WeakMap<readonly KernelRecord[], KernelTable>();

/** The kernels of one piece of code, by every name that they go by. */
export class KernelTable {
  /** Sorted, and without those that only a library's host code launches. */
  readonly kernels: readonly NamedKernel[];
  /** For each of the records, in their order. */
  readonly #spellings: readonly (readonly [NamedKernel, readonly string[]])[];
  readonly #byOwnName = new Map<string, NamedKernel>();
  #bySpelling: Map<string, Set<NamedKernel>> | undefined;

  /** Memoized, so that hits in a memory cache, which share their records, demangle them once. */
  static of(records: readonly KernelRecord[]): KernelTable {
    let table = tables.get(records);
    if (!table) tables.set(records, (table = new KernelTable(records)));
    return table;
  }

  private constructor(records: readonly KernelRecord[]) {
    const declared = records.map((record) => [record, declarationOf(record.symbol)] as const);
    const uses = new Map<string, number>();
    for (const [, { name, parameterList }] of declared) {
      for (const each of new Set([name, name + parameterList]))
        uses.set(each, (uses.get(each) ?? 0) + 1);
    }

    this.#spellings = declared.map(([record, { name, parameterList }]) => {
      const unique = [name, name + parameterList].find((each) => uses.get(each) === 1);
      const kernel = { name: unique ?? record.symbol, ...record };
      if (!this.#byOwnName.has(kernel.name)) this.#byOwnName.set(kernel.name, kernel);
      return [kernel, [name, name + parameterList, record.symbol, ...record.aliases]];
    });
    this.kernels = this.#spellings
      .map(([kernel]) => kernel)
      .filter(isListed)
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  matching(name: string): NamedKernel[] {
    this.#bySpelling ??= this.#indexSpellings();
    return [...(this.#bySpelling.get(normalizeName(name)) ?? [])];
  }

  find(name: string): NamedKernel {
    return this.#byOwnName.get(name) ?? this.#findBySpelling(name);
  }

  #indexSpellings(): Map<string, Set<NamedKernel>> {
    const index = new Map<string, Set<NamedKernel>>();
    for (const [kernel, spellings] of this.#spellings) {
      for (const key of spellings.map(normalizeName)) {
        index.set(key, (index.get(key) ?? new Set<NamedKernel>()).add(kernel));
      }
    }
    return index;
  }

  #findBySpelling(name: string): NamedKernel {
    const matches = this.matching(name);
    const match = matches.length === 1 ? matches[0] : matches.find((each) => each.symbol === name);
    if (match) return match;
    const list = (kernels: readonly NamedKernel[]): string =>
      kernels.map((kernel) => kernel.name).join(', ');
    const message =
      matches.length > 0
        ? `${show(name)} is overloaded. Ask for one of ${list(matches)}`
        : `There is no kernel ${show(name)}. The code has ${list(this.kernels) || 'none that are known'}. ` +
          "To have a template's instance compiled and known by your spelling, name it: compile('cubin', { nameExpressions: ['scale<float>'] })";
    throw withCode('ERR_KERNEL_NOT_FOUND', new RangeError(message));
  }
}
