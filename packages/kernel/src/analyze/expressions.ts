// Gives each part of an expression its facts.
import type { ScalarName } from '@cuda-ts/core';
import { refuse, refuseUnassigned } from '../errors.js';
import {
  type BigRange,
  booleanRange,
  type Facts,
  join,
  longestAxis,
  mostUint32,
  real,
  whole,
} from '../facts.js';
import { bigRangeOf, type Expression, type ExpressionOf, operandsOf, rangeOf } from '../ir.js';
import { scalarTypeOf } from '../layout.js';
import {
  bigDTypeRange,
  bigintRange,
  bigRange,
  bigRangeOfNumber,
  numberRangeOfBig,
} from './bigints.js';
import {
  constantRange,
  dtypeRange,
  numberRange,
  type Precision,
  quotientRange,
} from './numbers.js';
import { given, type State } from './state.js';

export function dtypeFacts(dtype: ScalarName): Facts {
  return scalarTypeOf(dtype) === 'bigint' ? bigDTypeRange(dtype) : dtypeRange(dtype);
}

const factsOf = ({ facts }: Expression): Facts => facts as Facts;

function operatorFacts(expression: ExpressionOf<'operator'>, precision: Precision): Facts {
  const { name, type, operands } = expression;
  const [a, b, c] = operandsOf(expression);
  if (type === 'boolean') return booleanRange;
  if (name === '?:') return join(factsOf(b), factsOf(c));
  if (name === 'Number')
    return a.type === 'bigint' ? numberRangeOfBig(bigRangeOf(a)) : booleanRange;
  if (name === 'BigInt') return bigRangeOfNumber(rangeOf(a));
  if (name === 'asIntN') {
    const [half, { lo, hi }] = [2n ** BigInt(rangeOf(a).lo - 1), bigRangeOf(b)];
    return lo >= -half && hi < half ? ({ lo, hi } satisfies BigRange) : bigRange(-half, half - 1n);
  }
  if (type === 'bigint') return bigintRange(name, operands.map(bigRangeOf));
  return numberRange(name, operands.map(rangeOf), precision);
}

function factsFor(expression: Expression, state: State, precision: Precision): Facts {
  switch (expression.kind) {
    case 'constant': {
      const { value } = expression;
      return typeof value === 'bigint' ? bigRange(value) : constantRange(Number(value));
    }
    case 'read':
      return (
        state.get(expression.variable) ??
        refuseUnassigned(expression.variable.name, expression.place)
      );
    case 'input':
      return expression.input.range;
    case 'extent':
      return whole(0, longestAxis);
    case 'operator':
      return operatorFacts(expression, precision);
    case 'random':
      return real(precision === 'float32', false);
    case 'position':
      return whole(0, expression.length - 1);
    case 'pick':
      return expression.operands.slice(1).map(factsOf).reduce(join);
    case 'load':
    case 'atomic':
      return dtypeFacts(expression.access.dtype);
    case 'warp':
      if (expression.name === 'ballot') return whole(0, mostUint32);
      // All lanes are at this point, so the facts hold for each one's value.
      return expression.name.startsWith('shuffle')
        ? factsOf(operandsOf(expression)[0])
        : booleanRange;
    default:
      return booleanRange;
  }
}

const roundings: Readonly<Record<string, 'floor' | 'ceil' | 'trunc'>> = {
  floor: 'floor',
  ceil: 'ceil',
  trunc: 'trunc',
  int32: 'trunc',
};

/** `Math.floor(a / b)` and its like, of whole numbers, are one operation and are never a float's. */
function asQuotient(name: string, division: Expression | undefined): Expression | undefined {
  const rounding = roundings[name];
  if (!rounding || division?.kind !== 'operator' || division.name !== '/') return undefined;
  const [a, b] = operandsOf(division);
  if (!rangeOf(a).isWhole || !rangeOf(b).isWhole) return undefined;
  const facts = quotientRange(Math[rounding], rangeOf(a), rangeOf(b));
  return { ...division, name: `${rounding}Divide`, facts };
}

/** Past 2^24 it would round to another index, which is in range and so goes unnoticed. */
function refuseFloatIndex(expression: Expression, operands: readonly Expression[]): void {
  if (!('access' in expression) || expression.access.storage.space !== 'global') return;
  if (
    operands.slice(0, expression.access.storage.shape.length).every((each) => rangeOf(each).isWhole)
  )
    return;
  const problem =
    "With precision: 'float32', an index that is not a whole number may be rounded to another.";
  refuse(expression.place, `${problem} Round where you divide, as in Math.floor(n / 2).`);
}

/** A copy of `expression`, with facts. */
export function analyzeExpression(
  expression: Expression,
  state: State,
  precision: Precision,
): Expression {
  const name = expression.kind === 'operator' ? expression.name : '';
  const operands: Expression[] = [];
  expression.operands.forEach((operand, i) => {
    const isGuarded =
      i > 0 && (name === '&&' || name === '||' || name === '?:') && operand.kind !== 'constant';
    const known = isGuarded
      ? given(state, operands[0] as Expression, i === 1 && name !== '||')
      : state;
    operands.push(analyzeExpression(operand, known, precision));
  });
  if (precision === 'float32') refuseFloatIndex(expression, operands);
  const quotient = asQuotient(name, operands[0]);
  if (quotient && name !== 'int32') return quotient;
  const copy: Expression = Object.assign({ facts: undefined }, expression, {
    operands: quotient ? [quotient] : operands,
  });
  if (
    precision === 'float32' &&
    copy.kind === 'constant' &&
    typeof copy.value === 'number' &&
    !Number.isSafeInteger(copy.value)
  ) {
    const value = Math.fround(copy.value);
    return { ...copy, value, facts: real(true, Object.is(value, -0)) };
  }
  copy.facts = factsFor(copy, state, precision);
  return copy;
}
