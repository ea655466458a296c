import type { ScalarName, StridedMemoryView, WorkTarget } from '@cuda-ts/core';
import { checkOneOf, wrongType, wrongValue } from '@cuda-ts/core/arguments';
import { checkKind } from './engine/element.js';
import { call, indexInput, scalarInput, tableInput } from './engine/expression.js';
import { optionNames, run } from './engine/job.js';
import { checkInput, indexElement, outputOf, writeThrough } from './engine/operands.js';
import { preparing } from './engine/prepare.js';
import { store, storedContiguous } from './engine/store.js';
import { checkInputOrValue } from './engine/values.js';
import type { IndexName, IndexOptions, Input, IntoOptions, Or, Output } from './types.js';

/** Options of {@link searchSorted}. */
export interface SearchOptions<I = IndexName, Into = StridedMemoryView>
  extends IndexOptions<I>, IntoOptions<Into> {
  /** Whether a value goes before those that equal it, as by default, or after them. */
  readonly side?: 'left' | 'right' | undefined;
}

const searchOptions = optionNames('side', 'indexDType', 'into');

/** Where each value would go in an ascending array. As in NumPy, NaN is last and -0 equals 0. */
export function searchSorted<
  D extends ScalarName,
  const I extends IndexName = never,
  Into extends StridedMemoryView<IndexName> = never,
>(
  target: WorkTarget,
  sorted: Input<D>,
  values: Input<NoInfer<D>> | number | bigint | boolean,
  options: SearchOptions<I, Into> = {},
): NoInfer<Output<Into, Or<I, IndexName>>> {
  return run('searchSorted', target, options, searchOptions, (job) => {
    const table = checkInput('sorted', sorted);
    const { key } = checkKind('sorted', table.form.element, 'real');
    if (table.shape.length !== 1) throw wrongValue('The shape of sorted', 'one axis', table.shape);
    const input = checkInputOrValue(job, 'values', values, table.form.element);
    if (input.form.element.key !== key)
      throw wrongType(
        'values',
        `of ${key}, as sorted is`,
        input.form.element.dtype,
        'Use convert()',
      );
    const isRight = checkOneOf('side', options.side ?? 'left', ['left', 'right']) === 'right';
    const length = table.shape[0] as number;
    const returns = indexElement(length, options);

    const output = outputOf(job, options.into, input.shape, returns);
    const array = storedContiguous(job, table);
    const operands = [input, tableInput(array), indexInput(length), scalarInput(isRight)];
    const found = call({ name: `insertion_point<${returns.cpp}>`, returns }, operands);
    writeThrough(job, output, !output.overlaps(array), (to) => store(job, found, to));
    return output;
  });
}
/** Compiles for such a call, off the event loop. */
searchSorted.prepare = preparing(searchSorted);
