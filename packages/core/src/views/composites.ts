import {
  checkBoolean,
  checkInteger,
  checkOptions,
  checkPowerOf2,
  isRecord,
} from '../common/checks.js';
import { wrongType, wrongValue } from '../common/errors.js';
import {
  alignUp,
  type ArrayType,
  type CompositeType,
  type DType,
  elementType,
  type ElementType,
  type Field,
  type Member,
  type Members,
  type PointerType,
  register,
  type StructType,
} from './dtype.js';
import { addressScalar } from './scalar.js';

export function arrayOf(element: ElementType, length: number): ElementType {
  const itemSize = checkInteger('The size of a dtype', element.itemSize * length);
  const layout = { itemSize, alignment: element.alignment, length };
  const dtype = { kind: 'array', element: element.dtype, ...layout } as const;
  const names = { name: `${element.name}[${length}]`, key: `${element.key}[${length}]` };
  return register({ form: 'sequence', dtype, ...names, element, ...layout });
}

/** The type of a C array, such as `float[3]`. */
export function array<const Element extends DType>(
  dtype: Element,
  length: number,
): ArrayType<Element> {
  const type = arrayOf(elementType('dtype', dtype), checkInteger('length', length, 1));
  return type.dtype as ArrayType<Element>;
}

export function pointerTo(target: ElementType, isConst: boolean): ElementType {
  const name = `${isConst ? 'const ' : ''}${target.label ?? target.name}*`;
  const layout = { itemSize: 8, alignment: 8 };
  const dtype = { kind: 'pointer', target: target.dtype, const: isConst, ...layout } as const;
  const address = { key: 'uint64', scalar: addressScalar, ...layout };
  return register({ form: 'pointer', dtype, name, target, isConst, ...address });
}

/** The type of a pointer to device memory. */
export function pointer<const Target extends DType>(
  dtype: Target,
  options: { readonly const?: boolean } = {},
): PointerType<Target> {
  checkOptions('pointer', options, ['const']);
  const isConst = checkBoolean('const', options.const ?? false);
  return pointerTo(elementType('dtype', dtype), isConst).dtype as PointerType<Target>;
}

/** Splits nested arrays, and CUDA's vectors too if asked, into their extents and their element type. */
export function unnest(
  type: ElementType,
  vectors: 'and vectors' | 'but not vectors',
): { element: ElementType; shape: number[] } {
  const shape: number[] = [];
  let element = type;
  while (element.form === 'sequence') {
    if (typeof element.dtype === 'string' && vectors === 'but not vectors') break;
    shape.push(element.length);
    element = element.element;
  }
  return { element, shape };
}

function toField({ name, title, offset, type }: Member): Field {
  const { element, shape } = unnest(type, 'but not vectors');
  const titled = title === undefined ? {} : { title };
  const { dtype } = element;
  return Object.freeze({ name, ...titled, offset, dtype, shape: Object.freeze(shape) });
}

export function structOf(
  members: readonly Member[],
  layout: CompositeType,
  label?: string,
): ElementType {
  checkInteger('The size of a dtype', layout.itemSize, 1);
  const spell = (part: 'name' | 'key'): string => {
    const parts = members.map(({ name, type, offset }) => {
      const shown = /^\w+$/.test(name) ? name : JSON.stringify(name);
      return `${shown}: ${type[part]} at ${offset}`;
    });
    return `struct(${layout.itemSize} bytes) { ${parts.join(', ')} }`;
  };
  const dtype = {
    kind: 'struct',
    members: Object.freeze(Object.fromEntries(members.map(({ name, type }) => [name, type.dtype]))),
    fields: Object.freeze(members.map(toField)),
    ...layout,
  } as const;
  const names = { name: spell('name'), key: spell('key'), label };
  return register({ form: 'struct', dtype, ...names, members, ...layout });
}

/** How a struct departs from C's usual layout. */
export interface StructOptions {
  /** No padding between members, as with `__attribute__((packed))`. */
  readonly packed?: boolean;
  /** The least alignment of the whole, as with `alignas`. */
  readonly align?: number;
}

/**
 * The type of a struct, laid out as C does.
 * @example
 * ```ts
 * const Body = struct({ id: 'int32', position: 'float32x4' });
 * console.log(Body.itemSize); // 32, since a float4 is aligned to 16 bytes
 * ```
 * @see docs/views.md#dtypes
 */
export function struct<const M extends Members>(
  members: M,
  options: StructOptions = {},
): StructType<M> {
  if (!isRecord(members)) throw wrongType('members', 'an object of dtypes', members);
  checkOptions('struct', options, ['packed', 'align']);
  const packed = checkBoolean('packed', options.packed ?? false);
  let alignment = checkPowerOf2('align', options.align ?? 1);

  let end = 0;
  const placed = Object.entries(members).map(([name, dtype]): Member => {
    // JavaScript moves such keys to the front, which would change the layout.
    if (/^\d*$/.test(name)) throw wrongValue("A member's name", 'more than digits', name);
    const type = elementType(`The member ${name}`, dtype);
    const offset = packed ? end : alignUp(end, type.alignment);
    if (!packed) alignment = Math.max(alignment, type.alignment);
    end = offset + type.itemSize;
    return { name, offset, type };
  });
  return structOf(placed, { itemSize: alignUp(end, alignment), alignment }).dtype as StructType<M>;
}

/** Whether some number in it has its bytes in the order that a GPU does not use. */
export function isBigEndian(type: ElementType): boolean {
  if (type.form === 'struct') return type.members.some((member) => isBigEndian(member.type));
  return type.form === 'sequence' ? isBigEndian(type.element) : type.form === 'swapped';
}
