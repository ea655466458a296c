import { cppType, type DType, struct } from '@cuda-ts/core';
import { wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { remembering } from './remember.js';

export type Kind = 'bool' | 'signed' | 'unsigned' | 'float' | 'complex' | 'other';

/** What a kernel needs to know of a dtype. Equal dtypes have the same one. */
export interface Element {
  readonly dtype: DType;
  /** The dtype as text. */
  readonly key: string;
  readonly kind: Kind;
  readonly size: number;
  readonly alignment: number;
  /** Its type in C++. All but numbers are plain bytes there. */
  readonly cpp: string;
}

const kinds: readonly (readonly [RegExp, Kind])[] = [
  [/^bool$/, 'bool'],
  [/^int\d+$/, 'signed'],
  [/^uint\d+$/, 'unsigned'],
  [/^b?float\d+$/, 'float'],
  [/^complex/, 'complex'],
];

export function bytesType(size: number, alignment: number): string {
  return `Bytes<${size}, ${Math.min(alignment, 16)}>`;
}

function describe(dtype: DType): Element {
  let measured: { itemSize: number; alignment: number };
  try {
    measured = struct({ dtype });
  } catch {
    throw wrongValue('dtype', "a dtype, such as 'float32'", dtype);
  }
  const { itemSize: size } = measured;
  const key = typeof dtype === 'string' ? dtype : JSON.stringify(dtype);
  const kind = kinds.find(([pattern]) => pattern.test(key))?.[1] ?? 'other';
  const alignment = kind === 'other' ? measured.alignment : size;
  const cpp = kind === 'other' ? bytesType(size, alignment) : cppType(dtype);
  return { dtype, key, kind, size, alignment, cpp };
}

const named = new Map<unknown, Element>();
const composite = new WeakMap<object, Element>();

/** A call asks for the same one several times. */
let last: Element | undefined;

export function elementOf(dtype: DType): Element {
  if (last && last.dtype === dtype) return last;
  let element = named.get(dtype) ?? composite.get(dtype as object);
  if (element) return (last = element);
  const described = describe(dtype);
  element = named.get(described.key) ?? described;
  named.set(element.key, element);
  if (typeof dtype !== 'string') composite.set(dtype, element);
  return element;
}

const inner = remembering<Element>();

/** A type that only the kernels have, such as a value together with a flag. */
export function innerElement(cpp: string, size: number): Element {
  return inner([cpp], () => ({
    dtype: `|V${size}`,
    key: cpp,
    kind: 'other',
    size,
    alignment: 1,
    cpp,
  }));
}

export function isInteger({ kind }: Element): boolean {
  return kind === 'signed' || kind === 'unsigned';
}

/** The type of a complex number's parts, and any other type itself. */
export function partOf(element: Element): Element {
  if (element.kind !== 'complex') return element;
  return elementOf(element.size === 8 ? 'float32' : 'float64');
}

/** The least and the greatest value of an integer type. */
export function limitsOf({ kind, size }: Element): [bigint, bigint] {
  const count = 1n << BigInt(8 * size);
  return kind === 'signed' ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

const families = {
  numeric: ['a numeric dtype', ['bool', 'signed', 'unsigned', 'float', 'complex']],
  real: ['a real dtype', ['bool', 'signed', 'unsigned', 'float']],
  whole: ['an integer dtype or bool', ['bool', 'signed', 'unsigned']],
  integer: ['an integer dtype', ['signed', 'unsigned']],
  float: ['a float dtype', ['float']],
} as const satisfies Record<string, readonly [string, readonly Kind[]]>;

/** `what` names the array or the option that has the dtype. */
export function checkKind(
  what: string,
  element: Element,
  family: keyof typeof families,
  advice?: string,
): Element {
  const [expected, allowed] = families[family];
  if ((allowed as readonly Kind[]).includes(element.kind)) return element;
  if (what === 'dtype') throw wrongValue(what, expected, element.dtype, advice);
  throw wrongType(what, `of ${expected}`, element.dtype, advice);
}

export function isInexact({ kind }: Element): boolean {
  return kind === 'float' || kind === 'complex';
}
