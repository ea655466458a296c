import { cudaDataType } from '@cuda-ts/bindings/cublaslt';
import type { StridedMemoryView } from '@cuda-ts/core';
import { checkView, wrongType } from '@cuda-ts/core/arguments';
import type { FloatName, RealName } from '../types.js';

export type Name = FloatName | 'float16' | 'bfloat16' | 'int8' | 'int32';
export type View<D extends Name = Name> = StridedMemoryView<D>;

interface Facts {
  readonly size: number;
  readonly cuda: cudaDataType;
  /** Its name in kernels/. */
  readonly cpp: string;
  /** The type in which its products are summed. */
  readonly sum: Name;
}

export const dtypes: Readonly<Record<Name, Facts>> = {
  int8: { size: 1, cuda: cudaDataType.CUDA_R_8I, cpp: 'signed char', sum: 'int32' },
  int32: { size: 4, cuda: cudaDataType.CUDA_R_32I, cpp: 'int', sum: 'int32' },
  float16: { size: 2, cuda: cudaDataType.CUDA_R_16F, cpp: '__half', sum: 'float32' },
  bfloat16: { size: 2, cuda: cudaDataType.CUDA_R_16BF, cpp: '__nv_bfloat16', sum: 'float32' },
  float32: { size: 4, cuda: cudaDataType.CUDA_R_32F, cpp: 'float', sum: 'float32' },
  float64: { size: 8, cuda: cudaDataType.CUDA_R_64F, cpp: 'double', sum: 'float64' },
  complex64: { size: 8, cuda: cudaDataType.CUDA_C_32F, cpp: 'Complex<float>', sum: 'complex64' },
  complex128: {
    size: 16,
    cuda: cudaDataType.CUDA_C_64F,
    cpp: 'Complex<double>',
    sum: 'complex128',
  },
};

export const floatNames: readonly FloatName[] = ['float32', 'float64', 'complex64', 'complex128'];

export function isComplex(dtype: Name): boolean {
  return dtype === 'complex64' || dtype === 'complex128';
}

export function realOf(dtype: FloatName): RealName {
  return dtype === 'float32' || dtype === 'complex64' ? 'float32' : 'float64';
}

export function complexOf(dtype: FloatName): FloatName {
  return realOf(dtype) === 'float32' ? 'complex64' : 'complex128';
}

export const conversionAdvice =
  'No dtype is converted by itself: use convert() of @cuda-ts/compute';

export function wrongDType(what: string, allowed: readonly string[], value: unknown): TypeError {
  return wrongType(
    what,
    `of ${allowed.join(', ').replace(/, (?=\w+$)/, ' or ')}`,
    value,
    conversionAdvice,
  );
}

/** Returns an open view of CUDA memory that has one of these dtypes. */
export function checkArray<D extends Name>(
  what: string,
  value: unknown,
  allowed: readonly D[],
): View<D> {
  if ((value as { isLazy?: unknown } | undefined)?.isLazy === true)
    throw wrongType(what, 'an array', value, 'A library reads only memory: use map(), not lazy()');
  const view = checkView(what, value);
  if (!allowed.includes(view.dtype as D)) throw wrongDType(what, allowed, view);
  return view as View<D>;
}
