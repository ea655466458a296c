import type { DeviceArray, ScalarName, WorkTarget } from '@cuda-ts/core';
import { checkAxis, checkBoolean, checkInteger } from '@cuda-ts/core/arguments';
import { checkKind } from './engine/element.js';
import type { View } from './engine/expression.js';
import { type Job, optionNames } from './engine/job.js';
import { clamp } from './engine/numbers.js';
import { checkInput, contiguous, indexElement, writeContiguous } from './engine/operands.js';
import { preparing } from './engine/prepare.js';
import { runOrReplay } from './engine/replay.js';
import { stored } from './engine/store.js';
import { sortModule, topk as limits } from './sort/module.js';
import { sortRows } from './sort/rows.js';
import { asRows } from './sort/sorting.js';
import type { IndexName, IndexOptions, Input, Or } from './types.js';

/** Options of {@link topk}. */
export interface TopkOptions<I = IndexName> extends IndexOptions<I> {
  /** The last by default. */
  readonly axis?: number | undefined;
  /** Finds the least elements, with the least first. */
  readonly smallest?: boolean | undefined;
}

/** The result of {@link topk}. */
export interface Best<D extends ScalarName, I extends IndexName> {
  /** With the best first. */
  readonly values: DeviceArray<D>;
  /** Where each was along the axis. */
  readonly indices: DeviceArray<I>;
}

/** Each round finds the best of some parts of each row, until a row is one part. */
function selectBest(job: Job, all: View, isDescending: boolean, values: View, indices: View): void {
  const k = values.shape.at(-1) as number;
  const rows = k === 0 ? 0 : values.size / k;
  const module = sortModule(all, indices);
  let [keys, payloads]: [View, View | null] = [all, null];
  for (let parts = 0; parts !== 1;) {
    const length = keys.shape.at(-1) as number;
    // Enough warps to fill the largest GPU, each with many more keys than it keeps.
    const span = clamp(Math.ceil(keys.size / 4096 / 256) * 256, Math.max(64 * k, 1024), 2 ** 29);
    parts = rows === 0 ? 1 : Math.max(Math.floor(length / span), 1);
    const [bestKeys, bestPayloads] = [values, indices].map((last) =>
      parts === 1 ? last : job.temporary([rows, parts * k], last.dtype),
    ) as [View, View];
    const config = { grid: Math.ceil((rows * parts * 32) / limits.threads), block: limits.threads };
    job.launch(module, 'best_of_parts', config, [
      keys,
      payloads,
      bestKeys,
      bestPayloads,
      rows,
      length,
      parts,
      span,
      k,
      isDescending,
    ]);
    [keys, payloads] = [bestKeys, bestPayloads];
  }
}

function sortForBest(
  job: Job,
  keys: View,
  isDescending: boolean,
  values: View,
  indices: View,
): void {
  const [sortedKeys, sortedPayloads] = [
    job.temporary(keys.shape, keys.dtype),
    job.temporary(keys.shape, indices.dtype),
  ];
  sortRows(job, { keys, isDescending, sortedKeys, sortedPayloads });
  const front = values.shape.map((stop) => ({ stop }));
  job.copy(sortedKeys.slice(...front), values);
  job.copy(sortedPayloads.slice(...front), indices);
}

const topkOptions = optionNames('axis', 'smallest', 'indexDType');

/**
 * The first `k` elements of a descending, stable sort, in which NaN is the greatest. Up to a `k` of 256,
 * it reads the array once.
 * @example
 * ```ts
 * const { values, indices } = topk(stream, scores, 10);
 * ```
 */
export function topk<D extends ScalarName, const I extends IndexName = never>(
  target: WorkTarget,
  x: Input<D>,
  k: number,
  options: TopkOptions<I> = {},
): NoInfer<Best<D, Or<I, IndexName>>> {
  return runOrReplay(
    target,
    { name: 'topk', inputs: [x], setting: k, options, known: topkOptions },
    (job) => {
      const input = checkInput('x', x);
      const { dtype } = checkKind('x', input.form.element, 'real');
      const axis = checkAxis('axis', options.axis ?? -1, input.shape);
      const length = input.shape[axis] as number;
      const shape = input.shape.with(axis, checkInteger('k', k, 0, length));
      const isDescending = !checkBoolean('smallest', options.smallest ?? false);
      const index = indexElement(length - 1, options);

      const [values, indices] = [job.result(shape, dtype), job.result(shape, index.dtype)];
      const keys = contiguous(job, asRows(stored(job, input), axis));
      // In a shorter row, so many keys would enter the list that a sort is quicker.
      const find = k <= limits.mostK && length >= 48 * k ? selectBest : sortForBest;
      writeContiguous(job, asRows(values, axis), [], (toValues) =>
        writeContiguous(job, asRows(indices, axis), [], (toIndices) =>
          find(job, keys, isDescending, toValues, toIndices),
        ),
      );
      return { values, indices };
    },
  );
}
/** Compiles for such a call, off the event loop. */
topk.prepare = preparing(topk);
