// Operations on numbers, each in the narrowest type that gives JavaScript's result.
import { isWithin, joinRanges, leastInt32, mayBe, mostInt32, type Range, whole } from '../facts.js';
import { type Expression, type ExpressionOf, operandsOf, rangeOf } from '../ir.js';
import {
  binary,
  call,
  cast,
  type Code,
  conditional,
  isFloating,
  numberLiteral,
  type NumberType,
  numberTypeOf,
  unary,
} from './code.js';
import type { Emitter } from './emitter.js';

type Operator = ExpressionOf<'operator'>;

/** For a float it rounds as `Math.fround` does. Any other type must hold the value. */
export function numberAs(emitter: Emitter, expression: Expression, type: NumberType): Code {
  if (expression.kind === 'constant') {
    const value = Number(expression.value);
    return numberLiteral(type === 'float' ? Math.fround(value) : value, type);
  }
  // One operation on floats gives the same float whether or not it is rounded to a double first.
  const isOneStep =
    type === 'float' &&
    expression.kind === 'operator' &&
    /^([-+*/]|sqrt)$/.test(expression.name) &&
    !rangeOf(expression).isWhole &&
    expression.operands.every((each) => rangeOf(each).isFloat32);
  return isOneStep ? floating(emitter, expression, type) : cast(emitter.code(expression), type);
}

/** The type that holds all these values and ranges. */
export function commonType(values: readonly Expression[], ...ranges: Range[]): NumberType {
  return numberTypeOf([...values.map(rangeOf), ...ranges].reduce(joinRanges));
}

const isExact = (range: Range): boolean => isWithin(range, 1 - 2 ** 53, 2 ** 53 - 1);

function constantOf(expression: Expression | undefined): number | undefined {
  return expression?.kind === 'constant' ? Number(expression.value) : undefined;
}

/** Whether dividing by it is the same as multiplying by its reciprocal, in either type. */
function isPowerOfTwo(value: number | undefined): value is number {
  return (
    value !== undefined &&
    Math.abs(Math.log2(value)) < 100 &&
    2 ** Math.round(Math.log2(value)) === value
  );
}

const renamed: Readonly<Record<string, string>> = {
  '*': 'js::mul',
  '/': 'js::div',
  '%': '::fmod',
  '**': 'js::pow',
  abs: '::fabs',
  sqrt: 'js::sqrt',
  cbrt: 'js::cbrt',
  log2: 'js::log2',
  log10: 'js::log10',
  round: 'js::round',
  sign: 'js::sign',
  min: 'js::min',
  max: 'js::max',
};

function floating(emitter: Emitter, { name, operands }: Operator, type: NumberType): Code {
  const args = operands.map((each) => numberAs(emitter, each, type));
  const [a, b] = args as [Code, Code];
  const right = constantOf(operands[1]);
  if (name === '+' || name === '-') return binary(a, name, b);
  if (name === 'negate') return unary('-', a);
  if (name === '/' && isPowerOfTwo(right))
    return call('js::mul', [a, numberLiteral(1 / right, type)], type);
  if (name === '**' && right === 2) return call('js::square', [a], type);
  if (name === '**' && right === 3) return call('js::cube', [a], type);
  if (name === '%' && operands.every((each) => rangeOf(each).isWhole))
    return call('js::wholeRemainder', args, type);
  return call(renamed[name] ?? `::${name}`, args, type);
}

/** C++ leaves the least integer's quotient by -1 undefined, and its remainder too. */
function divisionType(a: Expression, b: Expression): NumberType {
  const { lo } = rangeOf(a);
  return commonType([a, b], whole(0, mayBe(rangeOf(b), -1) ? Math.max(0 - lo, 0) : 0));
}

function wholeRemainder(emitter: Emitter, expression: Operator): Code | undefined {
  const [a, b] = operandsOf(expression);
  const type = divisionType(a, b);
  if (isFloating(type)) return undefined;
  const args = [numberAs(emitter, a, type), numberAs(emitter, b, type)] as const;
  const isPlain = !isFloating(numberTypeOf(rangeOf(expression)));
  return isPlain ? binary(args[0], '%', args[1]) : call('js::remainder', args, 'double');
}

function quotient(emitter: Emitter, expression: Operator): Code {
  const { name } = expression;
  const [a, b] = operandsOf(expression);
  const type = divisionType(a, b);
  if (
    isFloating(type) ||
    isFloating(numberTypeOf(rangeOf(expression))) ||
    ![a, b].map(rangeOf).every(isExact)
  ) {
    return call(
      `::${name.replace('Divide', '')}`,
      [floating(emitter, { ...expression, name: '/' }, 'double')],
      'double',
    );
  }
  const args = [numberAs(emitter, a, type), numberAs(emitter, b, type)] as const;
  const truncates =
    name === 'truncDivide' || (name === 'floorDivide' && rangeOf(a).lo >= 0 && rangeOf(b).lo >= 0);
  return truncates ? binary(args[0], '/', args[1]) : call(`js::${name}`, args, type);
}

/** As `-x`, `0 - x` and `x * -1` are, for a number or a bigint. */
export function isNegation({ name, operands }: Operator): boolean {
  if (name === '*') return operands.some((each) => constantOf(each) === -1);
  return name === 'negate' || (name === '-' && constantOf(operands[0]) === 0);
}

