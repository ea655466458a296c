// What a kernel's function is given, as TypeScript sees it. None of it exists at run time.
import type { ArrayType, Complex, ComplexName, DType, ScalarName, StructType } from '@cuda-ts/core';
import type { ElementType } from './signature.js';

/** An array that a kernel only reads. Its rows are arrays too. */
export interface ReadonlyKernelArray<
  Item,
  Shape extends readonly number[] = readonly [number],
> extends Iterable<Item> {
  readonly [index: number]: Item;
  /** Of its first axis. */
  readonly length: number;
  /** The length of each axis. */
  readonly shape: Shape;
}

declare const writable: unique symbol;

/** An array that a kernel reads and writes. */
export interface KernelArray<Item> extends ReadonlyKernelArray<Item> {
  [index: number]: Item;
  /**
   * Without it, TypeScript would take a read-only array for this.
   * @hidden
   */
  readonly [writable]: true;
}

/** A tuple of `Length` items. */
export type Repeated<Item, Length, Made extends unknown[] = []> = Made['length'] extends Length
  ? Made
  : Repeated<Item, Length, [...Made, Item]>;

/** A vector whose lanes can be written. Unlike a tuple, it can be assigned a read-only one. */
export type Vector<Lanes> = Readonly<Lanes> & Pick<Lanes, keyof Lanes & (number | `${number}`)>;

/** An array inside a struct. It can be assigned a tuple. */
export interface MemberArray<Item> extends Iterable<Item> {
  [index: number]: Item;
  /** As its dtype has it. */
  readonly length: number;
}

/** An element of a dtype, inside a kernel. With `Const`, no part of it can be written. */
export type StoredValue<D, Const = false> = DType extends D
  ? unknown
  : D extends 'bool'
    ? boolean
    : D extends 'int64' | 'uint64'
      ? bigint
      : D extends ScalarName
        ? number
        : D extends `${infer Lane extends ScalarName}x${infer Length extends number}`
          ? Const extends true
            ? Readonly<Repeated<StoredValue<Lane>, Length>>
            : Vector<Repeated<StoredValue<Lane>, Length>>
          : D extends ComplexName
            ? Const extends true
              ? Readonly<Complex>
              : Complex
            : D extends StructType<infer M>
              ? Const extends true
                ? { readonly [Name in keyof M]: StoredValue<M[Name], true> }
                : { -readonly [Name in keyof M]: StoredValue<M[Name]> }
              : D extends ArrayType<infer Element>
                ? Const extends true
                  ? Pick<ReadonlyKernelArray<StoredValue<Element, true>>, keyof MemberArray<D>>
                  : MemberArray<StoredValue<Element>>
                : never;

/** An array of a dtype, with one axis for each item of `Shape`. */
export type Axes<D, Shape extends readonly unknown[], Const> = Shape extends readonly [
  unknown,
  unknown,
  ...infer Rest,
]
  ? ReadonlyKernelArray<Axes<D, [unknown, ...Rest], Const>, { readonly [I in keyof Shape]: number }>
  : Const extends true
    ? ReadonlyKernelArray<StoredValue<D, true>>
    : KernelArray<StoredValue<D>>;

/** A value of `imports`. It is read-only, and `3` is a `number`, so that it can start a variable. */
export type Imported<T> = T extends number
  ? number
  : T extends bigint
    ? bigint
    : T extends boolean
      ? boolean
      : T extends StructType | ((...args: never[]) => unknown)
        ? T
        : { readonly [Key in keyof T]: Imported<T[Key]> };

/** Three coordinates or sizes. */
export interface Dim3 {
  /** The one that varies fastest. */
  readonly x: number;
  /** The second. */
  readonly y: number;
  /** The third. */
  readonly z: number;
}

/** Changes `array[index]` in one step, and returns what it was. */
export type AtomicOperation = <T extends number | bigint>(
  array: KernelArray<T>,
  index: number,
  value: NoInfer<T>,
) => T;

/**
 * As `Atomics`, for 32-bit and 64-bit elements of parameters and shared arrays. The value is first
 * converted to the element's type.
 */
