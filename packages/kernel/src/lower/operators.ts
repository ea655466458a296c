// JavaScript's operators on scalars, with their conversions spelt out. Constants are folded.
import { type Place, refuse } from '../errors.js';
import type { Constant, Expression } from '../ir.js';
import type { ScalarType } from '../layout.js';
import { constant } from './values.js';

/** Each works on two bigints as well. */
const arithmetic: Readonly<Record<string, (a: number, b: number) => Constant>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '**': (a, b) => a ** b,
  '&': (a, b) => a & b,
  '|': (a, b) => a | b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
  '>>>': (a, b) => a >>> b,
};

const comparisons: Readonly<Record<string, (a: number, b: number) => boolean>> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '===': (a, b) => a === b,
  '!==': (a, b) => a !== b,
};

/** Folded by `evaluate` if all its operands are constants. */
export function operator(
  name: string,
  type: ScalarType,
  operands: readonly Expression[],
  place: Place,
  evaluate?: (...values: never[]) => Constant,
): Expression {
  if (evaluate && operands.every(({ kind }) => kind === 'constant')) {
    const values = operands.map((each) => (each as { value: Constant }).value);
    return constant(evaluate(...(values as never[])), place);
  }
  return { kind: 'operator', name, type, operands, place };
}

export function refuseMixing(place: Place): never {
  const problem = 'JavaScript does not mix bigints and numbers, and 64-bit integers are bigints.';
  return refuse(place, `${problem} Convert one with Number() or BigInt().`);
}

/** As `Number(value)`. */
export function toNumber(value: Expression, place: Place): Expression {
  return value.type === 'number' ? value : operator('Number', 'number', [value], place, Number);
}

/** As `+value`, which throws for a bigint. */
export function numberOperand(value: Expression, place: Place): Expression {
  return value.type === 'bigint' ? refuseMixing(place) : toNumber(value, place);
}

export function toBigInt(value: Expression, place: Place): Expression {
  if (value.type === 'bigint') return value;
  const number = toNumber(value, place);
  const isWhole = number.kind === 'constant' && Number.isInteger(number.value);
  return operator('BigInt', 'bigint', [number], place, isWhole ? BigInt : undefined);
}

/** As `value | 0`. */
export function toInt32(value: Expression, place: Place): Expression {
  return operator('int32', 'number', [numberOperand(value, place)], place, (x: number) => x | 0);
}

export function toBoolean(value: Expression, place: Place): Expression {
  return value.type === 'boolean' ? value : operator('Boolean', 'boolean', [value], place, Boolean);
}

export function not(value: Expression, place: Place): Expression {
  return operator('!', 'boolean', [toBoolean(value, place)], place, (x: boolean) => !x);
}

export function unary(name: '-' | '~', value: Expression, place: Place): Expression {
  const convert = name === '-' ? toNumber : toInt32;
  const operand = value.type === 'bigint' ? value : convert(value, place);
  const evaluate = (x: number): number => (name === '-' ? -x : ~x);
  return operator(name === '-' ? 'negate' : name, operand.type, [operand], place, evaluate);
}

function compare(given: string, a: Expression, b: Expression, place: Place): Expression {
  const name = given === '==' || given === '!=' ? `${given}=` : given;
  if (given.length === 3 && a.type !== b.type) {
    const problem = `A ${a.type} is never ${given === '===' ? '' : 'anything but un'}equal to a ${b.type}.`;
    refuse(place, `${problem} Convert one with Number(), BigInt() or Boolean().`);
  }
  const convert = a.type === 'bigint' || b.type === 'bigint' ? toBigInt : toNumber;
  return operator(
    name,
    'boolean',
    [convert(a, place), convert(b, place)],
    place,
    comparisons[name],
  );
}

function bigintArithmetic(name: string, a: Expression, b: Expression, place: Place): Expression {
  if (a.type !== b.type) refuseMixing(place);
  if (name === '>>>') refuse(place, 'A bigint has no >>>. Write BigInt.asUintN(64, x) >> n.');
  const right = b.kind === 'constant' ? (b.value as bigint) : 0n;
  const isSmall = a.kind === 'constant' && (a.value as bigint) ** 2n < 1n << 512n;
  // Anything else would throw, or take long.
  const folds = /^[/%]$/.test(name)
    ? right !== 0n
    : isSmall && (!/^(\*\*|<<|>>)$/.test(name) || (right >= 0n && right <= 256n));
  return operator(name, 'bigint', [a, b], place, folds ? arithmetic[name] : undefined);
}

export function binary(name: string, a: Expression, b: Expression, place: Place): Expression {
  if (/^([<>]=?|[=!]==?)$/.test(name)) return compare(name, a, b, place);
  if (!Object.hasOwn(arithmetic, name)) {
    refuse(
      place,
      `A kernel has no ${name} operator. An object's fields are fixed, so use them directly.`,
    );
  }
  if (a.type === 'bigint' || b.type === 'bigint') return bigintArithmetic(name, a, b, place);
  const convert = /^[&|^<>]/.test(name) ? toInt32 : toNumber;
  const [left, right] = [convert(a, place), convert(b, place)];
  if (name === '|' && right.kind === 'constant' && right.value === 0) return left;
  return operator(name, 'number', [left, right], place, arithmetic[name]);
}
