import type { DType, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { checkAxis, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { optionNames, run } from './engine/job.js';
import { checkInput, conflicts, outputOf, writeThrough } from './engine/operands.js';
import { preparing } from './engine/prepare.js';
import { checkOtherAxes } from './engine/shapes.js';
import { stored } from './engine/store.js';
import type { Input, IntoOptions, Output } from './types.js';

/** Options of {@link concat}. */
export interface ConcatOptions<Into> extends IntoOptions<Into> {
  /** The axis that grows: the first by default. */
  readonly axis?: number | undefined;
}

const concatOptions = optionNames('axis', 'into');

/** Joins arrays of one dtype along an axis. On the other axes they have the same extents. */
export function concat<D extends DType, Into extends StridedMemoryView<D> = never>(
  target: WorkTarget,
  arrays: readonly Input<D>[],
  options: ConcatOptions<Into> = {},
): NoInfer<Output<Into, D>> {
  return run('concat', target, options, concatOptions, (job) => {
    if (!Array.isArray(arrays)) throw wrongType('arrays', 'a list of arrays', arrays);
    const inputs = Array.from(arrays, (each, i) => checkInput(`arrays[${i}]`, each));
    const [first] = inputs;
    if (!first) throw wrongValue('arrays', 'a list with at least one array', arrays);
    const axis = checkAxis('axis', options.axis ?? 0, first.shape);
    const { element } = first.form;
    let extent = 0;
    inputs.forEach(({ form, shape }, i) => {
      if (form.element.key !== element.key) {
        throw wrongType(
          `arrays[${i}]`,
          "of the first one's dtype",
          form.element.dtype,
          'Use convert()',
        );
      }
      checkOtherAxes(`arrays[${i}]`, shape, first.shape, axis);
      extent += shape[axis] as number;
    });

    const output = outputOf(job, options.into, first.shape.with(axis, extent), element);
    const views = inputs.map((input) => stored(job, input));
    const whole = Array.from({ length: axis }, () => ({}));
    writeThrough(job, output, !conflicts(output, views), (to) => {
      let stop = 0;
      for (const view of views) {
        const start = stop;
        stop += view.shape[axis] as number;
        job.copy(view, to.slice(...whole, { start, stop }));
      }
    });
    return output;
  });
}
/** Compiles for such a call, off the event loop. */
concat.prepare = preparing(concat);
