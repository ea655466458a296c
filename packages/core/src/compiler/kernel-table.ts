import { show, withCode } from '../common/errors.js';
import type { Entry } from './formats/contents.js';
import { declarationOf, normalizeName } from './names.js';

/** What is kept about a kernel through linking and serialization. It is plain JSON. */
export interface KernelRecord extends Entry {
  /** The name expressions that it was asked for by. */
  readonly aliases: readonly string[];
}

export interface NamedKernel extends KernelRecord {
  /** The shortest name that tells it from the others. */
  readonly name: string;
}

/** The kernels of one piece of code, by every name that they go by. */
export class KernelTable {
  readonly kernels: readonly NamedKernel[];
  readonly #byName = new Map<string, Set<NamedKernel>>();

  constructor(records: readonly KernelRecord[]) {
    const declared = records.map((record) => ({ record, ...declarationOf(record.symbol) }));
    const uses = new Map<string, number>();
    for (const { name } of declared) uses.set(name, (uses.get(name) ?? 0) + 1);

    const kernels = declared.map(({ record, name, parameterList }) => {
      const kernel = { ...record, name: uses.get(name) === 1 ? name : name + parameterList };
      for (const spelling of [name, name + parameterList, record.symbol, ...record.aliases]) {
        const key = normalizeName(spelling);
        this.#byName.set(key, (this.#byName.get(key) ?? new Set<NamedKernel>()).add(kernel));
      }
      return kernel;
    });
    this.kernels = kernels.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  }

  find(name: string): NamedKernel {
    const key = normalizeName(name);
    const matches = [...(this.#byName.get(key) ?? [])];
    const match = matches.length === 1 ? matches[0] : matches.find(({ symbol }) => symbol === key);
    if (match) return match;
    const list = (kernels: readonly NamedKernel[]): string =>
      kernels.map((kernel) => kernel.name).join(', ');
    const message =
      matches.length > 0
        ? `${show(name)} is overloaded. Ask for one of ${list(matches)}`
        : `There is no kernel ${show(name)}. The code has ${list(this.kernels) || 'none that are known'}. ` +
          "A template is compiled only if it is named: compile('cubin', { nameExpressions: ['scale<float>'] })";
    throw withCode('ERR_KERNEL_NOT_FOUND', new RangeError(message));
  }
}
