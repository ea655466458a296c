// Chooses one of reducers.cuh, with the types that it works in.
import { checkOneOf, outOfRange, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { checkKind, type Element, elementOf, isInexact, partOf } from '../engine/element.js';
import { converted, type Expression, type View } from '../engine/expression.js';
import type { Job } from '../engine/job.js';
import { callableOf, isOperator, refuseOperatorOptions } from '../engine/operator.js';
import { remembering } from '../engine/remember.js';
import { checkValue, onDevice } from '../engine/values.js';
import type { OperatorOptions } from '../types.js';

/** Those with the same code are one object. */
export interface Reducer {
  /** C++ that defines `Reducer`. */
  readonly definition: string;
  readonly result: Element;
  /** At least the size of its state. */
  readonly stateBytes: number;
  /** Whether no elements give no result, unless there is an initial value. */
  readonly needsElement: boolean;
}

/** A reducer with its input, and with what it is told at run time. */
export interface Reduction {
  readonly input: Expression;
  readonly reducer: Reducer;
  readonly initial?: unknown;
  readonly correction?: number;
}

const remembered = remembering<Reducer>();

function builtin(
  name: string,
  parameters: readonly (Element | boolean)[],
  result: Element,
  stateBytes: number,
  needsElement = false,
): Reducer {
  return remembered([name, ...parameters], () => {
    const spelt = parameters.map((each) => (typeof each === 'boolean' ? each : each.cpp));
    return {
      definition: `using Reducer = ${name}<${spelt.join(', ')}>;\n`,
      result,
      stateBytes,
      needsElement,
    };
  });
}

/** Halves have too little range and precision for a total. */
function atLeastSingle(element: Element): Element {
  return element.size === 2 ? elementOf('float32') : element;
}

/** The asked type must keep what the elements have: their fractions, and their imaginary parts. */
function checkResult(from: Element, asked: Element | undefined, natural: Element): Element {
  if (!asked) return natural;
  checkKind('dtype', asked, 'numeric');
  const losesPart = natural.kind === 'complex' && asked.kind !== 'complex';
  if (asked.kind === 'bool' || losesPart || (!isInexact(asked) && isInexact(natural))) {
    const expected = !isInexact(natural)
      ? 'numeric'
      : natural.kind === 'float'
        ? 'a float dtype'
        : 'complex';
    throw wrongValue('dtype', `${expected}, for elements of ${from.key}`, asked.dtype);
  }
  return asked;
}

/** As wide as the widest of the elements and the result. Integers are exact in a double for longer. */
function accumulatorOf(from: Element, result: Element): Element {
  if (!isInexact(result)) return elementOf('uint64');
  const isDouble = !isInexact(from) || partOf(from).size === 8 || partOf(result).size === 8;
  if (result.kind === 'complex') return elementOf(isDouble ? 'complex128' : 'complex64');
  return elementOf(isDouble ? 'float64' : 'float32');
}

const structAdvice = 'For a struct, take a field(), or give an operator';

export function arithmetic(
  name: 'Sum' | 'Product' | 'Mean',
  from: Element,
  asked: Element | undefined,
): Reducer {
  checkKind('x', from, 'numeric', structAdvice);
  const ofIntegers = name === 'Mean' ? 'float64' : from.kind === 'unsigned' ? 'uint64' : 'int64';
  const result = checkResult(
    from,
    asked,
    isInexact(from) ? atLeastSingle(from) : elementOf(ofIntegers),
  );
  const accumulator = accumulatorOf(from, result);
  return builtin(name, [accumulator, result], result, accumulator.size);
}

export function varianceOf(from: Element, asked: Element | undefined): Reducer {
  checkKind('x', from, 'numeric', structAdvice);
  const result = asked
    ? checkKind('dtype', asked, 'float')
    : isInexact(from)
      ? atLeastSingle(partOf(from))
      : elementOf('float64');
  const isComplex = from.kind === 'complex';
  return builtin(
    'Variance',
    [elementOf(isComplex ? 'complex128' : 'float64'), result],
    result,
    isComplex ? 48 : 32,
  );
}

const orderAdvice = 'Complex numbers and structs have no order, so compare a field() or a lazy()';

export function indexOfExtreme(isMax: boolean, from: Element, index: Element): Reducer {
  checkKind('x', from, 'real', orderAdvice);
  return builtin('IndexOfExtreme', [from, isMax, index], index, 16, true);
}

export function truth(isAll: boolean, from: Element): Reducer {
  checkKind('x', from, 'numeric', structAdvice);
  return builtin('Truth', [isAll], elementOf('bool'), 4);
}

/** A state for each thread must fit a block's shared memory. */
const mostItemBytes = 128;

/** For what `reduce`, `scan` and `reduceByKey` take as their operator. */
export function reductionBy(
  op: unknown,
  x: Expression,
  asked: Element | undefined,
  options: OperatorOptions,
): Reduction {
  const from = x.form.element;
  if (typeof op === 'string') {
    checkOneOf('op', op, ['sum', 'product', 'min', 'max']);
    refuseOperatorOptions(options, 'for an operator that has a name');
  } else if (!isOperator(op)) {
    throw wrongType('op', "'sum', 'product', 'min', 'max', a function, or C++ in cpp`…`", op);
  }
  if (op === 'sum' || op === 'product') {
    return { input: x, reducer: arithmetic(op === 'sum' ? 'Sum' : 'Product', from, asked) };
  }
  const result = asked ?? from;
  const input = converted('x', x, result);
  const { cpp, size, alignment } = result;
  if (typeof op === 'string') {
    checkKind('x', result, 'real', orderAdvice);
    return { input, reducer: builtin('Extreme', [result, op === 'max'], result, size, true) };
  }
  if (size > mostItemBytes)
    throw outOfRange("The size of x's elements", `at most ${mostItemBytes} bytes`, size);
  const callable = callableOf('op', op, [result, result], result, options);
  const reducer = remembered([callable], () => ({
    definition: `${callable.define('combine_items')}using Reducer = Custom<${cpp}, combine_items>;\n`,
    result,
    stateBytes: Math.ceil(size / 4) * 4 + Math.max(alignment, 4),
    needsElement: true,
  }));
  return { input, reducer };
}

/** The blocks that a multiprocessor should have registers for. A large state would spill with as `many`. */
export function leastBlocks({ stateBytes }: Reducer, many: number): number {
  return stateBytes <= 16 ? many : 2;
}

export function startingFrom(initial: unknown, reduction: Reduction): Reduction {
  if (initial === undefined) return reduction;
  checkValue('initial', initial, reduction.reducer.result);
  return { ...reduction, initial };
}

export function initialOf(job: Job, { reducer, initial }: Reduction): View | null {
  return initial === undefined ? null : onDevice(job, initial, reducer.result);
}
