// Loads, stores and atomic operations, each behind the checks of its indices.
import type { ScalarName } from '@cuda-ts/core';
import { isWithin, longestAxis, whole } from '../facts.js';
import {
  type Access,
  contains,
  type Expression,
  type ExpressionOf,
  indexCount,
  rangeOf,
  type Storage,
} from '../ir.js';
import { bigintAs } from './bigints.js';
import {
  atom,
  binary,
  call,
  cast,
  type Code,
  conditional,
  isFloating,
  type MachineType,
  numberLiteral,
  numberTypeOf,
  unary,
} from './code.js';
import type { Emitter } from './emitter.js';
import { commonType, numberAs, wideIndex } from './numbers.js';

const machineTypes: Readonly<Partial<Record<ScalarName, MachineType>>> = {
  bool: 'bool',
  uint32: 'unsigned',
  int64: 'long long',
  uint64: 'unsigned long long',
  float32: 'float',
  float64: 'double',
};

/** The value of something that has this dtype in C++. */
export function valueOf(text: string, dtype: ScalarName): Code {
  if (dtype.endsWith('float16'))
    return call(dtype === 'float16' ? '__half2float' : '__bfloat162float', [text], 'float');
  const type = machineTypes[dtype] ?? 'int';
  return /int(8|16)/.test(dtype) ? unary('(int)', atom(text, type)) : atom(text, type);
}

/** The lowering has already wrapped a number for an integer dtype. */
function storable(emitter: Emitter, value: Expression, dtype: ScalarName): Code {
  if (dtype.endsWith('float16')) {
    const from = rangeOf(value).isFloat32 ? 'float' : 'double';
    return call(
      `__${from}2${dtype === 'float16' ? 'half' : dtype}`,
      [numberAs(emitter, value, from)],
      'float',
    );
  }
  const type = machineTypes[dtype] ?? 'int';
  if (value.type === 'bigint') return bigintAs(emitter, value, type as 'long long');
  if (type === 'float' || type === 'double') return numberAs(emitter, value, type);
  return cast(emitter.code(value), type);
}

/** One index. `length` is a number, or the C++ that gives it. */
export interface Subscript {
  readonly index: Expression;
  readonly length: number | string;
  /** What a message calls the array. */
  readonly owner: string;
  readonly suffix?: string;
}

export function indexCode(emitter: Emitter, { index, length }: Subscript): Code {
  const type = numberTypeOf(rangeOf(index));
  if (type === 'long long') return wideIndex(emitter, index);
  return isFloating(type)
    ? cast(emitter.code(index), typeof length === 'number' ? 'int' : 'long long')
    : numberAs(emitter, index, type);
}

/** Undefined if there is nothing to check. */
export function checkOf(
  emitter: Emitter,
  { index, length, owner, suffix = '' }: Subscript,
): Code | undefined {
  const range = rangeOf(index);
  const isInteger = !isFloating(numberTypeOf(range));
  const isFixed = typeof length === 'number';
  if (!emitter.hasBoundsChecks || (isInteger && isFixed && isWithin(range, 0, length - 1)))
    return undefined;
  const type = commonType([index], isFixed ? whole(length, length) : whole(0, longestAxis));
  const shown = owner.slice(0, 80).replaceAll('{}', '{ }');
  const text = `index {} is out of range for ${suffix && `${suffix} of `}${shown}, whose length is {}`;
  return call(
    isInteger && range.lo >= 0 ? 'js::below' : 'js::within',
    [
      type === 'long long' ? wideIndex(emitter, index) : numberAs(emitter, index, type),
      isFixed ? numberLiteral(length, type) : cast(atom(length, 'long long'), type),
      'checks',
      emitter.message(`outside_${owner}`, 'ERR_OUT_OF_BOUNDS', text),
    ],
    'bool',
  );
}

export function extentText(emitter: Emitter, storage: Storage, axis: number): string {
  return `${emitter.names.of(storage)}.shape[${axis}]`;
}

