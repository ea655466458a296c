import { type AbortOptions, checkArray, checkOneOf, checkOptions } from '../common/checks.js';
import { wrongValue } from '../common/errors.js';
import { runAsync, runSync, type Steps } from '../common/steps.js';
import { checkArch, resolveArch } from './arch.js';
import { LinkError } from './errors.js';
import { readContents } from './formats/index.js';
import type { KernelRecord } from './kernel-table.js';
import { declarationOf } from './names.js';
import { type LinkTarget, runNvJitLink } from './nvjitlink.js';
import { ObjectCode, partsOf } from './object-code.js';
import { checkLto, type LinkerOptions, translateOptions } from './options.js';
import type { CodeParts } from './serialized.js';

/** Refuses what nvJitLink would report as a success, having dropped code. */
function checkInputs(inputs: readonly CodeParts[]): void {
  const definedIn = new Map<string, string>();
  for (const { type, bytes, name, kernels } of inputs) {
    const { relocatable, exclusiveSymbols } = readContents(type, bytes);
    if (!relocatable) {
      throw new LinkError(
        `${name} is a finished cubin, which cannot be linked. ` +
          "Compile it to 'ltoir', or with { relocatableDeviceCode: true }",
      );
    }
    const strongKernels = kernels.filter(({ weak }) => !weak).map(({ symbol }) => symbol);
    for (const symbol of [...strongKernels, ...exclusiveSymbols]) {
      const other = definedIn.get(symbol);
      if (other !== undefined) {
        throw new LinkError(`${declarationOf(symbol).name} is defined in ${other} and in ${name}`);
      }
      definedIn.set(symbol, name);
    }
  }
}

/** One record for each symbol. An instantiated template can come from several inputs. */
function mergeKernels(inputs: readonly CodeParts[]): Map<string, KernelRecord> {
  const merged = new Map<string, KernelRecord>();
  for (const kernel of inputs.flatMap(({ kernels }) => kernels)) {
    const first = merged.get(kernel.symbol);
    merged.set(kernel.symbol, {
      ...kernel,
      aliases: [...(first?.aliases ?? []), ...kernel.aliases],
      parameters: first?.parameters ?? kernel.parameters,
    });
  }
  return merged;
}

/** Pieces of code and how to link them. It is immutable, and has nothing to close. */
export class Linker {
  readonly #inputs: readonly CodeParts[];
  readonly #arch: string | undefined;
  readonly #lto: boolean;
  readonly #optionFlags: string[];

  /** Takes LTO-IR, PTX and relocatable cubins. Nothing is linked or loaded yet. */
  constructor(objectCodes: readonly ObjectCode[], options: LinkerOptions = {}) {
    this.#inputs = checkArray('objectCodes', objectCodes, partsOf);
    if (this.#inputs.length === 0) throw wrongValue('objectCodes', 'one or more', objectCodes);
    this.#optionFlags = translateOptions('nvJitLink', options);
    this.#arch = options.arch === undefined ? undefined : checkArch(options.arch);
    this.#lto = this.#inputs.some(({ type }) => type === 'ltoir');
    const rule = 'exactly when an input is LTO-IR';
    checkLto('nvJitLink', options.linkTimeOptimization, this.#lto, rule);
  }

  /** Exactly what nvJitLink is given. */
  flags(target: LinkTarget = 'cubin'): string[] {
    return runSync(this.#flags(target));
  }

  /**
   * Links on another thread. The target `'ptx'` needs all inputs to be LTO-IR.
   * @throws {@link LinkError}
   */
  async link(target: LinkTarget = 'cubin', options: AbortOptions = {}): Promise<ObjectCode> {
    checkOptions('link', options, ['signal']);
    return runAsync(this.#link(target), options.signal);
  }

  /** The blocking twin of {@link link}. */
  linkSync(target: LinkTarget = 'cubin'): ObjectCode {
    return runSync(this.#link(target));
  }

  *#flags(target: LinkTarget): Steps<string[]> {
    const toPtx = checkOneOf('target', target, ['cubin', 'ptx']) === 'ptx';
    if (toPtx && this.#inputs.some(({ type }) => type !== 'ltoir')) {
      throw wrongValue('target', "'cubin' unless every input is LTO-IR", target);
    }
    return [
      `-arch=${yield* resolveArch(this.#arch)}`,
      ...(this.#lto ? ['-lto'] : []),
      ...(toPtx ? ['-ptx'] : []),
      ...this.#optionFlags,
    ];
  }

  *#link(target: LinkTarget): Steps<ObjectCode> {
    const flags = yield* this.#flags(target);
    checkInputs(this.#inputs);
    const { bytes, log } = yield* runNvJitLink(this.#inputs, flags, target);

    // nvJitLink only logs a second definition beside LTO-IR, and a variable that nothing defines.
    if (/^error\b|Unresolved extern variable/im.test(log))
      throw new LinkError('The link is incomplete', log);

    const expected = mergeKernels(this.#inputs);
    const kernels = readContents(target, bytes).kernels.map((entry) => {
      const known = expected.get(entry.symbol);
      expected.delete(entry.symbol);
      const parameters = known?.parameters ?? entry.parameters;
      return { ...entry, aliases: known?.aliases ?? [], parameters };
    });
    if (expected.size > 0 && !flags.some((flag) => flag.startsWith('-kernels-used'))) {
      const names = [...expected.keys()].map((symbol) => declarationOf(symbol).name);
      throw new LinkError(`The link dropped ${names.join(', ')}`, log);
    }
    return new ObjectCode({ type: target, bytes, name: 'the linked code', log, kernels });
  }
}
