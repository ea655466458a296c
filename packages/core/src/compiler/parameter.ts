import type { DType, ElementType } from '../views/dtype.js';

/** One parameter of a kernel. */
export interface KernelParameter {
  /** As in the source. It is missing if there is none, or if only a second compile could tell it. */
  readonly name?: string;
  /**
   * A dtype name (`'float32'`, `'float32x4'`), `'struct'`, or a pointer (`'const float32*'`,
   * `'char*'`, `'void*'`, `'struct*'`). A span is `'span<const float32>'`, and an mdspan has its
   * extents, as in `'mdspan<float32, ?, 3>'`. A `cuda_ts::view` has its rank: `'view<float32, 2>'`. PTX tells less: `'integer32'` is of either sign,
   * `'unknown*'` is any pointer, and `'unknown'` is only a size. More may be added.
   */
  readonly type: string;
  /** In bytes. */
  readonly size: number;
  /** In bytes. */
  readonly alignment: number;
  /** The struct that it is, points to or is a span of, if its fields are known. */
  readonly dtype?: DType;
}

/** A type from the compiler, as plain JSON. A string is a dtype's name, and `struct` a key in a `TypeTable`. */
export type StoredType =
  | string
  | { readonly eitherSign: string }
  | { readonly element: StoredType; readonly length: number }
  | { readonly target: StoredType; readonly isConst: boolean }
  | { readonly struct: string };

/** A `cuda::std::span`, an `mdspan` or a `cuda_ts::view`, with the offsets at which the compiler put its fields. */
export interface Span {
  /** `'span'`, `'view'`, or what follows `layout_` in the name of an mdspan's policy. */
  readonly policy: 'span' | 'view' | 'right' | 'left' | 'stride';
  /** Its pointer. */
  readonly data: Parameter;
  readonly dataOffset: number;
  readonly itemSize: number;
  /** The dtype of its extents and strides. */
  readonly indexType: string;
  /** Null for each that is dynamic. */
  readonly extents: readonly (number | null)[];
  /** Of the dynamic extents. */
  readonly extentOffsets: readonly number[];
  readonly strideOffsets: readonly number[];
}

/** All that is known of a parameter. Only `layout` and `declared` are not stored. */
export interface Parameter extends Omit<KernelParameter, 'dtype'> {
  /** Of the struct that it points to, unless that is incomplete. */
  readonly targetSize?: number;
  readonly targetAlignment?: number;
  /** The struct that it is or points to, as the compiler has it. */
  readonly stored?: StoredType;
  /** The same, ready for use. */
  readonly declared?: ElementType;
  /** As a signature from the user has it, or else as declared. */
  readonly layout?: ElementType;
  readonly span?: Span | undefined;
}

/** CUDA's `cuComplex` and `cuDoubleComplex` are other names for these. */
export const vectorOfComplex: Record<string, string> = {
  complex64: 'float32x2',
  complex128: 'float64x2',
};

export function parsePointer(type: string): { target: string; isConst: boolean } | undefined {
  if (!type.endsWith('*')) return undefined;
  const isConst = type.startsWith('const ');
  return { target: type.slice(isConst ? 'const '.length : 0, -1), isConst };
}

/** The `type` of a parameter that the launch supplies, which users are never shown. */
export const checksType = 'cuda_ts::checks';

export function isChecks(parameter: Parameter | undefined): boolean {
  return parameter?.type === checksType;
}

export function unknownParameter(size: number): Parameter {
  return { type: 'unknown', size, alignment: size & -size & 0xf || 16 };
}

/** Such as `(float32, const float32*)`. */
export function showParameters(parameters: readonly Parameter[]): string {
  const show = ({ type, size, targetSize }: Parameter): string => {
    if (targetSize !== undefined) return type.replace('struct', `struct[${targetSize} bytes]`);
    return type === 'struct' || type === 'unknown' ? `${type}[${size} bytes]` : type;
  };
  return `(${parameters.map(show).join(', ')})`;
}
