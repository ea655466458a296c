// The arrays that the reference works on.
import { typeOf } from './dtypes.js';

export const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);
export const stridesOf = (shape) => shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));

/** Where each element of a layout lies, in C order. */
export function placesOf(shape, strides, start = 0) {
  const places = new Int32Array(sizeOf(shape));
  if (places.length === 0) return places;
  places[0] = start;
  for (let axis = shape.length - 1, known = 1; axis >= 0; known *= shape[axis--]) {
    const [end, stride] = [known * shape[axis], strides[axis]];
    for (let i = known; i < end; i++) places[i] = places[i - known] + stride;
  }
  return places;
}

/** JavaScript values in C order. `valueAt` is called in that order, and its results are converted. */
export class HostArray {
  /** An axis along which nothing changes, so that the device's copy can be a broadcast. */
  repeatedAxis?: number;
  /** The arguments of the `lazy` that stands for it on the device. */
  lazyArguments?: unknown[];
  dtype;
  shape;
  data;

  constructor(dtype, shape, valueAt = (_index) => typeOf(dtype).zero) {
    const { Data, store } = typeOf(dtype);
    const data = new Data(sizeOf(shape));
    for (let i = 0; i < data.length; i++) data[i] = store(valueAt(i));
    [this.dtype, this.shape, this.data] = [dtype, shape, data];
  }

  take(places, shape = [places.length]) {
    return new HostArray(this.dtype, shape, (i) => this.data[places[i]]);
  }

  broadcastTo(shape) {
    const own = stridesOf(this.shape).map((stride, axis) => (this.shape[axis] === 1 ? 0 : stride));
    const added = shape.slice(own.length).fill(0);
    return this.take(placesOf(shape, [...added, ...own]), shape);
  }
}

export const arrayOf = (dtype, values, shape = [values.length]) =>
  new HostArray(dtype, shape, (i) => values[i]);
