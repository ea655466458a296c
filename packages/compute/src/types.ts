import type {
  AbortOptions,
  ComplexName,
  DeviceArray,
  DType,
  ScalarName,
  StridedMemoryView,
} from '@cuda-ts/core';
import type { FunctionGpu, StoredValue } from '@cuda-ts/kernel';
import type { CppOperator } from './cpp.js';

/** Values that are computed as they are read, from {@link lazy}. */
export interface Lazy<D extends DType = DType> {
  /** Tells it from an array. */
  readonly isLazy: true;
  /** That of its inputs, broadcast together. */
  readonly shape: readonly number[];
  /** The type of its values. */
  readonly dtype: D;
}

/** An array in CUDA memory with any strides, or values from {@link lazy}. */
export type Input<D extends DType = DType> = StridedMemoryView<D> | Lazy<D>;

/** The dtypes that have arithmetic. */
export type NumericName = ScalarName | ComplexName;
/** The dtypes of whole numbers. */
export type IntegerName = `${'int' | 'uint'}${8 | 16 | 32 | 64}`;
/** The dtypes of real floats. */
export type FloatName = `float${16 | 32 | 64}` | 'bfloat16';
/** The dtypes of the indices that functions return. */
export type IndexName = 'int32' | 'int64';

/** A function by the rules of `@cuda-ts/kernel`, which gets `gpu` last, or C++ from {@link cpp}. */
export type Operator<Parameters extends readonly unknown[], Result = unknown, Imports = object> =
  ((...args: [...Parameters, gpu: FunctionGpu<Imports>]) => Result) | CppOperator;

/** An element as an operator gets it. */
export type Item<D extends DType> = StoredValue<D, true>;

/** Options of every function that takes an operator. */
export interface OperatorOptions<Imports extends object = object> extends AbortOptions {
  /** Constants and functions, as `gpu.imports`. They are compiled in, so a new value recompiles. */
  readonly imports?: Imports | undefined;
  /** `'float32'` rounds each operation to a float, which is much faster on a GeForce card. */
  readonly precision?: 'float64' | 'float32' | undefined;
}

/** Options of every function that can write to an array of yours. */
export interface IntoOptions<Into> extends AbortOptions {
  /** Gets the result, and is returned. It has the result's shape, and may overlap the inputs. */
  readonly into?: Into | undefined;
}

/** Options of the functions that return indices. */
export interface IndexOptions<I> extends AbortOptions {
  /** By default `'int32'`, unless an index might not fit it. */
  readonly indexDType?: I | undefined;
}

/** Ragged segments of an array with one axis. */
export interface SegmentOptions extends AbortOptions {
  /** Segment `i` is from `offsets[i]` to before `offsets[i + 1]`, as in Arrow's lists. */
  readonly offsets?: Input<`${'int' | 'uint'}${32 | 64}`> | undefined;
}

/** `Given`, or `Default` if the caller gave none. */
export type Or<Given, Default> = [Given] extends [never] ? Default : Given;

/** `into` if it was given, and otherwise a new array. */
export type Output<Into, D extends DType> = [Into] extends [never] ? DeviceArray<D> : Into;

/** The dtype of `into`, or `Default` if the caller gave none. */
export type DTypeOfInto<Into, Default extends DType> = [Into] extends [never]
  ? Default
  : Into extends StridedMemoryView<infer D>
    ? D
    : Default;
