import {
  type AbortOptions,
  type ArgumentOf,
  type CompileOptions,
  type CompileTarget,
  type DType,
  type Kernel,
  type ObjectCode,
  type ParameterType,
  Program,
  type ViewOf,
} from '@cuda-ts/core';
import type { Axes, Gpu, Repeated, StoredValue } from './gpu.js';
import { readSettings, type TranslateOptions } from './options.js';
import { type ArrayOf, type ParameterSpec, readSignature } from './signature.js';
import { translateKernel } from './translate.js';

/** An item for each `[]`. */
export type AxesIn<Text> = Text extends `[]${infer Rest}` ? [unknown, ...AxesIn<Rest>] : [];

/** What the function gets for an entry of its signature. */
export type ParameterOf<P> =
  P extends ArrayOf<infer Element, infer Count, infer Const>
    ? Axes<Element, Repeated<unknown, Count>, Const>
    : P extends `const ${infer Element}[]${infer Rest}`
      ? Axes<Element, AxesIn<`[]${Rest}`>, true>
      : P extends `${infer Element}[]${infer Rest}`
        ? Axes<Element, AxesIn<`[]${Rest}`>, false>
        : StoredValue<P, true>;

/** What a launch takes for an entry of the signature. */
export type LaunchArgumentOf<P> =
  P extends ArrayOf<infer Element>
    ? ViewOf<Element>
    : P extends `const ${infer Rest}`
      ? LaunchArgumentOf<Rest>
      : P extends `${infer Element extends DType & string}[]${string}`
        ? ViewOf<Element>
        : ArgumentOf<P>;

/** A kernel's function. It runs once in each thread. */
export type KernelFunction<Signature extends readonly ParameterSpec[], Imports = object> = (
  gpu: Gpu<Imports>,
  ...parameters: { -readonly [I in keyof Signature]: ParameterOf<Signature[I]> }
) => void;

/** An ordinary `Kernel`, whose `source` is the CUDA C++ that its function became. */
export type TranslatedKernel<Signature extends readonly ParameterSpec[]> = Kernel<{
  -readonly [I in keyof Signature]: LaunchArgumentOf<Signature[I]>;
}> & {
  /** The CUDA C++. */
  readonly source: string;
};

/** Options of {@link kernel}. */
export interface KernelOptions<Imports extends object = object> extends TranslateOptions<Imports> {
  /** Such as `'sm_90'`, or a list. By default device 0's. With one, compiling needs no GPU. */
  readonly arch?: string | readonly string[] | undefined;
  /** As for `Program.compile`. */
  readonly cache?: CompileOptions['cache'];
}

interface Prepared {
  readonly program: Program;
  readonly target: CompileTarget;
  readonly toKernel: (code: ObjectCode) => Kernel;
}

function prepare(
  owner: string,
  signature: unknown,
  body: unknown,
  options: KernelOptions,
  others: readonly string[],
): Prepared {
  const parameters = readSignature(signature);
  const settings = readSettings(owner, body, options, ['arch', 'cache', ...others]);
  const { name, source } = translateKernel(parameters, body, settings);
  const { arch } = options;
  const program = new Program(source, {
    name: `${name}.cu`,
    arch,
    backend: 'nvrtc',
    deviceInt128: true,
  });
  const [first, second] = [arch ?? []].flat();
  const toKernel = (code: ObjectCode): Kernel => {
    const reported = code.getKernel(name).parameters ?? [];
    // An object that is passed by value has the user's names, which C++ may not have taken.
    const types = parameters.map(({ rank, element }, i) =>
      rank === 0 ? element.dtype : (reported[i]?.type as ParameterType),
    );
    return code.getKernel(name, types);
  };
  return {
    program,
    target: second ? 'fatbin' : first?.startsWith('compute') ? 'ptx' : 'cubin',
    toKernel,
  };
}

/**
 * Compiles a function for the GPU, off the event loop. It means what JavaScript says it means, or
 * it is refused.
 * @example
 * ```ts
 * const saxpy = await kernel(['float32', 'const float32[]', 'float32[]'], (gpu, a, x, y) => {
 *   const i = gpu.index;
 *   if (i < x.length) y[i] += a * x[i];
 * });
 * ```
 * @throws {@link KernelSyntaxError}
 * @see docs/typescript-kernels.md
 * @see docs/kernel-language.md
 */
export async function kernel<
  const Signature extends readonly ParameterSpec[],
  const Imports extends object = object,
>(
  signature: Signature,
  body: NoInfer<KernelFunction<Signature, Imports>>,
  options: KernelOptions<Imports> & AbortOptions = {},
): Promise<TranslatedKernel<Signature>> {
  const { program, target, toKernel } = prepare('kernel', signature, body, options, ['signal']);
  const { cache, signal } = options;
  return toKernel(await program.compile(target, { cache, signal })) as TranslatedKernel<Signature>;
}

/** The blocking version of {@link kernel}. */
export function kernelSync<
  const Signature extends readonly ParameterSpec[],
  const Imports extends object = object,
>(
  signature: Signature,
  body: NoInfer<KernelFunction<Signature, Imports>>,
  options: KernelOptions<Imports> = {},
): TranslatedKernel<Signature> {
  const { program, target, toKernel } = prepare('kernelSync', signature, body, options, []);
  return toKernel(
    program.compileSync(target, { cache: options.cache }),
  ) as TranslatedKernel<Signature>;
}