/** The element as C++ names it, and the check of its indices. */
function locate(
  emitter: Emitter,
  { storage, steps }: Access,
  indices: readonly Expression[],
): { element: string; check: Code | undefined } {
  const { shape, space } = storage;
  const subscripts: Subscript[] = [];
  let owner = storage.name || `a ${space} array`;
  const take = (length: number | string, suffix?: string): string => {
    const subscript = { index: indices[subscripts.length] as Expression, length, owner, suffix };
    subscripts.push(subscript);
    return indexCode(emitter, subscript).text;
  };
  const axes = shape.map((length, axis) =>
    take(
      length ?? extentText(emitter, storage, axis),
      shape.length > 1 ? `axis ${axis}` : undefined,
    ),
  );
  let element =
    emitter.names.of(storage) +
    (space === 'global' ? `(${axes.join(', ')})` : axes.map((each) => `[${each}]`).join(''));
  owner += '[…]'.repeat(steps.length > 0 ? shape.length : 0);
  for (const step of steps) {
    element = emitter.types.step(element, step, () =>
      take((step.parent as { length: number }).length),
    );
    owner += step.member === undefined ? '[…]' : `.${step.member}`;
  }
  const checks = subscripts.flatMap((each) => checkOf(emitter, each) ?? []);
  return {
    element,
    check: checks.length > 0 ? checks.reduce((a, b) => binary(a, '&&', b)) : undefined,
  };
}

/** Out of range it is what JavaScript's `undefined` would become in such an array. */
function ifInRange(check: Code | undefined, value: Code): Code {
  if (!check) return value;
  const missing = isFloating(value.type) ? atom('js::nan()', 'float') : atom('0', 'int');
  return conditional(check, value, cast(missing, value.type));
}

export function emitLoad(emitter: Emitter, { access, operands }: ExpressionOf<'load'>): Code {
  const { element, check } = locate(emitter, access, operands);
  return ifInRange(check, valueOf(element, access.dtype));
}

/** A whole statement. */
export function emitStore(emitter: Emitter, { access, operands }: ExpressionOf<'store'>): string {
  const value = operands.at(-1) as Expression;
  const { element, check } = locate(emitter, access, operands);
  const { text } = storable(emitter, value, access.dtype);
  if (!check) return `${element} = ${text};`;
  if (!contains(value, ({ kind }) => kind === 'load'))
    return `if (${check.text}) ${element} = ${text};`;
  // JavaScript reads before it writes, which decides the access that is reported.
  const name = emitter.names.fresh('stored');
  return `if (const auto ${name} = ${text}; ${check.text}) ${element} = ${name};`;
}

const atomicNames: Readonly<Record<string, string>> = {
  add: 'Add',
  sub: 'Add',
  min: 'Min',
  max: 'Max',
  and: 'And',
  or: 'Or',
  xor: 'Xor',
  exchange: 'Exch',
  store: 'Exch',
  compareExchange: 'CAS',
};

function atomicCall(name: string, element: string, type: MachineType, args: readonly Code[]): Code {
  if (name === 'load') return atom(`(*(const volatile ${type}*)&${element})`, type);
  const compares = name === 'min' || name === 'max';
  const intrinsic = `atomic${atomicNames[name]}`;
  if (isFloating(type) && compares)
    return call('js::atomicUpdate', [`&${element}`, ...args, `js::${name}<${type}>`], type);
  const bits =
    type === 'float' || type === 'int' || type === 'unsigned' ? 'unsigned' : 'unsigned long long';
  if (isFloating(type) && intrinsic !== 'atomicAdd') {
    const words = args.map((each) => call('js::bitsOf', [each], bits));
    return call('js::fromBits', [call(intrinsic, [`(${bits}*)&${element}`, ...words], bits)], type);
  }
  // CUDA has these for a long long only where the sign matters.
  const as = isFloating(type) || compares ? type : bits;
  const values = args.map((each) => (name === 'sub' ? unary('-', cast(each, as)) : cast(each, as)));
  return cast(
    call(intrinsic, [`${as === type ? '' : `(${as}*)`}&${element}`, ...values], as),
    type,
  );
}

export function emitAtomic(
  emitter: Emitter,
  { name, access, operands }: ExpressionOf<'atomic'>,
): Code {
  const { element, check } = locate(emitter, access, operands);
  const args = operands
    .slice(indexCount(access))
    .map((each) => storable(emitter, each, access.dtype));
  return ifInRange(check, atomicCall(name, element, machineTypes[access.dtype] ?? 'int', args));
}