function integer(emitter: Emitter, expression: Operator, type: NumberType): Code {
  const { name, operands } = expression;
  const negates = name === 'abs' || isNegation(expression);
  const [a, b] = operands.map((each) => {
    const code = numberAs(emitter, each, type);
    // The compilers narrow |x| to 32 bits, and then take it for positive even if x is -2^31.
    const hides =
      negates &&
      type === 'long long' &&
      each.kind !== 'constant' &&
      mayBe(rangeOf(each), leastInt32);
    return hides ? call('js::opaque', [code], type) : code;
  }) as [Code, Code];
  switch (name) {
    case 'negate':
      return unary('-', a);
    case 'abs':
      return type === 'unsigned' ? a : call(type === 'int' ? '::abs' : '::llabs', [a], type);
    case 'sign':
      return call('js::sign', [a], type);
    case 'min':
    case 'max':
      return call(name === 'min' ? 'js::lesser' : 'js::greater', [a, b], type);
    default:
      return roundedIfNeeded(binary(a, name, b), rangeOf(expression));
  }
}

/**
 * An index in a `long long`. Beyond 2^53 it is out of range however it rounds, so sums and products
 * go unrounded while all that is added to them stays within `slack`.
 */
export function wideIndex(emitter: Emitter, expression: Expression, slack = 2 ** 52): Code {
  const isOperation = expression.kind === 'operator' && /^[-+*]$/.test(expression.name);
  if (
    !isOperation ||
    isExact(rangeOf(expression)) ||
    commonType([expression, ...expression.operands]) !== 'long long'
  ) {
    return numberAs(emitter, expression, 'long long');
  }
  const [a, b] = operandsOf(expression);
  const side = (own: Expression, other: Expression): Code => {
    const left = slack - Math.max(-rangeOf(other).lo, rangeOf(other).hi);
    return expression.name !== '*' && left >= 0
      ? wideIndex(emitter, own, left)
      : numberAs(emitter, own, 'long long');
  };
  return binary(side(a, b), expression.name, side(b, a));
}

function bitwise(emitter: Emitter, expression: Operator): Code {
  const { name, operands } = expression;
  const [a, b] = operands.map((each) => numberAs(emitter, each, 'int')) as [Code, Code];
  if (name === '~') return unary(name, a);
  if (name === 'clz32') return call('__clz', [a], 'int');
  if (name === 'imul') return cast(binary(cast(a, 'unsigned'), '*', cast(b, 'unsigned')), 'int');
  if (!/^[<>]/.test(name)) return binary(a, name, b);
  const [value, by] = operandsOf(expression);
  const count = isWithin(rangeOf(by), 0, 31) ? b : binary(b, '&', numberLiteral(31, 'int'));
  if (name === '>>') return binary(a, name, count);
  if (name === '>>>') return binary(cast(a, 'unsigned'), '>>', count);
  const fits = rangeOf(value).lo >= 0 && isWithin(rangeOf(expression), 0, mostInt32);
  return fits ? binary(a, name, count) : cast(binary(cast(a, 'unsigned'), name, count), 'int');
}

function toInt32(emitter: Emitter, value: Expression): Code {
  const [code, type] = [emitter.code(value), numberTypeOf(rangeOf(value))];
  if (!isFloating(code.type)) return cast(code, 'int');
  return isFloating(type) ? call('js::int32', [code], 'int') : cast(cast(code, type), 'int');
}

/** For a result whose integer type has more digits than a number. */
function roundedIfNeeded(code: Code, range: Range): Code {
  return isFloating(code.type) || isExact(range) ? code : call('js::rounded', [code], code.type);
}

export function emitNumber(emitter: Emitter, expression: Operator): Code {
  const { name, operands } = expression;
  const [a, b, c] = operandsOf(expression);
  const range = rangeOf(expression);
  if (/^([~&|^]|<<|>>>?|imul|clz32)$/.test(name)) return bitwise(emitter, expression);
  if (name.endsWith('Divide')) return quotient(emitter, expression);
  switch (name) {
    case 'int32':
      return toInt32(emitter, a);
    case 'Number':
      return roundedIfNeeded(cast(emitter.code(a), numberTypeOf(range)), range);
    case 'fround':
      return numberAs(emitter, a, 'float');
    case 'f16round':
      return call(
        '__half2float',
        [call('__double2half', [numberAs(emitter, a, 'double')], 'float')],
        'float',
      );
    case '?:': {
      const type = commonType([b, c]);
      return conditional(emitter.code(a), numberAs(emitter, b, type), numberAs(emitter, c, type));
    }
  }
  if (!range.isWhole) return floating(emitter, expression, range.isFloat32 ? 'float' : 'double');
  if (/^(floor|ceil|trunc|round)$/.test(name) && rangeOf(a).isWhole) return emitter.code(a);
  const remainder = name === '%' && wholeRemainder(emitter, expression);
  if (remainder) return remainder;
  const type = commonType([expression, ...operands]);
  return isFloating(type)
    ? floating(emitter, expression, type)
    : integer(emitter, expression, type);
}
