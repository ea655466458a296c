// The three forms of a function whose result's length depends on the data.
import { type DeviceArray, Stream, type WorkTarget } from '@cuda-ts/core';
import { wrongType } from '@cuda-ts/core/arguments';
import type { View } from '../engine/expression.js';
import { type Job, run } from '../engine/job.js';
import { type Call, runOrReplay } from '../engine/replay.js';

/** Arrays with one axis, of which the first `count` elements are the result. */
export type Padded = Readonly<Record<string, View>> & { readonly count: View };

/** One call, with its arguments. */
export interface Selection extends Call {
  /** With `isPadded`, it must also set the elements past the count. */
  queue(job: Job, isPadded: boolean): Padded;
}

export function padded<Result>(target: WorkTarget, selection: Selection): Result {
  return runOrReplay(target, { ...selection, variant: 'padded' }, (job) =>
    selection.queue(job, true),
  );
}

function start(stream: Stream, selection: Selection): Padded {
  const { name } = selection;
  if (!(stream instanceof Stream)) {
    const advice = `It waits for the result's length. In a graph, use ${name}.padded()`;
    throw wrongType(`The first argument of ${name}`, 'a stream', stream, advice);
  }
  return runOrReplay(stream, selection, (job) => selection.queue(job, false));
}

/** Copies the arrays' first elements, so that a short result does not hold on to long arrays. */
function trimmed(stream: Stream, arrays: Padded, counts: unknown): unknown {
  const stop = Number((counts as Int32Array | BigInt64Array)[0]);
  const copies = run<Record<string, View>>('copy', stream, {}, [], (job) =>
    Object.fromEntries(
      Object.entries(arrays)
        .filter(([name]) => name !== 'count')
        .map(([name, array]) => {
          const copy = job.result([stop], array.dtype);
          job.copy(array.slice({ stop }), copy);
          return [name, copy];
        }),
    ),
  );
  return 'keys' in copies ? copies : copies.values;
}

function close(arrays: Padded): void {
  for (const array of Object.values(arrays)) (array as DeviceArray).close();
}

/** All that reads the inputs is queued before the wait, so the caller may change or close them at once. */
export async function exact<Result>(stream: Stream, selection: Selection): Promise<Result> {
  const arrays = start(stream, selection);
  try {
    const { signal } = selection.options;
    return trimmed(stream, arrays, await stream.download(arrays.count, { signal })) as Result;
  } finally {
    close(arrays);
  }
}

export function exactSync<Result>(stream: Stream, selection: Selection): Result {
  const arrays = start(stream, selection);
  try {
    return trimmed(stream, arrays, stream.downloadSync(arrays.count)) as Result;
  } finally {
    close(arrays);
  }
}
