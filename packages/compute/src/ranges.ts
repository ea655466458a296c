import type { AbortOptions, DeviceArray, WorkTarget } from '@cuda-ts/core';
import { checkBoolean, checkInteger, checkOptions, outOfRange } from '@cuda-ts/core/arguments';
import { checkKind, type Element, elementOf, isInteger, limitsOf } from './engine/element.js';
import {
  call,
  type Expression,
  indexInput,
  positionInput,
  scalarInput,
} from './engine/expression.js';
import { type Job, optionNames, run } from './engine/job.js';
import { checkFinite, checkWhole } from './engine/numbers.js';
import { preparing } from './engine/prepare.js';
import { store } from './engine/store.js';
import type { FloatName, IntegerName } from './types.js';

/** The values of {@link arange}. */
export interface Steps {
  /** The first value: 0 by default. */
  readonly start?: number | bigint | undefined;
  /** The value to stop before. */
  readonly stop: number | bigint;
  /** The difference between neighbours: 1 by default, and negative to count down. */
  readonly step?: number | bigint | undefined;
}

/** The values of {@link linspace}. */
export interface Interval {
  /** The first value. */
  readonly start: number;
  /** The last value. */
  readonly stop: number;
  /** How many there are. */
  readonly count: number;
  /** With `false`, `stop` is the value that would follow the last. */
  readonly endpoint?: boolean | undefined;
}

function checkCount(count: number): number {
  if (!(count <= Number.MAX_SAFE_INTEGER))
    throw outOfRange('The number of values', 'below 2^53', count);
  return Math.max(count, 0);
}

function generated(
  job: Job,
  name: string,
  returns: Element,
  count: number,
  operands: Expression[],
): unknown {
  const input = call({ name: `${name}<${returns.cpp}>`, returns }, [
    positionInput([count]),
    ...operands,
  ]);
  return store(job, input, job.result([count], returns.dtype));
}

function integerSteps(job: Job, { start = 0, stop, step = 1 }: Steps, element: Element): unknown {
  const [first, end, by] = [
    checkWhole('start', start),
    checkWhole('stop', stop),
    checkWhole('step', step),
  ];
  const count = checkCount(Number((end - first + by - (by > 0n ? 1n : -1n)) / by));
  const [least, greatest] = limitsOf(element);
  for (const value of count === 0 ? [] : [first, first + BigInt(count - 1) * by]) {
    if (value < least || value > greatest)
      throw outOfRange('Each value', `one that fits ${element.key}`, value);
  }
  const operands = [first, by].map((value) => scalarInput(BigInt.asIntN(64, value)));
  return generated(job, 'integer_at', element, count, operands);
}

function floatSteps(job: Job, { start = 0, stop, step = 1 }: Steps, element: Element): unknown {
  const [first, end, by] = [
    checkFinite('start', start),
    checkFinite('stop', stop),
    checkFinite('step', step),
  ];
  const count = checkCount(Math.ceil((end - first) / by));
  return generated(job, 'float_at', element, count, [first, by].map(scalarInput));
}

const noOptions = optionNames();

/**
 * The values `start + i * step` before `stop`. A number alone is `stop`.
 * @example
 * ```ts
 * const odd = arange(stream, { start: 1, stop: 10, step: 2 }, 'int32');
 * ```
 */
export function arange<const D extends IntegerName | FloatName>(
  target: WorkTarget,
  range: number | bigint | Steps,
  dtype: D,
  options: AbortOptions = {},
): DeviceArray<D> {
  return run('arange', target, options, noOptions, (job) => {
    const steps = typeof range === 'number' || typeof range === 'bigint' ? { stop: range } : range;
    checkOptions('the range', steps, ['start', 'stop', 'step']);
    if (steps.step === 0 || steps.step === 0n) throw outOfRange('step', 'other than 0', steps.step);
    const element = elementOf(dtype);
    if (isInteger(element)) return integerSteps(job, steps, element);
    return floatSteps(
      job,
      steps,
      checkKind('dtype', element, 'float', 'An integer dtype will also do'),
    );
  });
}
/** Compiles for such a call, off the event loop. */
arange.prepare = preparing(arange);

/** Evenly spaced values, of which the first is exactly `start` and the last exactly `stop`. */
export function linspace<const D extends FloatName>(
  target: WorkTarget,
  interval: Interval,
  dtype: D,
  options: AbortOptions = {},
): DeviceArray<D> {
  return run('linspace', target, options, noOptions, (job) => {
    checkOptions('the interval', interval, ['start', 'stop', 'count', 'endpoint']);
    const element = checkKind('dtype', elementOf(dtype), 'float');
    const [start, stop] = [
      checkFinite('start', interval.start),
      checkFinite('stop', interval.stop),
    ];
    const count = checkInteger('count', interval.count);
    const hasEnd = checkBoolean('endpoint', interval.endpoint ?? true) && count > 1;
    const step =
      checkFinite('stop - start', stop - start) / Math.max(hasEnd ? count - 1 : count, 1);
    const operands = [
      scalarInput(start),
      scalarInput(step),
      indexInput(hasEnd ? count - 1 : -1),
      scalarInput(stop),
    ];
    return generated(job, 'float_until', element, count, operands);
  });
}
/** Compiles for such a call, off the event loop. */
linspace.prepare = preparing(linspace);
