// Turns a user's operator into a device function, and decides the dtype of its result.
import { cppType } from '@cuda-ts/core';
import { checkOneOf, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { type DeviceFunction, type ElementType, translate } from '@cuda-ts/kernel';
import { CppOperator } from '../cpp.js';
import type { OperatorOptions } from '../types.js';
import { type Element, elementOf, partOf } from './element.js';
import { remembering } from './remember.js';

/** An operator for certain types. */
export interface Callable {
  readonly id: number;
  readonly returns: Element;
  /** C++ that defines `name(…arguments, checks)`. */
  define(name: string): string;
}

/** With no dtype given, a result that may not fit the first array's is refused, or gets a wider one. */
export interface Inferred {
  readonly first: Element;
  readonly otherwise: 'refuse' | 'widen';
}

/** `'exact'` is the narrowest number that holds every result. */
export type Returns = Element | Inferred | 'exact';

export const operatorOptions = ['imports', 'precision'];

let lastId = 0;

/** Casts between the kernels' plain bytes and the operator's own types. */
function wrapped(
  parameters: readonly Element[],
  returns: Element,
  { source, name: inner, parameterTypes }: Omit<DeviceFunction, 'returns' | 'returnType'>,
): Callable {
  const declared = parameters.map(({ cpp }, i) => `${cpp} a${i}, `).join('');
  const passed = parameterTypes.map((type, i) => `bit_cast<${type}>(a${i}), `).join('');
  // common.cuh has all the includes, which could not stand in a namespace.
  const define = (name: string): string => `namespace ${name}_definition {
${source.replaceAll(/^#include .*\n/gm, '')}
INLINE ${returns.cpp} __call(${declared}cuda_ts::checks& checks) {
  return bit_cast<${returns.cpp}>(${inner}(${passed}checks));
}
}
constexpr auto& ${name} = ${name}_definition::__call;
`;
  return { id: ++lastId, returns, define };
}

function askForDType(first: Element, exact?: Element): TypeError {
  const advice = exact
    ? `'${exact.key}' holds every result, and '${first.key}' would convert each as a typed array does`
    : 'It is the type that each result is converted to';
  return wrongValue(
    'dtype',
    `given, since a result may not fit the first array's`,
    undefined,
    advice,
  );
}

function isInexact({ kind }: Element): boolean {
  return kind === 'float' || kind === 'complex';
}

function fromCpp(
  { source }: CppOperator,
  parameters: readonly Element[],
  result: Returns,
): Callable {
  const known = result === 'exact' ? elementOf('float64') : result;
  if ('first' in known && !isInexact(known.first)) throw askForDType(known.first);
  const returns = 'first' in known ? known.first : known;
  // Each struct is defined once, so that equal dtypes are one type.
  const distinct = [...new Map([returns, ...parameters].map((each) => [each.key, each])).values()];
  const nameOf = ({ key }: Element): string =>
    `Type${distinct.findIndex((each) => each.key === key)}`;
  const parameterTypes = parameters.map(nameOf);
  const definition = `${distinct.map((each) => `using ${nameOf(each)} = ${cppType(each.dtype)};`).join('\n')}
using Result = Type0;
INLINE Result __apply(${parameterTypes.map((type, i) => `${type} __a${i}, `).join('')}cuda_ts::checks&) {
  return (
#line 1 "operator"
${source}
)(${parameters.map((_, i) => `__a${i}`).join(', ')});
}`;
  return wrapped(parameters, returns, { source: definition, name: '__apply', parameterTypes });
}

function fromFunction(
  body: (...args: never[]) => unknown,
  parameters: readonly Element[],
  result: Returns,
  { imports, precision }: OperatorOptions,
): Callable {
  const signature = parameters.map(({ dtype }) => dtype as ElementType);
  const name = body.name || 'the operator';
  const translated = (returns?: Element): DeviceFunction =>
    translate(signature, body as never, {
      name,
      imports,
      precision,
      returns: returns?.dtype as ElementType,
    });
  const storedAs = (returns: Element): Callable =>
    wrapped(parameters, returns, translated(returns));
  if (result === 'exact') return storedAs(elementOf(translated().returns));
  if (!('first' in result)) return storedAs(result);

  const { first, otherwise } = result;
  let exact: Element;
  try {
    exact = elementOf(translated().returns);
  } catch (error) {
    // It returns an object, or a bigint that may not fit 64 bits, or else cannot be translated.
    let callable: Callable;
    try {
      callable = storedAs(first);
    } catch {
      throw error;
    }
    if (first.kind === 'complex' || first.kind === 'other') return callable;
    throw askForDType(first);
  }
  const isBigint = exact.kind !== 'float' && exact.size === 8;
  if (exact.kind !== 'bool' && isInexact(first) && !isBigint) return storedAs(partOf(first));
  if (exact.kind === 'bool' || exact === first || otherwise === 'widen') return storedAs(exact);
  throw askForDType(first, exact);
}

/** By value, since an object literal is a new object at each call, and any object may have changed. */
function textOf(value: unknown, parents: readonly unknown[] = []): string {
  if (typeof value === 'function') return `(${Function.prototype.toString.call(value)})`;
  if (typeof value !== 'object' || value === null) {
    return `${typeof value}:${Object.is(value, -0) ? '-0' : String(value)}`;
  }
  if (parents.includes(value)) return `parent:${parents.indexOf(value)}`;
  const path = [...parents, value];
  const members = Object.entries(value).map(
    ([key, each]) => `${JSON.stringify(key)}:${textOf(each, path)}`,
  );
  return `${Object.prototype.toString.call(value)}{${members.join()}}`;
}

const remembered = remembering<Callable>();

export function isOperator(value: unknown): boolean {
  return typeof value === 'function' || value instanceof CppOperator;
}

/** Where there is no function to translate, they would be ignored. */
export function refuseOperatorOptions({ imports, precision }: OperatorOptions, when: string): void {
  if (imports !== undefined) throw wrongValue('imports', `left out ${when}`, imports);
  if (precision !== undefined) throw wrongValue('precision', `left out ${when}`, precision);
}

/** A function is known by its text, since an arrow in a loop is a new object each time. */
export function callableOf(
  what: string,
  operator: unknown,
  parameters: readonly Element[],
  result: Returns,
  options: OperatorOptions,
): Callable {
  if (!isOperator(operator)) throw wrongType(what, 'a function, or C++ in cpp`…`', operator);
  const { imports, precision } = options;
  let key =
    result === 'exact'
      ? result
      : 'first' in result
        ? `${result.otherwise} ${result.first.key}`
        : result.key;
  for (const parameter of parameters) key += `,${parameter.key}`;
  if (operator instanceof CppOperator) {
    refuseOperatorOptions(options, 'for an operator in C++');
    return remembered(`${key}\0C++\0${operator.source}`, () =>
      fromCpp(operator, parameters, result),
    );
  }
  if (precision !== undefined)
    key += `\0${checkOneOf('precision', precision, ['float64', 'float32'])}`;
  if (imports !== undefined) key += `\0${textOf(imports)}`;
  return remembered(`${key}\0${Function.prototype.toString.call(operator)}`, () =>
    fromFunction(operator as () => unknown, parameters, result, options),
  );
}
