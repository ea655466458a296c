import type { ElementType } from '../views/dtype.js';

/** One parameter of a kernel. */
export interface KernelParameter {
  /**
   * A dtype name (`'float32'`, `'float32x4'`), `'struct'`, or a pointer (`'const float32*'`,
   * `'char*'`, `'void*'`, `'struct*'`). PTX tells less: `'integer32'` is of either sign,
   * `'unknown*'` is any pointer, and `'unknown'` is only a size. More may be added.
   */
  readonly type: string;
  /** In bytes. */
  readonly size: number;
  /** In bytes. */
  readonly alignment: number;
}

/** All that is known of a parameter. */
export interface Parameter extends KernelParameter {
  /** Of the struct that it points to, unless that is incomplete. */
  readonly targetSize?: number;
  readonly targetAlignment?: number;
  /** The struct that it is or points to, from a signature that the user gave. */
  readonly layout?: ElementType;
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
