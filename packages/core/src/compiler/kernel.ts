import { inspect } from 'node:util';
import { type CUfunction, type CUkernel, cuKernelGetName } from '@cuda-ts/bindings/driver';
import { checkAddress, checkOptions } from '../common/checks.js';
import { outOfRange, withCode, wrongType } from '../common/errors.js';
import { runSync, type Steps } from '../common/steps.js';
import { type Context, primaryContext } from '../context/context.js';
import { requireDriver } from '../context/driver-release.js';
import type { Usable } from '../context/driver-stream.js';
import { Gpu, initialize } from '../context/gpu.js';
import type { KernelHandle } from '../context/kernel-handle.js';
import { Image, type LoadedKernel } from '../context/module.js';
import type {
  ArrayType,
  DType,
  Members,
  PointerType,
  StructType,
  ValueOf,
  VectorName,
} from '../views/dtype.js';
import type { Memory } from '../views/region.js';
import type { StridedMemoryView } from '../views/view.js';
import { declarationOf } from './names.js';
import type { Origin } from './origin.js';
import { type KernelParameter, type Parameter, showParameters } from './parameter.js';
import { applySignature } from './signatures/supplied.js';

/** A type of `kernel.parameters` that leaves something open. A signature can only repeat it. */
export type PartialType = 'struct' | 'unknown' | 'unknown*' | `integer${8 | 16 | 32 | 64}`;

/** One entry of a signature given to {@link ObjectCode.getKernel}. */
export type ParameterType =
  | DType
  | PartialType
  | `${'span' | 'mdspan' | 'view'}<${string}>`
  | `${'const ' | ''}${(DType & string) | 'void' | 'char' | 'struct'}${'*' | `**${string}`}`;

/** What a launch accepts for a {@link PartialType}. */
export interface PartialArguments {
  /** A host view of one struct, or a tensor map. */
  struct: StridedMemoryView<StructType | ArrayType | VectorName> | KernelHandle<'struct'>;
  /** A view, or an address if it has 8 bytes. */
  unknown: StridedMemoryView | UntypedPointer | KernelHandle;
  /** Any device memory. */
  'unknown*': StridedMemoryView | UntypedPointer;
  /** Of either sign. */
  integer8: number | bigint;
  /** Of either sign. */
  integer16: number | bigint;
  /** Of either sign. */
  integer32: number | bigint;
  /** Of either sign, any device memory, or a handle. */
  integer64: number | StridedMemoryView | UntypedPointer | KernelHandle<'integer' | 'pointer'>;
}

/** What fits a pointer to any type: a buffer, an address or null. */
export type UntypedPointer =
  | (Memory & {
      /** A view has one, and so is checked against the parameter instead. */
      readonly dtype?: undefined;
    })
  | bigint
  | null;

declare const fromCompiler: unique symbol;

/** A struct from {@link ObjectCode.getType}. Records that agree with it may name their fields otherwise. */
export interface DeclaredStruct<M extends Members = Members> extends StructType<M> {
  /** @hidden */
  readonly [fromCompiler]: true;
}

/** The views that fit a dtype. For the compiler's struct, the launch checks what types cannot. */
export type ViewOf<D extends DType> =
  | StridedMemoryView<D>
  | (D extends DeclaredStruct<infer M>
      ? StridedMemoryView<StructType<Readonly<Record<string, M[keyof M]>>>>
      : never);

/** What a launch accepts for a parameter of the given type. */
export type ArgumentOf<P> = P extends `const ${infer Rest}`
  ? ArgumentOf<Rest>
  : P extends `${'span' | 'mdspan' | 'view'}<${infer Element}${`, ${string}`}>`
    ? ArgumentOf<`span<${Element}>`>
    : P extends `${'md' | ''}span<${infer Element}>`
      ? Exclude<ArgumentOf<`${Element}*`>, bigint | null | KernelHandle<'pointer'>>
      : P extends PartialType
        ? PartialArguments[P]
        : P extends 'struct*'
          ? StridedMemoryView<StructType | ArrayType> | UntypedPointer | KernelHandle<'pointer'>
          : P extends 'char*'
            ? StridedMemoryView<'int8' | 'uint8'> | UntypedPointer
            : P extends `${infer Target extends DType & string}*`
              ? | StridedMemoryView<Target>
                | UntypedPointer
                | (Target extends 'float32x2'
                    ? StridedMemoryView<'complex64'>
                    : Target extends 'float64x2'
                      ? StridedMemoryView<'complex128'>
                      : never)
              : P extends PointerType<infer Target>
                ? ViewOf<Target> | UntypedPointer
                : P extends `${string}*`
                  ? StridedMemoryView | UntypedPointer
                  : P extends DType
                    ? | ValueOf<P, bigint | number>
                      | (P extends 'uint64'
                          ? KernelHandle<'integer'>
                          : P extends string
                            ? never
                            : ViewOf<P>)
                    : never;

/** The arguments of a kernel with the given signature. */
export type ArgumentsOf<Signature extends readonly ParameterType[]> = {
  -readonly [I in keyof Signature]: ArgumentOf<Signature[I]>;
};

