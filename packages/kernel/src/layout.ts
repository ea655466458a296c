// A dtype as a tree, for finding the members and items of an element.
import { cppType, type DType, type ScalarName } from '@cuda-ts/core';
import { wrongValue } from '@cuda-ts/core/arguments';

export type ScalarType = 'number' | 'bigint' | 'boolean';

export type Layout = { readonly dtype: DType; readonly size: number } & (
  | { readonly kind: 'scalar'; readonly dtype: ScalarName }
  | { readonly kind: 'struct'; readonly members: ReadonlyMap<string, Layout> }
  | { readonly kind: 'array'; readonly element: Layout; readonly length: number }
  /** A pointer, text or a time, which a struct may have and a kernel cannot use. */
  | { readonly kind: 'opaque' }
);

const numeric = /^(bool|u?int(?:8|16|32|64)|float(?:16|32|64)|bfloat16)(?:x(\d))?$/;

export function scalarLayout(dtype: ScalarName): Layout {
  return { kind: 'scalar', dtype, size: Number(/\d+/.exec(dtype)?.[0] ?? 8) / 8 };
}

export function scalarTypeOf(dtype: ScalarName): ScalarType {
  if (dtype === 'bool') return 'boolean';
  return dtype.endsWith('int64') ? 'bigint' : 'number';
}

function namedLayout(dtype: DType & string): Layout {
  if (dtype === 'complex64' || dtype === 'complex128') {
    const part = scalarLayout(dtype === 'complex64' ? 'float32' : 'float64');
    const members = new Map(['re', 'im'].map((name) => [name, part]));
    return { kind: 'struct', dtype, size: 2 * part.size, members };
  }
  const [, scalar, lanes] = numeric.exec(dtype) ?? [];
  if (!scalar) return { kind: 'opaque', dtype, size: 0 };
  const [element, length] = [scalarLayout(scalar as ScalarName), Number(lanes)];
  return lanes ? { kind: 'array', dtype, size: element.size * length, element, length } : element;
}

function layoutOf(dtype: DType): Layout {
  if (typeof dtype === 'string') return namedLayout(dtype);
  const size = dtype.itemSize;
  if (dtype.kind === 'pointer') return { kind: 'opaque', dtype, size };
  if (dtype.kind === 'array') {
    return { kind: 'array', dtype, size, element: layoutOf(dtype.element), length: dtype.length };
  }
  const members = Object.entries(dtype.members).map(
    ([name, each]) => [name, layoutOf(each)] as const,
  );
  return { kind: 'struct', dtype, size, members: new Map(members) };
}

function isName(dtype: string): boolean {
  try {
    return Boolean(cppType(dtype as DType));
  } catch {
    return false;
  }
}

/** Undefined unless it is a number, a vector, a complex number or a struct. */
export function findLayout(dtype: unknown): Layout | undefined {
  const { kind, fields } = Object(dtype) as Record<string, unknown>;
  const isDType =
    typeof dtype === 'string' ? isName(dtype) : kind === 'struct' && Array.isArray(fields);
  const layout = isDType ? layoutOf(dtype as DType) : undefined;
  return layout?.kind === 'opaque' ? undefined : layout;
}

export function checkLayout(what: string, dtype: unknown): Layout {
  const layout = findLayout(dtype);
  if (layout) return layout;
  throw wrongValue(what, "a dtype such as 'float32' or struct({ … })", dtype);
}
