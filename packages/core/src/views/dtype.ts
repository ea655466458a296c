import { checkBoolean, checkInteger, checkOptions, isRecord } from '../common/checks.js';
import { outOfRange, wrongType, wrongValue } from '../common/errors.js';
import { addressScalar, type Scalar, type ScalarName, scalars, scalarSizes } from './scalar.js';

/** One of CUDA's vector types: `'float32x4'` is `float4`, with its alignment. */
export type VectorName =
  | `${Exclude<ScalarName, 'bool' | 'float16' | 'bfloat16'>}x${1 | 2 | 3 | 4}`
  | 'float16x2'
  | 'bfloat16x2';

/** What the dtypes that are not names have in common. */
export interface CompositeType {
  /** Its size in bytes, padding included. */
  readonly itemSize: number;
  /** Its alignment in bytes. */
  readonly alignment: number;
}

/** A member of a struct. */
export interface Field {
  /** Its name. */
  readonly name: string;
  /** Bytes from the start of the struct. */
  readonly offset: number;
  /** Its type, or that of one element if it is an array. */
  readonly dtype: DType;
  /** Its extents if it is an array, and otherwise empty. */
  readonly shape: readonly number[];
}

/** The members of a struct by name, in order. */
export interface Members {
  readonly [name: string]: DType;
}

/** A C struct, from {@link struct}. */
export interface StructType<M extends Members = Members> extends CompositeType {
  /** Tells the composite types apart. */
  readonly kind: 'struct';
  /** What it was made from. */
  readonly members: M;
  /** Where its members lie. */
  readonly fields: readonly Field[];
}

/** A C array of fixed length, from {@link array}. */
export interface ArrayType<Element extends DType = DType> extends CompositeType {
  /** Tells the composite types apart. */
  readonly kind: 'array';
  /** The type of its elements. */
  readonly element: Element;
  /** How many there are. */
  readonly length: number;
}

/** A device address, from {@link pointer}. */
export interface PointerType<Target extends DType = DType> extends CompositeType {
  /** Tells the composite types apart. */
  readonly kind: 'pointer';
  /** What it points to. */
  readonly target: Target;
  /** Whether that is only read. */
  readonly const: boolean;
}

/** The type of an array's elements, or of a value passed to a kernel. */
export type DType = ScalarName | VectorName | StructType | ArrayType | PointerType;

/** One element in JavaScript. `Wide` is what stands for a 64-bit integer. */
export type ValueOf<D extends DType, Wide = bigint> = DType extends D
  ? unknown
  : D extends 'bool'
    ? boolean
    : D extends 'int64' | 'uint64'
      ? Wide
      : D extends `${infer Component extends ScalarName}x${number}`
        ? readonly ValueOf<Component, Wide>[]
        : D extends StructType<infer M>
          ? { [Name in keyof M]: ValueOf<M[Name], Wide> }
          : D extends ArrayType<infer Element>
            ? readonly ValueOf<Element, Wide>[]
            : D extends PointerType
              ? bigint
              : number;

/** A dtype, resolved. Two are the same type exactly when their names are equal. */
export type ElementType = CompositeType & { readonly dtype: DType; readonly name: string } & (
    | { readonly form: 'scalar' | 'pointer'; readonly scalar: Scalar }
    | { readonly form: 'sequence'; readonly element: ElementType; readonly length: number }
    | { readonly form: 'struct'; readonly members: readonly Member[] }
  );

interface Member {
  readonly name: string;
  readonly offset: number;
  readonly type: ElementType;
}

const named = new Map<string, ElementType>();
const composites = new WeakMap<object, ElementType>();

for (const [name, size] of Object.entries(scalarSizes)) {
  const layout = { itemSize: size, alignment: size, scalar: scalars.get(name) as Scalar };
  const element: ElementType = { form: 'scalar', dtype: name as DType, name, ...layout };
  named.set(name, element);
  for (const length of name === 'bool' ? [] : name.endsWith('float16') ? [2] : [1, 2, 3, 4]) {
    const dtype = `${name}x${length}` as DType & string;
    const itemSize = size * length;
    const alignment = length === 3 ? size : Math.min(itemSize, 16);
    named.set(dtype, {
      form: 'sequence',
      dtype,
      name: dtype,
      itemSize,
      alignment,
      element,
      length,
    });
  }
}

