// `cuda-ts compile` for a module that compiles its kernels as it is imported. Each `Program` behind an
// exported kernel is compiled again, with its own options, for the command's architectures.
import { wrongValue } from '../common/errors.js';
import { runAsync } from '../common/steps.js';
import { realArch, setDefaultArch } from '../compiler/arch.js';
import { CompileError } from '../compiler/errors.js';
import { Kernel } from '../compiler/kernel.js';
import { ObjectCode } from '../compiler/object-code.js';
import type { LoadableTarget, Origin } from '../compiler/origin.js';
import { warning } from '../compiler/parts.js';
import { importScript, otherCoreError } from './import-script.js';
import { type KernelLabel, withoutStatistics } from './resources.js';
import { type Constant, isConstant, type Precompiled } from './script-module.js';

interface Build {
  readonly code: ObjectCode;
  /** The same as machine code, with the assembler's figures in its log. */
  readonly assembled: ObjectCode;
}

function originOf(value: unknown): Origin | undefined {
  return value instanceof Kernel ? Kernel.detailsOf(value).origin : undefined;
}

function isForeignKernel(value: unknown): boolean {
  const { constructor, source } = Object(value) as Partial<Kernel>;
  return !(value instanceof Kernel) && constructor?.name === 'Kernel' && source !== undefined;
}

function checkOwnArch(name: string, { options }: Origin, archs: readonly string[]): void {
  const own = options.arch ?? archs;
  if (own.toSorted().join() === archs.toSorted().join()) return;
  const advice = `Leave out the arch of ${name}, and it follows --arch`;
  throw wrongValue('--arch', `${own.join()}, which ${name} asks for`, archs.join(), advice);
}

async function build(
  origin: Origin,
  target: LoadableTarget,
  archs: readonly string[],
): Promise<Build> {
  const compile = async (to: LoadableTarget, changes: Origin['options']): Promise<ObjectCode> =>
    new ObjectCode(await runAsync(origin.compileAgain(to, changes), undefined));
  const assembled = await compile(archs.length > 1 ? 'fatbin' : 'cubin', {
    arch: archs.map(realArch),
    ptxasOptions: [...(origin.options.ptxasOptions ?? []), '-v'],
  });
  const hasPtx = archs.some((arch) => arch !== realArch(arch));
  return { code: hasPtx ? await compile(target, { arch: [...archs] }) : assembled, assembled };
}

export async function compileScript(
  file: string,
  target: LoadableTarget,
  archs: readonly string[],
): Promise<
  Precompiled & { readonly assembled: readonly ObjectCode[]; readonly label: KernelLabel }
> {
  setDefaultArch(archs[0] as string);
  const exported = Object.entries(await importScript(file));
  if (exported.some(([, value]) => isForeignKernel(value))) throw otherCoreError(file);
  const found = exported.flatMap(([name, value]) => {
    const origin = originOf(value);
    return origin ? [{ name, kernel: value as Kernel, origin }] : [];
  });
  if (found.length === 0) {
    throw new CompileError(
      `${file} exports no kernel that was compiled from source. ` +
        'Export each by itself, and await it if it is a promise',
    );
  }
  for (const { name, origin } of found) checkOwnArch(name, origin, archs);

  const origins = [...new Set(found.map(({ origin }) => origin))];
  const builds = await Promise.all(origins.map((origin) => build(origin, target, archs)));
  for (const { code } of builds) process.stderr.write(withoutStatistics(code.log));
  const lost = exported.filter(([, value]) => !originOf(value) && !isConstant(value));
  if (lost.length > 0) {
    const names = lost.map(([name]) => name).join(', ');
    const kept = 'kernels that were compiled from source, dtypes and primitive values';
    process.stderr.write(warning(`the output leaves out ${names}. It has only ${kept}.`));
  }
  return {
    kernels: found.map(({ name, kernel, origin }) => {
      return { name, kernel, code: (builds[origins.indexOf(origin)] as Build).code };
    }),
    constants: exported.filter((entry): entry is [string, Constant] => isConstant(entry[1])),
    assembled: builds.map(({ assembled }) => assembled),
    // Anonymous functions all give kernels of one name, which only their exports tell apart.
    label(code, name) {
      const namesakes = found.filter(({ kernel }) => kernel.name === name);
      const own = namesakes.find(
        ({ origin }) => builds[origins.indexOf(origin)]?.assembled === code,
      );
      return namesakes.some(({ origin }) => origin !== own?.origin) ? own?.name : undefined;
    },
  };
}
