// The globals of JavaScript that a kernel has.
import { type Place, refuse } from '../errors.js';
import type { Constant, Expression } from '../ir.js';
import type { Builder } from './builder.js';
import { truthOf } from './context.js';
import {
  binary,
  numberOperand,
  operator,
  refuseMixing,
  toBigInt,
  toInt32,
  toNumber,
} from './operators.js';
import {
  constant,
  constantIn,
  expressionOf,
  fixedObject,
  scalar,
  undefinedValue,
  type Value,
} from './values.js';

/** Each has a function of the same name in C. */
const transcendentals =
  'acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh tan tanh'.split(
    ' ',
  );

type Builtin = Value & { readonly kind: 'builtin' };
type Fold = (...values: number[]) => Constant;

export function builtin(call: (args: Value[], place: Place) => Value): Builtin {
  return { kind: 'builtin', call };
}

/** A function of `count` scalars. As in JavaScript, further arguments are evaluated and ignored. */
export function scalarFunction(
  count: number,
  make: (operands: [Expression, Expression, Expression], place: Place) => Expression,
): Builtin {
  return builtin((args, place) => {
    const operands = Array.from({ length: count }, (_, i) =>
      expressionOf(args[i] ?? undefinedValue, place),
    );
    return scalar(make(operands as [Expression, Expression, Expression], place));
  });
}

export function numberFunction(
  name: string,
  count: number,
  fold?: Fold,
  convert = numberOperand,
): Value {
  return scalarFunction(count, (operands, place) =>
    operator(
      name,
      'number',
      operands.map((each) => convert(each, place)),
      place,
      fold,
    ),
  );
}

const foldOf = (name: string): Fold | undefined => Reflect.get(Math, name) as Fold | undefined;

/** `min`, `max` and `hypot`, which take any number of arguments. */
function reduction(name: string): Value {
  const fold = foldOf(name) as Fold;
  return builtin((args, place) => {
    const operands = args.map((each) => numberOperand(expressionOf(each, place), place));
    if (operands.every(({ kind }) => kind === 'constant'))
      return scalar(operator(name, 'number', operands, place, fold));
    if (name === 'hypot' && operands.length === 1)
      return scalar(operator('abs', 'number', operands, place));
    return scalar(operands.reduce((a, b) => operator(name, 'number', [a, b], place)));
  });
}

function constantsOf(holder: object, place: Place): [string, Value][] {
  return Object.getOwnPropertyNames(holder).flatMap((name): [string, Value][] => {
    const value: unknown = /^[A-Z]/.test(name) && Reflect.get(holder, name);
    return typeof value === 'number' ? [[name, scalar(constant(value, place))]] : [];
  });
}

function mathObject(builder: Builder, place: Place): Value {
  const unary = [
    ...transcendentals,
    ...'abs ceil floor fround f16round round sign sqrt trunc'.split(' '),
  ];
  const random = builtin((_, at) =>
    scalar(builder.hold({ kind: 'random', type: 'number', operands: [], place: at }, 'random')),
  );
  return fixedObject('Math', [
    ...constantsOf(Math, place),
    ...unary.map((name): [string, Value] => [name, numberFunction(name, 1, foldOf(name))]),
    ...['min', 'max', 'hypot'].map((name): [string, Value] => [name, reduction(name)]),
    ['atan2', numberFunction('atan2', 2, Math.atan2)],
    ['pow', numberFunction('**', 2, Math.pow)],
    ['imul', numberFunction('imul', 2, Math.imul, toInt32)],
    ['clz32', numberFunction('clz32', 1, Math.clz32, toInt32)],
    ['random', random],
  ]);
}

const tests = ['isNaN', 'isFinite', 'isInteger', 'isSafeInteger'] as const;

function numberTest(name: (typeof tests)[number], converts: boolean): Value {
  return scalarFunction(1, ([value], place) => {
    if (value.type !== 'number' && !converts) return constant(false, place);
    return operator(name, 'boolean', [numberOperand(value, place)], place, (x) => Number[name](x));
  });
}

function wrapping(name: 'asIntN' | 'asUintN'): Value {
  return builtin(([width, value = undefinedValue], place) => {
    const bits = constantIn(width);
    if (typeof bits !== 'number' || !Number.isInteger(bits) || bits < 1 || bits > 64) {
      refuse(place, `BigInt.${name} takes a constant width here. Give one from 1 to 64.`);
    }
    const operand = expressionOf(value, place);
    if (operand.type !== 'bigint') refuseMixing(place);
    if (name === 'asUintN')
      return scalar(binary('&', operand, constant(2n ** BigInt(bits) - 1n, place), place));
    return scalar(
      operator(name, 'bigint', [constant(bits, place), operand], place, (n, x) =>
        BigInt.asIntN(n, x),
      ),
    );
  });
}

/** `place` is for their constants. */
export function createGlobals(builder: Builder, place: Place): Map<string, Value> {
  const conversion = (convert: typeof toNumber): Value =>
    scalarFunction(1, ([value], at) => convert(value, at));
  const number = fixedObject('Number', [
    ...constantsOf(Number, place),
    ...tests.map((name): [string, Value] => [name, numberTest(name, false)]),
  ]);
  const bigint = fixedObject('BigInt', [
    ['asIntN', wrapping('asIntN')],
    ['asUintN', wrapping('asUintN')],
  ]);
  return new Map<string, Value>([
    ['undefined', undefinedValue],
    ['NaN', scalar(constant(Number.NaN, place))],
    ['Infinity', scalar(constant(Infinity, place))],
    ['Math', mathObject(builder, place)],
    ['Number', { ...number, callable: conversion(toNumber) }],
    ['BigInt', { ...bigint, callable: conversion(toBigInt) }],
    ['Boolean', builtin(([value = undefinedValue], at) => scalar(truthOf(value, at)))],
    ['isNaN', numberTest('isNaN', true)],
    ['isFinite', numberTest('isFinite', true)],
  ]);
}
