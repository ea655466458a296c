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

interface Axis {
  readonly index: Expression;
  /** A number, or the C++ that gives it. */
  readonly length: number | string;
  /** What a message calls the array. */
  readonly owner: string;
  /** Set if the array has several. */
  readonly axis?: number | undefined;
}

export interface Check {
  /** True if the index is in range, and otherwise it reports. */
  readonly reporting: Code;
  /** For an integer, the same with no report. The lower bound is left out if it is known to hold. */
  readonly lower: Code | undefined;
  readonly upper: Code;
}

export interface Subscript extends Pick<Axis, 'index' | 'length'> {
  readonly code: Code;
  readonly check: Check | undefined;
}

/** A guarded access is asked for three times. */
const known = new WeakMap<Accessing, readonly Subscript[]>();

export function extentText(emitter: Emitter, storage: Storage, axis: number): string {
  return `${emitter.names.of(storage)}.shape[${axis}]`;
}

export function subscriptsOf(emitter: Emitter, expression: Accessing): readonly Subscript[] {
  const subscripts =
    known.get(expression) ?? axesOf(emitter, expression).map((each) => subscriptOf(emitter, each));
  known.set(expression, subscripts);
  return subscripts;
}

function axesOf(emitter: Emitter, { access, operands }: Accessing): Axis[] {
  const { storage, steps } = access;
  const { shape } = storage;
  let owner = storage.name || `a ${storage.space} array`;
  const axes = shape.map((length, axis): Axis => ({
    index: operands[axis] as Expression,
    length: length ?? extentText(emitter, storage, axis),
    owner,
    axis: shape.length > 1 ? axis : undefined,
  }));
  owner += '[]'.repeat(shape.length);
  for (const { parent, member } of steps) {
    const index = operands[axes.length] as Expression;
    if (parent.kind === 'array') axes.push({ index, length: parent.length, owner });
    owner += member === undefined ? '[]' : `.${member}`;
  }
  return axes;
}

export function isInteger(index: Expression): boolean {
  return !isFloating(numberTypeOf(rangeOf(index)));
}

function indexCode(emitter: Emitter, { index, length }: Axis): Code {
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

function checkOf(emitter: Emitter, { index, length, owner, axis }: Axis): Check | undefined {
  const range = rangeOf(index);
  const isFixed = typeof length === 'number';
  if (isFixed && isInteger(index) && isWithin(range, 0, length - 1)) return undefined;
  const type = commonType([index], isFixed ? whole(length, length) : whole(0, longestAxis));
  const value = type === 'long long' ? wideIndex(emitter, index) : numberAs(emitter, index, type);
  const limit = isFixed ? numberLiteral(length, type) : cast(atom(length, 'long long'), type);
  const shown =
    (axis === undefined ? '' : `axis ${axis} of `) + owner.slice(0, 80).replaceAll('{}', '{ }');
  const text = `index {} is out of range for ${shown}, whose length is {}`;
  const message = emitter.message(`outside_${owner}`, 'ERR_OUT_OF_BOUNDS', text);
  const name = isInteger(index) && range.lo >= 0 ? 'js::below' : 'js::within';
  return {
    reporting: call(name, [value, limit, 'checks', message], 'bool'),
    lower: range.lo < 0 ? binary(value, '>=', atom('0', 'int'), 'bool') : undefined,
    upper: binary(value, '<', limit, 'bool'),
  };
}

export function subscriptOf(emitter: Emitter, axis: Axis): Subscript {
  const { index, length } = axis;
  const check = emitter.hasBoundsChecks ? checkOf(emitter, axis) : undefined;
  return { index, length, code: indexCode(emitter, axis), check };
}
