// Sorts along the last axis of contiguous arrays, with radix-sort.cu and merge-sort.cu.
import type { View } from '../engine/expression.js';
import type { Job } from '../engine/job.js';
import { bitsFor, clamp } from '../engine/numbers.js';
import { merge, radixThreads, sortModule } from './module.js';

/** The arrays have one shape, and the sorted ones overlap nothing. */
export interface Sorting {
  readonly keys: View;
  readonly isDescending: boolean;
  readonly sortedKeys?: View | undefined;
  /** Of 1, 2, 4 or 8 bytes. Without them, `sortedPayloads` gets each key's index in its row. */
  readonly payloads?: View | undefined;
  readonly sortedPayloads?: View | undefined;
}

const digits = 256;

function radixSort(job: Job, sorting: Sorting, rows: number, length: number): void {
  const { keys, isDescending, sortedKeys, payloads, sortedPayloads } = sorting;
  const module = sortModule(keys, sortedPayloads);
  const passes = keys.itemSize;
  const tiles = Math.ceil(length / module.radixTile);
  const countWords = 2 * rows * passes * digits;
  const zeroed = job.zeroedScratch(4 * countWords + 8 * rows * tiles * digits) as View;
  const [counts, progress] = [
    zeroed.slice({ stop: countWords }),
    zeroed.slice({ start: countWords }),
  ];

  const span = 4096 * clamp(Math.round(keys.size / 4096 / 2048), 1, 2 ** 16);
  const parts = Math.ceil(length / span);
  job.launch(module, 'count_digits', { grid: rows * parts, block: digits }, [
    keys,
    counts,
    length,
    parts,
    span,
    isDescending,
  ]);

  // The passes write to the output and to a spare array in turn, so that the last writes the output.
  const spare = (like: View | undefined, isNeeded: boolean): View | null =>
    like && isNeeded ? job.temporary(like.shape, like.dtype) : null;
  const keyArrays = [sortedKeys ?? spare(keys, passes > 2), spare(keys, passes > 1)];
  const payloadArrays = [sortedPayloads ?? null, spare(sortedPayloads, passes > 1)];
  const config = { grid: rows * tiles, block: radixThreads };
  let from: (View | null)[] = [keys, payloads ?? null];
  for (let pass = 0; pass < passes; pass++) {
    const side = (passes - 1 - pass) % 2;
    const to = [
      (pass === passes - 1 ? sortedKeys : keyArrays[side]) ?? null,
      payloadArrays[side] ?? null,
    ];
    job.launch(module, 'sort_pass', config, [
      ...from,
      ...to,
      counts,
      progress,
      length,
      tiles,
      pass,
      isDescending,
    ]);
    from = to;
  }
}

export function sortRows(job: Job, sorting: Sorting): void {
  const { keys, isDescending, sortedKeys = null, payloads = null, sortedPayloads } = sorting;
  const length = keys.shape.at(-1) as number;
  const rows = length === 0 ? 0 : keys.size / length;
  const tile = merge.threads * merge.items;
  if (length > tile && rows > 0) return radixSort(job, sorting, rows, length);
  const rowBits = bitsFor(clamp(length, merge.items, tile));
  const config = { grid: Math.ceil((rows * 2 ** rowBits) / tile), block: merge.threads };
  const args = [
    keys,
    payloads,
    sortedKeys,
    sortedPayloads ?? null,
    rows,
    Math.min(length, tile),
    rowBits,
    isDescending,
  ];
  job.launch(sortModule(keys, sortedPayloads), 'sort_short_rows', config, args);
}
