// Seeded layouts: every way that a view's elements can lie.
import assert from 'node:assert';
import { StridedMemoryView, struct } from '@cuda-ts/core';
import { below, oneIn, pick, shuffled } from '../../../../test/chance.js';

const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);

/** Strides, the first element's offset and the length of memory that holds them, all in elements. */
export function someLayout(shape, isDense = oneIn(4)) {
  const axes = [...shape.keys()];
  const swapped = [...axes.slice(0, -2), ...axes.slice(-2).reverse()];
  const order = isDense ? axes : pick([axes, axes, swapped, shuffled(axes)]);
  const strides = [];
  let [stride, offset] = [isDense || !oneIn(8) ? 1 : 2, isDense ? 0 : pick([0, 0, 1, 2, 16])];
  for (const axis of order.toReversed()) {
    const isReversed = !isDense && oneIn(12);
    strides[axis] = isReversed ? -stride : stride;
    if (isReversed) offset += Math.max(shape[axis] - 1, 0) * stride;
    stride *= Math.max(shape[axis], 1);
    if (!isDense && oneIn(3)) stride += pick([1, 3, 4, 16]);
  }
  return { strides, offset, length: offset + stride };
}

/** A device view with the elements of a host view. All the bytes around them are 0xff, which is NaN. */
export function place(stream, source, isDense?) {
  const { shape, dtype, itemSize } = source;
  const { strides, offset, length } = someLayout(shape, isDense);
  const isPacked = isDense === undefined && oneIn(25);
  const element = isPacked ? struct({ tag: 'uint8', value: dtype }, { packed: true }) : dtype;
  const memory = stream.allocate(length * (itemSize + Number(isPacked)));
  stream.fill(memory, 0xff);
  const elements = StridedMemoryView.from(memory, { dtype: element, shape, strides, offset });
  const view = isPacked ? elements.field('value') : elements;
  stream.uploadSync(source, { into: view });
  return view;
}

/** The result is `into`, if there is one, and all the bytes around it are as they were. It overwrites it. */
export function expectOnlyInto(stream, result, { into }) {
  if (!into) return;
  assert(result === into, 'The result is not into');
  const { shape, dtype } = into;
  const ones = new Uint8Array(sizeOf(shape) * into.itemSize).fill(0xff);
  stream.uploadSync(StridedMemoryView.from(ones, { dtype, shape }), { into });
  assert(
    stream.downloadSync(into.owner).every((byte) => byte === 0xff),
    'Bytes around into have changed',
  );
}

/** Mostly small, with the edges well covered. */
export function someExtent(most = 70) {
  return oneIn(25)
    ? 0
    : Math.min(pick([1, 2, 3, 4, 8, 16, 32, 64, 1 + below(most), 1 + below(most)]), most);
}

export const someBatch = () =>
  pick([[], [], [], [1], [3], [5], [2, 3], [3, 1, 2], oneIn(3) ? [0] : [4]]);

/** A batch that broadcasts to this one. */
export function narrowed(batch) {
  if (oneIn(2)) return batch;
  return batch.slice(below(batch.length + 1)).map((extent) => (oneIn(3) ? 1 : extent));
}
