// Indices, and their checks.
import { withOffset } from '../analyze/offsets.js';
import { isWithin, longestAxis, whole } from '../facts.js';
import { type Expression, type ExpressionOf, rangeOf, type Storage } from '../ir.js';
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

export function indexCode(emitter: Emitter, { index, length }: Subscript): Code {
  const type = numberTypeOf(rangeOf(index));
  const isFixed = typeof length === 'number';
  if (isFloating(type)) return cast(emitter.code(index), isFixed ? 'int' : 'long long');
  if (type === 'long long') return wideIndex(emitter, index);
  const [base, offset] = withOffset(index);
  if (isFixed || offset === 0 || !isInteger(base)) return numberAs(emitter, index, type);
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
function comparable(emitter: Emitter, { index, length }: Subscript): [Code, Code] {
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

/** For an integer: the comparisons that find it in range, with no report. */
export function comparisonsOf(
  emitter: Emitter,
  subscript: Subscript,
): { lower?: Code; upper: Code } {
  const [index, length] = comparable(emitter, subscript);
  const upper = binary(index, '<', length, 'bool');
  return rangeOf(subscript.index).lo < 0
    ? { lower: binary(index, '>=', atom('0', 'int'), 'bool'), upper }
    : { upper };
}
