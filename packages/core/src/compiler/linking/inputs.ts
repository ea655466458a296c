// What a linker will take from each input, and checks for the inputs that it would drop silently.
import { archNumber } from '../arch.js';
import { LinkError } from '../errors.js';
import type { Unit, Variant } from '../formats/contents.js';
import { declarationOf } from '../names.js';
import { type CodeParts, unitsOf } from '../parts.js';

export interface Input {
  readonly parts: CodeParts;
  /** The variant that the linker will use, for each of its units. */
  readonly taken: readonly Variant[];
}

/** Whether it can be linked for `arch`: an `a` target only for itself, a cubin or an `f` target within its major version. */
function suits({ form, arch: own }: Variant, arch: string): boolean {
  const [from, to] = [archNumber(own), archNumber(arch)];
  if (own.endsWith('a')) return from === to;
  const staysInFamily = form === 'cubin' || own.endsWith('f');
  return from <= to && (!staysInFamily || Math.floor(from / 10) === Math.floor(to / 10));
}

function take(name: string, unit: Unit, arch: string, prefersLto: boolean): Variant {
  const order = prefersLto ? ['ltoir', 'cubin', 'ptx'] : ['cubin', 'ptx', 'ltoir'];
  const [best] = unit
    .filter((variant) => suits(variant, arch))
    .toSorted(
      (a, b) =>
        order.indexOf(a.form) - order.indexOf(b.form) || archNumber(b.arch) - archNumber(a.arch),
    );
  if (best) return best;
  const available = unit.map((variant) => `${variant.form} for ${variant.arch}`).join(', ');
  throw new LinkError(`${name} has no code for ${arch}: it holds ${available}`);
}

/** A linker skips the members of an archive that it cannot use. */
function usableUnits(parts: CodeParts, arch: string): readonly Unit[] {
  const units = unitsOf(parts);
  const usable = units.filter((unit) => unit.some((each) => each.relocatable && suits(each, arch)));
  return parts.type === 'library' && usable.length > 0 ? usable : units;
}

/** If any unit can only be linked as LTO-IR, that form is taken from all that have it. */
export function chooseVariants(all: readonly CodeParts[], arch: string, asksLto: boolean): Input[] {
  const inputs = all.map((parts) => ({
    parts,
    taken: usableUnits(parts, arch).map((unit) => take(parts.name, unit, arch, asksLto)),
  }));
  return !asksLto && inputs.some(isLto) ? chooseVariants(all, arch, true) : inputs;
}

export function isLto({ taken }: Input): boolean {
  return taken.some(({ form }) => form === 'ltoir');
}

export function checkRelocatable({ parts: { name, type }, taken }: Input): void {
  if (taken.every(({ relocatable }) => relocatable)) return;
  const advice =
    type === 'cubin' || type === 'fatbin'
      ? "Compile it to 'ltoir', or with { relocatableDeviceCode: true }"
      : 'Compile it with nvcc -rdc=true';
  throw new LinkError(`${name} is a finished ${type}, which cannot be linked. ${advice}`);
}

export function definedTwice(symbol: string, first: string, second: string): LinkError {
  const where =
    first === second ? `two inputs that are both called ${first}` : `${first} and in ${second}`;
  return new LinkError(`${declarationOf(symbol).name} is defined in ${where}`);
}

/** The kernels that the output must have. An archive gives only the members that others refer to. */
export function expectedKernels({ parts, taken }: Input): Variant['kernels'] {
  if (parts.type === 'library') return [];
  return parts.type === 'ltoir' ? parts.kernels : taken.flatMap((each) => each.kernels);
}

/** Throws if a symbol is defined twice. Archives are left to the linker, which takes only some members. */
export function checkDefinitions(inputs: readonly Input[]): void {
  const definedIn = new Map<string, string>();
  for (const input of inputs.filter(({ parts }) => parts.type !== 'library')) {
    const { parts, taken } = input;
    const kernels = expectedKernels(input);
    for (const symbol of [
      ...kernels.filter(({ weak }) => !weak).map((kernel) => kernel.symbol),
      ...taken.flatMap(({ functions, variables }) => [...functions, ...variables]),
    ]) {
      const other = definedIn.get(symbol);
      if (other !== undefined) throw definedTwice(symbol, other, parts.name);
      definedIn.set(symbol, parts.name);
    }
  }
}