export function findElementType(dtype: unknown): ElementType | undefined {
  return typeof dtype === 'string' ? named.get(dtype) : composites.get(dtype as object);
}

export function elementType(what: string, dtype: unknown): ElementType {
  const type = findElementType(dtype);
  if (type) return type;
  throw wrongValue(what, "a dtype such as 'float32', 'uint8x4' or struct({ … })", dtype);
}

function register(type: ElementType): void {
  checkInteger('The size of a dtype', type.itemSize, 1);
  composites.set(Object.freeze(type.dtype as object), type);
}

export function alignUp(offset: number, alignment: number): number {
  return Math.ceil(offset / alignment) * alignment;
}

/** The type of a C array, such as `float[3]`. */
export function array<const Element extends DType>(
  dtype: Element,
  length: number,
): ArrayType<Element> {
  const element = elementType('dtype', dtype);
  const itemSize = element.itemSize * checkInteger('length', length, 1);
  const layout = { itemSize, alignment: element.alignment, length };
  const result = { kind: 'array', element: dtype, ...layout } as const;
  const name = `${element.name}[${length}]`;
  register({ form: 'sequence', dtype: result, name, element, ...layout });
  return result;
}

/** The type of a pointer to device memory. */
export function pointer<const Target extends DType>(
  dtype: Target,
  options: { readonly const?: boolean } = {},
): PointerType<Target> {
  checkOptions('pointer', options, ['const']);
  const isConst = checkBoolean('const', options.const ?? false);
  const name = `${isConst ? 'const ' : ''}${elementType('dtype', dtype).name}*`;
  const layout = { itemSize: 8, alignment: 8 };
  const result = { kind: 'pointer', target: dtype, const: isConst, ...layout } as const;
  register({ form: 'pointer', dtype: result, name, scalar: addressScalar, ...layout });
  return result;
}

function toField({ name, offset, type }: Member): Field {
  const shape: number[] = [];
  let { dtype } = type;
  for (; typeof dtype === 'object' && dtype.kind === 'array'; dtype = dtype.element) {
    shape.push(dtype.length);
  }
  return Object.freeze({ name, offset, dtype, shape: Object.freeze(shape) });
}

/** How a struct departs from C's usual layout. */
export interface StructOptions {
  /** No padding between members, as with `__attribute__((packed))`. */
  readonly packed?: boolean;
  /** The least alignment of the whole, as with `alignas`. */
  readonly align?: number;
}

/** The type of a struct, laid out as C does. */
export function struct<const M extends Members>(
  members: M,
  options: StructOptions = {},
): StructType<M> {
  if (!isRecord(members)) throw wrongType('members', 'an object of dtypes', members);
  checkOptions('struct', options, ['packed', 'align']);
  const packed = checkBoolean('packed', options.packed ?? false);
  let alignment = checkInteger('align', options.align ?? 1, 1);
  if (!Number.isInteger(Math.log2(alignment))) throw outOfRange('align', 'a power of 2', alignment);

  const own = Object.freeze({ ...members });
  let end = 0;
  const placed = Object.entries(own).map(([name, dtype]): Member => {
    // JavaScript moves such keys to the front, which would change the layout.
    if (/^\d+$/.test(name)) throw wrongValue("A member's name", 'more than digits', name);
    const type = elementType(`The member ${name}`, dtype);
    const offset = packed ? end : alignUp(end, type.alignment);
    if (!packed) alignment = Math.max(alignment, type.alignment);
    end = offset + type.itemSize;
    return { name, offset, type };
  });

  const layout = { itemSize: alignUp(end, alignment), alignment };
  const fields = Object.freeze(placed.map(toField));
  const result = { kind: 'struct', members: own, fields, ...layout } as const;
  const parts = placed.map(({ name, type, offset }) => `${name}: ${type.name} at ${offset}`);
  const name = `struct(${layout.itemSize} bytes) { ${parts.join(', ')} }`;
  register({ form: 'struct', dtype: result, name, members: placed, ...layout });
  return result;
}