export interface GpuAtomic {
  /** For floats the order of the additions varies, and so do the last digits of the sum. */
  readonly add: AtomicOperation;
  /** Subtracts. */
  readonly sub: AtomicOperation;
  /** As `Math.min`. */
  readonly min: AtomicOperation;
  /** As `Math.max`. */
  readonly max: AtomicOperation;
  /** For integers. */
  readonly and: AtomicOperation;
  /** For integers. */
  readonly or: AtomicOperation;
  /** For integers. */
  readonly xor: AtomicOperation;
  /** Replaces it. */
  readonly exchange: AtomicOperation;
  /** Replaces it if it has the bits of `expected`, and returns what it was. */
  readonly compareExchange: <T extends number | bigint>(
    array: KernelArray<T>,
    index: number,
    expected: NoInfer<T>,
    value: NoInfer<T>,
  ) => T;
  /** Reads it anew each time, to see what another thread has written. */
  readonly load: <T extends number | bigint>(array: ReadonlyKernelArray<T>, index: number) => T;
  /** Writes it at once. */
  readonly store: <T extends number | bigint>(
    array: KernelArray<T>,
    index: number,
    value: NoInfer<T>,
  ) => void;
}

/** Gives `value` as another lane has it. Only the low five bits of the second argument count. */
export interface Shuffle {
  /** For a number. */
  (value: number, lane: number): number;
  /** For a bigint. */
  (value: bigint, lane: number): bigint;
  /** For a boolean. */
  (value: boolean, lane: number): boolean;
}

/** The 32 threads of a warp. All must reach a call, and the block's x must be a multiple of 32. */
export interface GpuWarp {
  /** This thread's place in its warp, from 0 to 31. */
  readonly lane: number;
  /** This warp's place in its block. */
  readonly index: number;
  /** From the given lane. */
  readonly shuffle: Shuffle;
  /** From that many lanes below, or this thread's own if there is none. */
  readonly shuffleUp: Shuffle;
  /** From that many lanes above, or this thread's own if there is none. */
  readonly shuffleDown: Shuffle;
  /** From the lane whose number differs in the given bits. */
  readonly shuffleXor: Shuffle;
  /** An unsigned integer with a bit for each lane whose condition holds. */
  readonly ballot: (condition: boolean) => number;
  /** Whether the condition holds in some lane. */
  readonly any: (condition: boolean) => boolean;
  /** Whether the condition holds in every lane. */
  readonly all: (condition: boolean) => boolean;
  /** Waits for the other lanes, whose writes can then be read. */
  readonly sync: () => void;
}

/** Makes an array of zeros. Its length or shape must be constant. */
export interface Allocate {
  /** With one axis. */
  <const D extends ElementType>(dtype: D, length: number): KernelArray<StoredValue<D>>;
  /** With several. */
  <const D extends ElementType, const Shape extends readonly [number, ...number[]]>(
    dtype: D,
    shape: Shape,
  ): Axes<D, Shape, false>;
}

/** What any translated function has. */
export interface FunctionGpu<Imports = object> {
  /** The option `imports`. */
  readonly imports: Imported<Imports>;
  /** `a * b + c`, rounded once. The operators are never fused, since JavaScript's are not. */
  readonly fma: (a: number, b: number, c: number) => number;
  /** `1 / Math.sqrt(x)`, faster, and to within two units in the last place. */
  readonly rsqrt: (x: number) => number;
}

/**
 * The first parameter of a kernel.
 * @see docs/kernel-language.md#the-gpu-object
 */
export interface Gpu<Imports = object> extends FunctionGpu<Imports> {
  /** This thread's place in its block. */
  readonly threadIdx: Dim3;
  /** This block's place in the grid. */
  readonly blockIdx: Dim3;
  /** The threads in a block. */
  readonly blockDim: Dim3;
  /** The blocks in the grid. */
  readonly gridDim: Dim3;
  /** This thread's place among all, along x. */
  readonly index: number;
  /** The number of threads along x. */
  readonly stride: number;
  /** An array that the threads of a block share. All of a kernel's take at most 48 KiB. */
  readonly shared: Allocate;
  /** An array for this thread alone. All of a kernel's take at most 64 KiB. */
  readonly local: Allocate;
  /** Waits for the other threads of the block, whose writes can then be read. All must reach it. */
  readonly syncThreads: () => void;
  /** Has other blocks see this thread's earlier writes before its later ones. */
  readonly threadFence: () => void;
  /** Changes of memory that no other thread can come between. */
  readonly atomic: GpuAtomic;
  /** Exchanges within a warp. */
  readonly warp: GpuWarp;
  /** Prints a line, by the stream's next wait. */
  readonly log: (...values: (string | number | bigint | boolean)[]) => void;
}
