import type { AbortOptions, DType, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { checkAxis, checkWritableView, wrongType } from '@cuda-ts/core/arguments';
import { checkKind, elementOf } from './engine/element.js';
import type { Expression } from './engine/expression.js';
import { optionNames, run } from './engine/job.js';
import { checkInput, outputOf } from './engine/operands.js';
import { preparing } from './engine/prepare.js';
import { checkBroadcasts, checkOtherAxes } from './engine/shapes.js';
import { stored } from './engine/store.js';
import { checkInputOrValue } from './engine/values.js';
import { gatherAlongInto, gatheredShape, gatherInto, scatterInto } from './indexing/move.js';
import type { Input, IntegerName, IntoOptions, Output } from './types.js';

/** Options of {@link gather} and {@link gatherAlong}. */
export interface GatherOptions<Into = StridedMemoryView> extends IntoOptions<Into> {
  /** The axis that is indexed. By default the first for `gather`, and the last for `gatherAlong`. */
  readonly axis?: number | undefined;
}

/** Options of {@link scatter}. */
export interface ScatterOptions<Into = StridedMemoryView> extends AbortOptions {
  /** The array that is written, and returned. Its other elements stay as they are. */
  readonly into: Into;
  /** The axis of it that is indexed: the first by default. */
  readonly axis?: number | undefined;
}

function checkIndices(indices: unknown): Expression {
  const input = checkInput('indices', indices);
  const isMask = input.form.element.kind === 'bool';
  checkKind(
    'indices',
    input.form.element,
    'integer',
    isMask ? 'For a mask, use filter()' : undefined,
  );
  return input;
}

const known = optionNames('axis', 'into');

/**
 * The elements or rows at some indices, whose axes take the place of `axis`. An index that is negative
 * or too large rejects the stream's next wait with `ERR_OUT_OF_BOUNDS`.
 * @example
 * ```ts
 * const vectors = gather(stream, embeddings, tokens); // embeddings[tokens[i]]
 * ```
 */
export function gather<D extends DType, Into extends StridedMemoryView<D> = never>(
  target: WorkTarget,
  x: Input<D>,
  indices: Input<IntegerName>,
  options: GatherOptions<Into> = {},
): NoInfer<Output<Into, D>> {
  return run('gather', target, options, known, (job) => {
    const [input, index] = [checkInput('x', x), checkIndices(indices)];
    const axis = checkAxis('axis', options.axis ?? 0, input.shape);
    const output = outputOf(
      job,
      options.into,
      gatheredShape(input.shape, index.shape, axis),
      input.form.element,
    );
    gatherInto(job, stored(job, input), stored(job, index), axis, output);
    return output;
  });
}
/** Compiles for such a call, off the event loop. */
gather.prepare = preparing(gather);

/** As {@link gather}, but each row has indices of its own, such as those from `argsort` or `topk`. */
export function gatherAlong<D extends DType, Into extends StridedMemoryView<D> = never>(
  target: WorkTarget,
  x: Input<D>,
  indices: Input<IntegerName>,
  options: GatherOptions<Into> = {},
): NoInfer<Output<Into, D>> {
  return run('gatherAlong', target, options, known, (job) => {
    const [input, index] = [checkInput('x', x), checkIndices(indices)];
    const axis = checkAxis('axis', options.axis ?? -1, input.shape);
    checkOtherAxes('indices', index.shape, input.shape, axis);
    const output = outputOf(job, options.into, index.shape, input.form.element);
    gatherAlongInto(job, stored(job, input), stored(job, index), axis, output);
    return output;
  });
}
/** Compiles for such a call, off the event loop. */
gatherAlong.prepare = preparing(gatherAlong);

/**
 * The reverse of {@link gather}: `into[indices[i]] = values[i]`. Of equal indices the last wins, on
 * every run. The values broadcast, or are one number.
 */
export function scatter<Into extends StridedMemoryView>(
  target: WorkTarget,
  values: Input<Into['dtype']> | number | bigint | boolean,
  indices: Input<IntegerName>,
  options: ScatterOptions<Into>,
): Into {
  return run('scatter', target, options, known, (job) => {
    const [into, index] = [checkWritableView('into', options.into), checkIndices(indices)];
    const axis = checkAxis('axis', options.axis ?? 0, into.shape);
    const input = checkInputOrValue(job, 'values', values, elementOf(into.dtype));
    const { element } = input.form;
    if (element.key !== elementOf(into.dtype).key)
      throw wrongType('values', 'of the dtype of into', element.dtype, 'Use convert()');
    const shape = gatheredShape(into.shape, index.shape, axis);
    checkBroadcasts('values', input.shape, shape);
    scatterInto(job, stored(job, input), stored(job, index), axis, into);
    return into;
  });
}
/** Compiles for such a call, off the event loop. */
scatter.prepare = preparing(scatter);
