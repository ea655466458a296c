// Indices, and their checks.
import { isWithin, longestAxis, whole } from '../facts.js';
import { type Expression, type ExpressionOf, operandsOf, rangeOf, type Storage } from '../ir.js';
import {
  atom,
  binary,
  call,
  cast,
  type Code,
  isFloating,
  numberLiteral,
  numberTypeOf,
} from './code.js';
import type { Emitter } from './emitter.js';
import { commonType, numberAs, wideIndex } from './numbers.js';

export type Accessing = ExpressionOf<'load' | 'store' | 'atomic'>;

export interface Subscript {
  readonly index: Expression;
  /** A number, or the C++ that gives it. */
  readonly length: number | string;
  /** What a message calls the array. */
  readonly owner: string;
  /** Set if the array has several. */
  readonly axis?: number | undefined;
}

export function extentText(emitter: Emitter, storage: Storage, axis: number): string {
  return `${emitter.names.of(storage)}.shape[${axis}]`;
}

export function subscriptsOf(emitter: Emitter, { access, operands }: Accessing): Subscript[] {
  const { storage, steps } = access;
  const { shape } = storage;
  let owner = storage.name || `a ${storage.space} array`;
  const subscripts = shape.map((length, axis): Subscript => ({
    index: operands[axis] as Expression,
    length: length ?? extentText(emitter, storage, axis),
    owner,
    axis: shape.length > 1 ? axis : undefined,
  }));
  owner += '[]'.repeat(shape.length);
  for (const { parent, member } of steps) {
    const index = operands[subscripts.length] as Expression;
    if (parent.kind === 'array') subscripts.push({ index, length: parent.length, owner });
    owner += member === undefined ? '[]' : `.${member}`;
  }
  return subscripts;
}

export function isInteger(index: Expression): boolean {
  return !isFloating(numberTypeOf(rangeOf(index)));
}

/** An index as the sum of an integer and a small constant, which may be 0. */
export function withOffset(index: Expression): [base: Expression, offset: number] {
  if (index.kind !== 'operator' || (index.name !== '+' && index.name !== '-')) return [index, 0];
  const [a, b] = operandsOf(index);
  const isSmall = b.kind === 'constant' && rangeOf(b).isWhole && isWithin(rangeOf(b), 0, 2 ** 30);
  return isSmall && isInteger(a) && isInteger(index)
    ? [a, Number(index.name + String(b.value))]
    : [index, 0];
}

export function indexCode(emitter: Emitter, { index, length }: Subscript): Code {
  const type = numberTypeOf(rangeOf(index));
  const isFixed = typeof length === 'number';
  if (isFloating(type)) return cast(emitter.code(index), isFixed ? 'int' : 'long long');
  if (type === 'long long') return wideIndex(emitter, index);
  const [base, offset] = withOffset(index);
  if (isFixed || offset === 0) return numberAs(emitter, index, type);
  // Added in 64 bits, the compiler finds a neighbour's address from that of the element beside it.
  const distance = numberLiteral(Math.abs(offset), 'int');
  return binary(numberAs(emitter, base, 'long long'), offset < 0 ? '-' : '+', distance);
}

export function needsCheck(emitter: Emitter, { index, length }: Subscript): boolean {
  const isInside =
    typeof length === 'number' && isInteger(index) && isWithin(rangeOf(index), 0, length - 1);
  return emitter.hasBoundsChecks && !isInside;
}

/** The index and the length, in one type. */
export function comparable(emitter: Emitter, { index, length }: Subscript): [Code, Code] {
  const isFixed = typeof length === 'number';
  const type = commonType([index], isFixed ? whole(length, length) : whole(0, longestAxis));
  return [
    type === 'long long' ? wideIndex(emitter, index) : numberAs(emitter, index, type),
    isFixed ? numberLiteral(length, type) : cast(atom(length, 'long long'), type),
  ];
}

/** True if the index is in range, and otherwise it reports. Undefined if there is nothing to check. */
export function checkOf(emitter: Emitter, subscript: Subscript): Code | undefined {
  if (!needsCheck(emitter, subscript)) return undefined;
  const { index, owner, axis } = subscript;
  const shown =
    (axis === undefined ? '' : `axis ${axis} of `) + owner.slice(0, 80).replaceAll('{}', '{ }');
  const text = `index {} is out of range for ${shown}, whose length is {}`;
  const message = emitter.message(`outside_${owner}`, 'ERR_OUT_OF_BOUNDS', text);
  const name = isInteger(index) && rangeOf(index).lo >= 0 ? 'js::below' : 'js::within';
  return call(name, [...comparable(emitter, subscript), 'checks', message], 'bool');
}
