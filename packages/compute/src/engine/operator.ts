// Turns a user's operator into a device function, and decides the dtype of its result.
import { cppType } from '@cuda-ts/core';
import { checkOneOf, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import {
  type DeviceFunction,
  type ElementType,
  KernelSyntaxError,
  translate,
} from '@cuda-ts/kernel';
import { CppOperator } from '../cpp.js';
import type { OperatorOptions } from '../types.js';
import { type Element, elementOf, isInexact, isInteger, limitsOf, partOf } from './element.js';
import { importsKey } from './imports-key.js';
import { halfHeaders } from './module.js';
import { remembering } from './remember.js';

/** An operator for certain types. */
export interface Callable {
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

/** Casts between the kernels' plain bytes and the operator's own types. */
function wrapped(
  parameters: readonly Element[],
  returns: Element,
  {
    source,
    name: inner,
    parameterTypes,
  }: Pick<DeviceFunction, 'source' | 'name' | 'parameterTypes'>,
): Callable {
  const declared = parameters.map(({ cpp }, i) => `${cpp} a${i}, `).join('');
  const passed = parameterTypes.map((type, i) => `bit_cast<${type}>(a${i}), `).join('');
  // The includes could not stand in a namespace.
  const include = /^#include .*\n/gm;
  const includes = source.match(include)?.join('') ?? '';
  const define = (name: string): string => `${includes}namespace ${name}_definition {
${source.replaceAll(include, '')}
INLINE ${returns.cpp} __call(${declared}cuda_ts::checks& checks) {
  return bit_cast<${returns.cpp}>(${inner}(${passed}checks));
}
}
constexpr auto& ${name} = ${name}_definition::__call;
`;
  return { returns, define };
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

function fromCpp(
  { source }: CppOperator,
  parameters: readonly Element[],
  returns: Element,
  isExact = false,
): Callable {
  // Each struct is defined once, so that equal dtypes are one type.
  const distinct = [...new Map([returns, ...parameters].map((each) => [each.key, each])).values()];
  const nameOf = ({ key }: Element): string =>
    `Type${distinct.findIndex((each) => each.key === key)}`;
  const parameterTypes = parameters.map(nameOf);
  const definition = `${halfHeaders}#include <cuda_ts/int128.h>
${distinct.map((each) => `using ${nameOf(each)} = ${cppType(each.dtype)};`).join('\n')}
using Result = Type0;
INLINE Result __apply(${parameterTypes.map((type, i) => `${type} __a${i}, `).join('')}cuda_ts::checks&) {
  return ${isExact ? 'exactly_double' : ''}((
#line 1 "operator"
${source}
)(${parameters.map((_, i) => `__a${i}`).join(', ')}));
}`;
  return wrapped(parameters, returns, { source: definition, name: '__apply', parameterTypes });
}

type Translate = (returns?: Element) => DeviceFunction;

function translator(
  body: () => unknown,
  parameters: readonly Element[],
  { imports, precision }: OperatorOptions,
): Translate {
  const signature = parameters.map(({ dtype }) => {
    if (typeof dtype === 'string' ? /^\w+$/.test(dtype) : dtype.kind === 'struct')
      return dtype as ElementType;
    throw wrongType('The elements that an operator gets', 'numbers, vectors or structs', dtype);
  });
  const name = body.name || 'the operator';
  return (returns) =>
    translate(signature, body as never, {
      name,
      imports,
      precision,
      returns: returns?.dtype as ElementType,
    });
}

function holds(element: Element, { range }: DeviceFunction): boolean {
  if (!range || !isInteger(element) || element.size === 8) return false;
  const [least, greatest] = limitsOf(element);
  return range[0] >= least && range[1] <= greatest;
}

function inferred(translated: Translate, { first, otherwise }: Inferred): Element {
  let natural: DeviceFunction;
  try {
    natural = translated();
  } catch (error) {
    // It returns an object, or a bigint that may not fit 64 bits, or else cannot be translated.
    try {
      translated(first);
    } catch {
      throw error;
    }
    if (first.kind === 'complex' || first.kind === 'other') return first;
    throw askForDType(first);
  }
  const exact = elementOf(natural.returns);
  if (exact.kind === 'bool') return exact;
  const isBigint = exact.kind !== 'float' && exact.size === 8;
  if (isInexact(first) && !isBigint) return partOf(first);
  if (exact === first || holds(first, natural)) return first;
  if (otherwise === 'widen') return exact;
  throw askForDType(first, exact);
}

function exactly(translated: Translate, operator: unknown): Element {
  try {
    return elementOf(translated().returns);
  } catch (error) {
    // The translator's advice is to name a result's dtype, which a key cannot have.
    if (!(error instanceof KernelSyntaxError && error.message.includes('{ returns'))) throw error;
    throw wrongValue('by', `a function that gives one number of at most 64 bits`, operator);
  }
}

function make(
  operator: unknown,
  parameters: readonly Element[],
  result: Returns,
  options: OperatorOptions,
): Callable {
  // The same dtype, whether given or not, leads to the same code.
  const storedAs = (returns: Element): Callable =>
    callableOf('', operator, parameters, returns, options);
  if (operator instanceof CppOperator) {
    if (result === 'exact') return fromCpp(operator, parameters, elementOf('float64'), true);
    if (!('first' in result)) return fromCpp(operator, parameters, result);
    if (isInexact(result.first)) return storedAs(result.first);
    throw askForDType(result.first);
  }
  const translated = translator(operator as () => unknown, parameters, options);
  if (result === 'exact') return storedAs(exactly(translated, operator));
  if ('first' in result) return storedAs(inferred(translated, result));
  return wrapped(parameters, result, translated(result));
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
  const isCpp = operator instanceof CppOperator;
  if (isCpp) refuseOperatorOptions(options, 'for an operator in C++');
  if (precision !== undefined) checkOneOf('precision', precision, ['float64', 'float32']);
  const text = isCpp ? operator.source : Function.prototype.toString.call(operator);
  const isInferred = result !== 'exact' && 'first' in result;
  const keys = [
    text,
    isCpp,
    precision,
    imports === undefined ? '' : importsKey(imports),
    isInferred ? result.otherwise : '',
    isInferred ? result.first : result,
    ...parameters,
  ];
  return remembered(keys, () => make(operator, parameters, result, options));
}