/** What a launch needs to know. */
export interface KernelDetails {
  readonly name: string;
  readonly symbol: string;
  readonly parameters: readonly Parameter[] | undefined;
  /** The `cuda_ts::checks` that follows them, if there is one. */
  readonly checks?: Parameter | undefined;
  readonly origin?: Origin | undefined;
  /** The parameters are the user's word alone, and the driver has yet to confirm their sizes. */
  readonly unverified: boolean;
  /** Undefined for code that has to be linked first. */
  readonly image: Image | undefined;
  /** What a launch reads and writes besides its arguments, if anything that is known. */
  readonly variablesIn?: (context: Context) => Usable | undefined;
  /** The code, whose collection would unload the image. */
  readonly owner: object;
  /** Kept here for the launch, since a WeakMap would cost it a look-up each time. */
  launchable?: object;
}

export function notLinkedError(): TypeError {
  const message =
    'LTO-IR, objects and archives cannot run as they are. Link it first: await new Linker([code]).link()';
  return withCode('ERR_NOT_LINKED', new TypeError(message));
}

export function* contextOn(device: { readonly ordinal: number } | undefined): Steps<Context> {
  const ordinal = device?.ordinal;
  if (typeof ordinal !== 'number') throw wrongType('device', 'a Device', device);
  return yield* primaryContext(Gpu.get(ordinal));
}

/** Blocks to load it, unless it is loaded. */
export function loadKernel(kernel: unknown, context: Context): LoadedKernel {
  const { image, symbol } = Kernel.detailsOf(kernel);
  if (!image) throw notLinkedError();
  return image.kernel(context, symbol);
}

/** Options of {@link Kernel.fromHandle}. */
export interface BorrowKernelOptions {
  /** Its parameters, as for {@link ObjectCode.getKernel}. Otherwise only their sizes are known. */
  readonly signature?: readonly ParameterType[] | undefined;
  /** An object whose collection would unload it. The kernel keeps it alive. */
  readonly owner?: object | undefined;
}

function publicParameter({
  name,
  type,
  size,
  alignment,
  layout,
  span,
}: Parameter): KernelParameter {
  const dtype = (span ? span.data.layout : layout)?.dtype;
  // On Node 20, a spread with keys after it takes 2 µs, which was a third of a cache hit.
  const plain = name ? { name, type, size, alignment } : { type, size, alignment };
  return Object.freeze(dtype ? Object.assign(plain, { dtype }) : plain);
}

declare const argumentTypes: unique symbol;

/**
 * A `__global__` function in an {@link ObjectCode}. It is plain data, and needs no GPU.
 * @see docs/kernels.md
 */
export class Kernel<Arguments extends readonly unknown[] = unknown[]> {
  /** As written in the source. An overload's includes its parameter list. */
  readonly name: string;
  /** Its name in the compiled code. */
  readonly symbol: string;
  /** Undefined when nothing is known, as for a cubin from elsewhere. */
  readonly parameters: readonly KernelParameter[] | undefined;
  /** @hidden */
  declare readonly [argumentTypes]?: Arguments;
  readonly #details: KernelDetails;

  /** @internal */
  static detailsOf(value: unknown): KernelDetails {
    // Quicker than asking first whether it has the field.
    try {
      return (value as Kernel).#details;
    } catch {
      throw wrongType('kernel', 'a Kernel, from code.getKernel()', value);
    }
  }

  /** @hidden */
  constructor(details: KernelDetails) {
    this.#details = details;
    this.name = details.name;
    this.symbol = details.symbol;
    this.parameters = details.parameters && Object.freeze(details.parameters.map(publicParameter));
    Object.freeze(this);
  }

  /** The CUDA C++ that a {@link Program} compiled it from. Undefined after a link or `serialize()`. */
  get source(): string | undefined {
    return this.#details.origin?.source;
  }

  /** Borrows a `CUkernel`, with a signature that types its launch. */
  static fromHandle<const Signature extends readonly ParameterType[]>(
    handle: bigint,
    options: BorrowKernelOptions & { readonly signature: Signature },
  ): Kernel<ArgumentsOf<Signature>>;
  /** Borrows a `CUkernel` that was loaded elsewhere, and never unloads it. The handle is trusted. */
  static fromHandle(handle: bigint, options?: BorrowKernelOptions): Kernel;
  static fromHandle(handle: bigint, options: BorrowKernelOptions = {}): Kernel {
    checkOptions('Kernel.fromHandle', options, ['signature', 'owner']);
    const { signature, owner = {} } = options;
    const kernel = checkAddress('handle', handle) as CUkernel;
    if (kernel === 0n) throw outOfRange('handle', 'other than 0', handle);
    runSync(initialize());
    requireDriver('12.3', 'Kernel.fromHandle');
    const symbol = cuKernelGetName(kernel);
    const { name } = declarationOf(symbol);
    const image = Image.around({ kernel, owner });
    const parameters =
      signature === undefined ? undefined : applySignature(name, undefined, signature);
    return new Kernel({
      name,
      symbol,
      parameters,
      unverified: true,
      image,
      owner,
    });
  }

  /** Its `CUkernel`, for the bindings. This loads it, blocking. It lasts until its code is closed. */
  getHandle(device: { readonly ordinal: number }): CUkernel {
    return loadKernel(this, runSync(contextOn(device))).kernel;
  }

  /** Its `CUfunction` on a device, on the same terms as {@link getHandle}. */
  getFunction(device: { readonly ordinal: number }): CUfunction {
    return loadKernel(this, runSync(contextOn(device))).function;
  }

  /** Such as `saxpy(float32, const float32*, float32*, uint64)`. */
  toString(): string {
    const { name, parameters } = this.#details;
    return `${name.replace(/\([^<>]*\)$/, '')}${parameters ? showParameters(parameters) : '(…)'}`;
  }

  /** @internal */
  [inspect.custom](): string {
    return `Kernel ${this.toString()}`;
  }
}
