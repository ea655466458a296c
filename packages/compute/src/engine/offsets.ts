// Ragged segments, with offsets.cu.
import { wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { elementOf, isInteger } from './element.js';
import type { Expression, View } from './expression.js';
import type { Job } from './job.js';
import { Module } from './module.js';
import { checkInput } from './operands.js';
import { remembering } from './remember.js';

/** Undefined if there are none. `x` is the array that they divide. */
export function checkOffsets(
  options: { readonly offsets?: unknown; readonly axis?: unknown },
  x: Expression,
): Expression | undefined {
  const { offsets, axis } = options;
  if (offsets === undefined) return undefined;
  if (axis !== undefined) throw wrongValue('axis', 'left out if there are offsets', axis);
  if (x.shape.length !== 1)
    throw wrongValue('The shape of an array with offsets', 'one axis', x.shape);
  const input = checkInput('offsets', offsets);
  const { element } = input.form;
  if (!isInteger(element) || element.size < 4)
    throw wrongType('offsets', 'of 32-bit or 64-bit integers', element.dtype);
  if (input.shape.length !== 1 || input.shape[0] === 0) {
    throw wrongValue(
      'The shape of offsets',
      'one axis, with one more element than there are segments',
      input.shape,
    );
  }
  return input;
}

export function offsetDefinition({ dtype }: View): string {
  return `using Offset = ${elementOf(dtype).cpp};\n`;
}

const modules = remembering<Module>();

/** Has the GPU check contiguous offsets into `size` elements, and set their bits in `heads`. */
export function visitOffsets(job: Job, offsets: View, size: number, heads: View | null): void {
  const definitions = offsetDefinition(offsets);
  const module = modules([definitions], () => new Module({ files: ['offsets.cu'], definitions }));
  const config = { grid: Math.ceil(offsets.size / 256), block: 256 };
  job.launch(module, 'mark_heads', config, [offsets, offsets.size, size, heads]);
}

/** A bit for each element and for the end, which is set where a segment begins. */
export function markHeads(job: Job, offsets: View, size: number): View | null {
  // The kernels read two words at a time.
  const heads = job.zeroedScratch(4 * (Math.floor(size / 32) + 2));
  visitOffsets(job, offsets, size, heads);
  return heads;
}
