import type { AbortOptions, ComplexName, DeviceArray, DType } from '@cuda-ts/core';

/** The real dtypes of FFTs, solvers and sparse matrices. */
export type RealName = 'float32' | 'float64';

/** The dtypes of FFTs, solvers and sparse matrices. */
export type FloatName = RealName | ComplexName;

/** The real dtype of the same precision. */
export type RealOf<D extends FloatName> = D extends 'float32' | 'complex64' ? 'float32' : 'float64';

/** The complex dtype of the same precision. */
export type ComplexOf<D extends FloatName> = D extends 'float32' | 'complex64'
  ? 'complex64'
  : 'complex128';

/** Options of every function that can write to an array of yours. */
export interface IntoOptions<Into> extends AbortOptions {
  /** Gets the result, and is returned. It has the result's shape, and may overlap the inputs. */
  readonly into?: Into | undefined;
}

/** `into` if it was given, and otherwise a new array. */
export type Output<Into, D extends DType> = [Into] extends [never] ? DeviceArray<D> : Into;
