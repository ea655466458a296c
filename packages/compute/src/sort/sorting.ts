// Brings a sort of any arrays down to sorts of contiguous rows.
import { type Element, elementOf } from '../engine/element.js';
import { arrayInput, call, indexInput, tableInput, type View } from '../engine/expression.js';
import type { Job } from '../engine/job.js';
import { visitOffsets } from '../engine/offsets.js';
import { contiguous, indexElement, writeContiguous } from '../engine/operands.js';
import { withLast } from '../engine/shapes.js';
import { store } from '../engine/store.js';
import { gatherAlongInto } from '../indexing/move.js';
import { type Sorting, sortRows } from './rows.js';

/** As for `sortRows`, but with any strides and any dtype of payload, and the outputs may overlap the inputs. */
export interface Request extends Sorting {
  /** An axis, or the contiguous offsets of segments. */
  readonly along: number | View;
}

/** Whether a sort can carry it as one word. Anything else is gathered afterwards. */
function isWord({ size, alignment }: Element): boolean {
  return size <= 8 && size === alignment;
}

/** The view with `axis` last. */
export function asRows(view: View, axis: number): View {
  return axis === view.shape.length - 1 ? view : view.permute(withLast(axis, view.shape));
}

function sortAxis(job: Job, request: Sorting, axis: number): void {
  const { isDescending, sortedKeys, sortedPayloads } = request;
  const keys = contiguous(job, asRows(request.keys, axis));
  const payloads = request.payloads && contiguous(job, asRows(request.payloads, axis));
  const writing = (output: View | undefined, write: (to?: View) => void): void =>
    output ? writeContiguous(job, asRows(output, axis), [keys, payloads], write) : write();
  writing(sortedKeys, (toKeys) =>
    writing(sortedPayloads, (toPayloads) =>
      sortRows(job, {
        keys,
        payloads,
        isDescending,
        sortedKeys: toKeys,
        sortedPayloads: toPayloads,
      }),
    ),
  );
}

/** Sorts all the keys, and then their positions by segment, so the segments' lengths do not matter. */
function orderSegments(
  job: Job,
  { keys, isDescending }: Request,
  offsets: View,
  order: View,
): void {
  visitOffsets(job, offsets, keys.size, null);
  const byKey = job.temporary(keys.shape, order.dtype);
  sortAxis(job, { keys, isDescending, sortedPayloads: byKey }, 0);
  const returns = indexElement(offsets.size);
  const name = `segment_at<${returns.cpp}, ${elementOf(offsets.dtype).cpp}>`;
  const found = call({ name, returns }, [
    arrayInput(byKey),
    tableInput(offsets),
    indexInput(offsets.size),
  ]);
  const segments = store(job, found, job.temporary(keys.shape, returns.dtype));
  sortAxis(job, { keys: segments, payloads: byKey, isDescending: false, sortedPayloads: order }, 0);
}

export function sortAlong(job: Job, request: Request): void {
  const { keys, along, sortedKeys, payloads, sortedPayloads } = request;
  const isAxis = typeof along === 'number';
  if (isAxis && (!payloads || isWord(elementOf(payloads.dtype))))
    return sortAxis(job, request, along);

  const axis = isAxis ? along : 0;
  const order =
    (!payloads && sortedPayloads) ||
    job.temporary(keys.shape, indexElement((keys.shape[axis] as number) - 1).dtype);
  if (isAxis) sortAxis(job, { ...request, payloads: undefined, sortedPayloads: order }, axis);
  else orderSegments(job, request, along, order);
  if (sortedKeys && !isAxis) gatherAlongInto(job, keys, order, axis, sortedKeys);
  if (payloads && sortedPayloads) gatherAlongInto(job, payloads, order, axis, sortedPayloads);
}
