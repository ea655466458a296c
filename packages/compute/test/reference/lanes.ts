// The groups of elements that a function works on one by one, as their places in C order.
import { placesOf, sizeOf, stridesOf } from '../support/host-array.js';

export const axisOf = (shape, axis) => (axis < 0 ? axis + shape.length : axis);

export function axesOf(shape, axis) {
  if (axis === undefined) return [...shape.keys()];
  return [...shape.keys()].filter((each) => [axis].flat().some((a) => axisOf(shape, a) === each));
}

export function lanesAlong(shape, axis) {
  const inner = axesOf(shape, axis);
  const outer = [...shape.keys()].filter((each) => !inner.includes(each));
  const arranged = (list, axes = [...outer, ...inner]) => axes.map((each) => list[each]);
  const places = placesOf(arranged(shape), arranged(stridesOf(shape)));
  const [count, length] = [outer, inner].map((axes) => sizeOf(arranged(shape, axes)));
  return Array.from({ length: count }, (_, i) => places.subarray(i * length, (i + 1) * length));
}

export function segmentsOf(length, bounds) {
  const [places, at] = [placesOf([length], [1]), Array.from(bounds, Number)];
  return at.slice(1).map((end, i) => places.subarray(at[i], end));
}

/** For scans and sorts, in which every element belongs to a lane. */
export function coveringLanes({ shape }, { axis = -1, offsets }) {
  return offsets ? segmentsOf(shape[0], [0, ...offsets.data, shape[0]]) : lanesAlong(shape, axis);
}
