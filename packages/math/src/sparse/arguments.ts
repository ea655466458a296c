// Checks what a sparse matrix is made from, as far as that needs no GPU.
import { StridedMemoryView } from '@cuda-ts/core';
import {
  checkInteger,
  checkOptions,
  closedError,
  outOfRange,
  wrongType,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { floatNames, wrongDType } from '../engine/dtypes.js';
import { mostExtent } from '../engine/layout.js';

export const indexTypes = ['int32', 'uint32', 'int64', 'uint64'] as const;

export interface Source {
  readonly shape: readonly [number, number];
  /** Whether the first array has an offset for each row, and not a row for each value. */
  readonly isCompressed: boolean;
  /** That, the columns and the values, each on the host or the device. */
  readonly arrays: readonly StridedMemoryView[];
}

/** cuSPARSE counts in 32 bits, and there is one more offset than there are rows. */
const most = mostExtent - 1;

function checkList(what: string, value: unknown, dtypes: readonly string[]): StridedMemoryView {
  if (!(value instanceof StridedMemoryView) && !ArrayBuffer.isView(value))
    throw wrongType(
      what,
      'a typed array or a view',
      value,
      value instanceof Promise ? 'Is an await missing?' : undefined,
    );
  const view =
    value instanceof StridedMemoryView
      ? (value as StridedMemoryView)
      : StridedMemoryView.from(value as Int32Array);
  if (view.closed) throw closedError(what);
  if (!dtypes.includes(view.dtype as string)) throw wrongDType(what, dtypes, value);
  if (view.shape.length !== 1) throw wrongValue(`The shape of ${what}`, 'of one axis', view.shape);
  if (view.size > mostExtent) throw outOfRange(`The length of ${what}`, 'below 2^31', view.size);
  return view;
}

export function checkSource(name: string, first: 'rows' | 'rowOffsets', data: unknown): Source {
  checkOptions(name, data, [first, 'columns', 'values', 'shape']);
  const given = data as Record<string, unknown>;
  const { shape } = given;
  if (!Array.isArray(shape) || shape.length !== 2)
    throw wrongType('shape', '[rows, columns]', shape);
  const [height, width] = [0, 1].map((i) => checkInteger(`shape[${i}]`, shape[i], 0, most)) as [
    number,
    number,
  ];
  const values = checkList('values', given.values, floatNames);
  const isCompressed = first === 'rowOffsets';
  const indices = [first, 'columns'].map((what) => {
    const view = checkList(what, given[what], indexTypes);
    const [length, reason] =
      what === 'rowOffsets'
        ? [height + 1, 'one more than there are rows']
        : [values.size, 'as that of values is'];
    if (view.size !== length)
      throw wrongValue(`The length of ${what}`, `${length}, ${reason}`, view.size);
    return view;
  });
  return { shape: [height, width], isCompressed, arrays: [...indices, values] };
}
