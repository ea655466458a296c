// Loads, stores and atomic operations, each behind the checks of its indices.
import { cppType, type ScalarName } from '@cuda-ts/core';

import { contains, type Expression, type ExpressionOf, indexCount, rangeOf } from '../ir.js';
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
  unary,
} from './code.js';
import type { Emitter } from './emitter.js';
import { numberAs } from './numbers.js';
import { type Accessing, subscriptsOf } from './subscripts.js';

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

/** The element as C++ names it, and the check of its indices. */
function locate(
  emitter: Emitter,
  expression: Accessing,
): { element: string; check: Code | undefined } {
  const { storage, steps } = expression.access;
  const subscripts = subscriptsOf(emitter, expression);
  const indices = subscripts.map(({ code }) => code.text);
  const axes = indices.splice(0, storage.shape.length);
  let element =
    emitter.names.of(storage) +
    (storage.space === 'global'
      ? `(${axes.join(', ')})`
      : axes.map((each) => `[${each}]`).join(''));
  for (const step of steps)
    element = emitter.types.step(element, step, () => indices.shift() as string);
  const { tested } = emitter;
  const checks = subscripts.flatMap(({ check }) => {
    if (!check || !tested?.accesses.has(expression)) return check?.reporting ?? [];
    if (tested.areInRange) return [];
    return check.lower ? [check.lower, check.upper] : check.upper;
  });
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

export function emitLoad(emitter: Emitter, expression: ExpressionOf<'load'>): Code {
  const { storage, dtype } = expression.access;
  const { element, check } = locate(emitter, expression);
  const text = emitter.types.isPacked(storage.element)
    ? `js::loadBytes<${cppType(dtype)}>(&${element})`
    : element;
  return ifInRange(check, valueOf(text, dtype));
}

/** A whole statement. */
export function emitStore(emitter: Emitter, expression: ExpressionOf<'store'>): string {
  const { access, operands } = expression;
  const value = operands.at(-1) as Expression;
  const { element, check } = locate(emitter, expression);
  const store = (stored: string): string =>
    emitter.types.isPacked(access.storage.element)
      ? `js::storeBytes<${cppType(access.dtype)}>(&${element}, ${stored});`
      : `${element} = ${stored};`;
  const { text } = storable(emitter, value, access.dtype);
  if (!check) return store(text);
  if (!contains(value, (each) => each.kind === 'load' && !emitter.tested?.accesses.has(each)))
    return `if (${check.text}) ${store(text)}`;
  // JavaScript reads before it writes, which decides the access that is reported.
  const name = emitter.names.fresh('stored');
  return `if (const auto ${name} = ${text}; ${check.text}) ${store(name)}`;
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

export function emitAtomic(emitter: Emitter, expression: ExpressionOf<'atomic'>): Code {
  const { name, access, operands } = expression;
  const { element, check } = locate(emitter, expression);
  const args = operands
    .slice(indexCount(access))
    .map((each) => storable(emitter, each, access.dtype));
  return ifInRange(check, atomicCall(name, element, machineTypes[access.dtype] ?? 'int', args));
}
