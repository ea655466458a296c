// Host arrays on the device in seeded layouts, and back. Only whole buffers are transferred.
import { StridedMemoryView, struct } from '@cuda-ts/core';
import { below, oneIn, pick, shuffled } from '../../../../test/chance.js';
import { typeOf } from './dtypes.js';
import { placesOf, sizeOf } from './host-array.js';

/** In every byte that is no element's. */
const filler = 0xa5;

const layouts = {
  dense: {},
  offset: { start: 1 },
  reversed: { step: () => -1 },
  stepped: { step: () => 2 },
  permuted: { order: shuffled },
  padded: { padding: 1 },
  field: { isField: true },
  mixed: { start: 3, step: () => pick([1, 1, -1, -2]), order: shuffled },
};

/** A view of new memory, which is its `owner`. */
export function newView(stream, dtype, shape, name = oneIn(3) ? 'dense' : anyLayout()) {
  const { start = 0, step = () => 1, order = (axes) => axes, padding = 0, isField } = layouts[name];
  const strides = shape.map(() => 0);
  let [offset, span] = [start, 1];
  for (const axis of order([...shape.keys()].reverse())) {
    const extent = Math.max(shape[axis], 1);
    strides[axis] = span * (extent > 1 ? step() : 1);
    if (strides[axis] < 0) offset -= strides[axis] * (extent - 1);
    span = Math.abs(strides[axis]) * extent + padding;
  }
  const element = isField ? struct({ before: 'uint8', value: dtype }, { packed: true }) : dtype;
  const buffer = stream.allocate(
    (start + span + below(2)) * typeOf(dtype).size * (isField ? 2 : 1),
  );
  stream.fill(buffer, filler);
  const view = StridedMemoryView.from(buffer, { dtype: element, shape, strides, offset });
  return isField ? view.field('value') : view;
}

export const layoutNames = Object.keys(layouts);
const anyLayout = () => pick(layoutNames);

const bytePlacesOf = (view) => placesOf(view.shape, view.byteStrides, view.byteOffset);

/** It sets the rest of the view's buffer to the filler. */
export function write(stream, view, { dtype, data }) {
  const bytes = new Uint8Array(view.owner.byteLength).fill(filler);
  const [memory, places, type] = [new DataView(bytes.buffer), bytePlacesOf(view), typeOf(dtype)];
  for (let i = 0; i < places.length; i++) type.write(memory, places[i], data[i]);
  stream.uploadSync(bytes, { into: view.owner });
  return view;
}

export function upload(stream, array, layout?) {
  const { dtype, shape, repeatedAxis } = array;
  if (repeatedAxis === undefined || layout) {
    return write(stream, newView(stream, dtype, shape, layout), array);
  }
  const view = newView(stream, dtype, shape.with(repeatedAxis, 1));
  return write(stream, view.broadcastTo(shape), array);
}

/** Its elements, and the first byte between or around them that is not the filler, or -1. */
export async function read(stream, view) {
  const bytes = await stream.download(view.owner);
  const memory = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const [places, type] = [bytePlacesOf(view), typeOf(view.dtype)];
  const data = new type.Data(sizeOf(view.shape));
  for (let i = 0; i < places.length; i++) data[i] = type.read(memory, places[i]);
  function strayByte() {
    const { size } = type;
    for (const place of places) for (let i = 0; i < size; i++) bytes[place + i] = filler;
    for (let i = 0; i < bytes.length; i++) if (bytes[i] !== filler) return i;
    return -1;
  }
  return { data, strayByte };
}
