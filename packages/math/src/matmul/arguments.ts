// Checks the options of a product, dense or sparse.
import type { Complex } from '@cuda-ts/core';
import {
  checkBoolean,
  checkInteger,
  checkOneOf,
  checkOptions,
  outOfRange,
  wrongType,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { checkArray, isComplex, type Name, type View } from '../engine/dtypes.js';
import { activations, type Epilogue, one, zero } from '../engine/epilogue.js';
import { checkInto } from '../engine/job.js';

/** All of a product but its two operands. */
export interface Settings extends Epilogue {
  /** That of the result. */
  readonly dtype: Name;
  readonly into: View | undefined;
  readonly tf32: boolean;
}

/** The dtypes that each can give, the default first. */
export const resultsOf = {
  float16: ['float16', 'float32'],
  bfloat16: ['bfloat16', 'float32'],
  float32: ['float32'],
  float64: ['float64'],
  complex64: ['complex64'],
  complex128: ['complex128'],
  int8: ['int32', 'float32'],
} as const;

export type OperandName = keyof typeof resultsOf;

const known = ['into', 'alpha', 'beta', 'bias', 'activation', 'dtype', 'tf32', 'signal'];

function checkReal(what: string, value: unknown, dtype: Name): number {
  if (dtype === 'int32') return checkInteger(what, value, -(2 ** 31), 2 ** 31 - 1);
  if (typeof value !== 'number') throw wrongType(what, 'a number', value);
  const isDouble = dtype === 'float64' || dtype === 'complex128';
  if (Number.isFinite(isDouble ? value : Math.fround(value))) return value;
  throw outOfRange(what, `finite as a ${isDouble ? 'float64' : 'float32'}`, value);
}

function checkFactor(what: string, value: unknown, dtype: Name): Complex {
  if (!isComplex(dtype) || typeof value !== 'object' || value === null)
    return { re: checkReal(what, value, dtype), im: 0 };
  const { re, im } = value as Partial<Complex>;
  return { re: checkReal(`${what}.re`, re, dtype), im: checkReal(`${what}.im`, im, dtype) };
}

export function isZero({ re, im }: Complex): boolean {
  return re === 0 && im === 0;
}

export function checkSettings(operands: OperandName, options: unknown): Settings {
  checkOptions('matmul', options, known);
  const {
    into,
    alpha,
    beta,
    bias,
    activation,
    dtype: asked,
    tf32,
    signal,
  } = options as Record<string, unknown>;
  (signal as AbortSignal | undefined)?.throwIfAborted();
  const choices: readonly Name[] = resultsOf[operands];
  let dtype = choices[0] as Name;
  if (asked !== undefined)
    dtype = checkOneOf(`The dtype of a product of ${operands}`, asked as Name, choices);
  else if (into !== undefined && choices.length > 1)
    dtype = checkArray('into', into, choices).dtype;
  const settings = {
    dtype,
    into: checkInto(into, dtype),
    alpha: alpha === undefined ? one : checkFactor('alpha', alpha, dtype),
    beta: beta === undefined ? zero : checkFactor('beta', beta, dtype),
    bias: bias === undefined ? undefined : checkArray('bias', bias, [dtype]),
    activation: activation as Settings['activation'],
    tf32: tf32 !== undefined && checkBoolean('tf32', tf32),
  };
  if (into === undefined && !isZero(settings.beta))
    throw wrongValue('beta', '0 unless there is an into, whose values it scales', beta);
  if (activation !== undefined) {
    if (isComplex(dtype)) throw wrongValue('activation', `left out for ${dtype}`, activation);
    const what = dtype === 'int32' ? 'The activation of an int32 result' : 'activation';
    checkOneOf(what, activation, activations.slice(1, dtype === 'int32' ? 2 : undefined));
  }
  if (settings.tf32 && operands !== 'float32' && operands !== 'complex64')
    throw wrongValue('tf32', `left out for ${operands}, as it rounds only float32`, tf32);
  return settings;
}

const factors = [0, 1].map(() => {
  const { buffer } = new Float64Array(2);
  const [int32, float32] = [new Int32Array(buffer), new Float32Array(buffer)];
  return { int32, float32, float64: new Float64Array(buffer), bytes: new Uint8Array(buffer) };
});

/** `alpha` (0) or `beta` (1) as the libraries read it, in memory that the next product reuses. */
export function factorBytes(which: 0 | 1, { re, im }: Complex, sum: Name): Uint8Array {
  const views = factors[which] as (typeof factors)[0];
  const isDouble = sum === 'float64' || sum === 'complex128';
  const view = isDouble ? views.float64 : sum === 'int32' ? views.int32 : views.float32;
  view[0] = re;
  view[1] = im;
  return views.bytes;
}
