// Single values that a kernel reads from device memory, where core has encoded them.
import { StridedMemoryView } from '@cuda-ts/core';
import type { Element } from './element.js';
import { arrayInput, type Expression, type View } from './expression.js';
import type { Job } from './job.js';
import { checkInput } from './operands.js';

/** Throws unless an element can hold the value. */
export function checkValue(what: string, value: unknown, { dtype, size }: Element): void {
  try {
    StridedMemoryView.from(new ArrayBuffer(size), { dtype, shape: [] }).set(value);
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replace(/^value\b/, what);
    throw error;
  }
}

/** An array of the shape `[]`, with a value that has been checked. */
export function onDevice(job: Job, value: unknown, { dtype }: Element): View {
  const cell = job.temporary([], dtype);
  job.fill(cell, value);
  return cell;
}

/** An input, or one number as an array of `element`. */
export function checkInputOrValue(
  job: Job,
  what: string,
  value: unknown,
  element: Element,
): Expression {
  if (!['number', 'bigint', 'boolean'].includes(typeof value))
    return checkInput(what, value, 'an array in CUDA memory, or a number');
  checkValue(what, value, element);
  return arrayInput(onDevice(job, value, element));
}
