import { inspect } from 'node:util';
import type { KernelHandle } from '../context/handle.js';
import type { Image } from '../context/module.js';
import type {
  ArrayType,
  DType,
  PointerType,
  StructType,
  ValueOf,
  VectorName,
} from '../views/dtype.js';
import type { Memory } from '../views/region.js';
import type { StridedMemoryView } from '../views/view.js';
import { type KernelParameter, type Parameter, showParameters } from './parameter.js';

/** A type of `kernel.parameters` that leaves something open. A signature can only repeat it. */
export type PartialType = 'struct' | 'unknown' | 'unknown*' | `integer${8 | 16 | 32 | 64}`;

/** One entry of a signature given to {@link ObjectCode.getKernel}. */
export type ParameterType =
  | DType
  | PartialType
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
export type UntypedPointer = (Memory & { readonly dtype?: undefined }) | bigint | null;

/** What a launch accepts for a parameter of the given type. */
export type ArgumentOf<P> = P extends `const ${infer Rest}`
  ? ArgumentOf<Rest>
  : P extends PartialType
    ? PartialArguments[P]
    : P extends 'struct*'
      ? StridedMemoryView<StructType | ArrayType> | UntypedPointer | KernelHandle<'pointer'>
      : P extends 'char*'
        ? StridedMemoryView<'int8' | 'uint8'> | UntypedPointer
        : P extends `${infer Target extends DType & string}*`
          ? StridedMemoryView<Target> | UntypedPointer
          : P extends PointerType<infer Target>
            ? StridedMemoryView<Target> | UntypedPointer
            : P extends `${string}*`
              ? StridedMemoryView | UntypedPointer
              : P extends DType
                ? | ValueOf<P, bigint | number>
                  | (P extends 'uint64'
                      ? KernelHandle<'integer'>
                      : P extends string
                        ? never
                        : StridedMemoryView<P>)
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
  /** The parameters are the user's word alone, and the driver has yet to confirm their sizes. */
  readonly unverified: boolean;
  /** Undefined for code that has to be linked first. */
  readonly image: Image | undefined;
  /** The code, whose collection would unload the image. */
  readonly owner: object;
  /** Kept here for the launch, since a WeakMap would cost it a look-up each time. */
  launchable: object | undefined;
}

export let detailsOf: (kernel: unknown) => KernelDetails | undefined;

declare const argumentTypes: unique symbol;

/** A `__global__` function in an {@link ObjectCode}. It is plain data, and needs no GPU. */
export class Kernel<Arguments extends readonly unknown[] = unknown[]> {
  /** As written in the source. An overload's includes its parameter list. */
  readonly name: string;
  /** Its name in the compiled code. */
  readonly symbol: string;
  /** Undefined when nothing is known, as for a cubin from elsewhere. */
  readonly parameters: readonly KernelParameter[] | undefined;
  /** @internal */
  declare readonly [argumentTypes]?: Arguments;
  readonly #details: KernelDetails;

  static {
    detailsOf = (value) =>
      typeof value === 'object' && value !== null && #details in value ? value.#details : undefined;
  }

  /** @internal */
  constructor(details: KernelDetails) {
    this.#details = details;
    this.name = details.name;
    this.symbol = details.symbol;
    this.parameters =
      details.parameters &&
      Object.freeze(
        details.parameters.map(({ type, size, alignment }) =>
          Object.freeze({ type, size, alignment }),
        ),
      );
    Object.freeze(this);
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
