import fc from 'fast-check';

export const counting = (length) => Int32Array.from({ length }, (_, i) => i);

/** A view's elements, as nested arrays. */
export function nested(view) {
  if (view.shape.length === 0) return view.get();
  return Array.from({ length: view.shape[0] }, (_, i) => nested(view.slice(i)));
}

/** The byte offset of each element, with the last axis varying fastest. */
export function offsetsOf({ shape, byteStrides, byteOffset }) {
  return shape.reduce(
    (offsets, extent, axis) =>
      offsets.flatMap((at) => Array.from({ length: extent }, (_, i) => at + i * byteStrides[axis])),
    [byteOffset],
  );
}

/** Copies element by element between the bytes under two views. */
export function copyByHand(from, fromBytes, to, toBytes) {
  const [sources, before] = [offsetsOf(from), fromBytes.slice()];
  offsetsOf(to).forEach((at, i) => {
    toBytes.set(before.subarray(sources[i], sources[i] + to.itemSize), at);
  });
}

/** Ways to lay out `shape`: the extents of a dense array, and how to carve the view from that. */
export function carvings(shape, steps = [1, 1, 1, -1, 2, -3]) {
  const each = (arbitrary) => fc.tuple(...shape.map(() => arbitrary));
  const axes = shape.map((_, axis) => axis);
  return fc
    .record({
      order: fc.shuffledSubarray(axes, { minLength: axes.length }),
      step: each(fc.constantFrom(...steps)),
      margin: each(fc.constantFrom(0, 0, 1, 4)),
    })
    .map(({ order, step, margin }) => ({
      extents: order.map((axis) => shape[axis] * Math.abs(step[axis]) + margin[axis]),
      carve: (whole) =>
        whole
          .permute(axes.map((axis) => order.indexOf(axis)))
          .slice(...axes.map((axis) => ({ start: margin[axis] })))
          .slice(...axes.map((axis) => ({ step: step[axis] }))),
    }));
}
