import { typeOf } from '../support/dtypes.js';
import { HostArray, sizeOf } from '../support/host-array.js';
import { axisOf } from './lanes.js';

/** For each element of a gather, the place in `x` that it names, or -1. */
function placesTaken({ shape }, axis, count, indexAt) {
  const at = axisOf(shape, axis);
  const [outer, extent, inner] = [
    sizeOf(shape.slice(0, at)),
    shape[at],
    sizeOf(shape.slice(at + 1)),
  ];
  return new Int32Array(outer * count * inner).map((_, i) => {
    const row = Math.floor(i / inner);
    const index = Number(indexAt(row % count, i));
    if (index < 0 || index >= extent) return -1;
    return (Math.floor(row / count) * extent + index) * inner + (i % inner);
  });
}

const gatherShape = ({ shape }, indices, axis) =>
  shape.toSpliced(axisOf(shape, axis), 1, ...indices.shape);

function taken({ dtype, data }, shape, places) {
  const { zero } = typeOf(dtype);
  return new HostArray(dtype, shape, (i) => (places[i] < 0 ? zero : data[places[i]]));
}

export function gather(x, indices, { axis = 0 } = {}) {
  const places = placesTaken(x, axis, indices.data.length, (j) => indices.data[j]);
  return taken(x, gatherShape(x, indices, axis), places);
}

export function gatherAlong(x, indices, { axis = -1 } = {}) {
  const places = placesTaken(x, axis, indices.shape.at(axis), (_, i) => indices.data[i]);
  return taken(x, indices.shape, places);
}

export function scatter(values, indices, { into, axis = 0 }) {
  const result = new HostArray(into.dtype, into.shape, (i) => into.data[i]);
  const { data } = values.broadcastTo(gatherShape(into, indices, axis));
  const places = placesTaken(into, axis, indices.data.length, (j) => indices.data[j]);
  for (let i = 0; i < places.length; i++) if (places[i] >= 0) result.data[places[i]] = data[i];
  return result;
}
