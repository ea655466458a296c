// Arrays of plain numbers in a layout, on which a test plays the part of a library.
import { someLayout } from './layouts.js';

export const itemSizes = {
  int8: 1,
  int32: 4,
  float16: 2,
  float32: 4,
  float64: 8,
  complex64: 8,
  complex128: 16,
};

export const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);

/** In row-major order. */
export function indicesOf(shape) {
  return shape.reduce(
    (all, extent) =>
      all.flatMap((index) => Array.from({ length: extent }, (_, i) => [...index, i])),
    [[]],
  );
}

export const denseStrides = (shape) => shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));

/** Its `memory` holds NaN, so that reading what is no element shows. */
export function newArray(dtype, shape, { strides, offset, length } = someLayout(shape)) {
  const bytes = offset * itemSizes[dtype];
  const alignment = Math.min(bytes & -bytes || 16, 16);
  return { dtype, shape, strides, offset, alignment, memory: new Float64Array(length).fill(NaN) };
}

export const newDense = (dtype, shape) =>
  newArray(dtype, shape, { strides: denseStrides(shape), offset: 0, length: sizeOf(shape) });

/** An index with more axes, or beyond an extent of 1, broadcasts. */
export function placeOf({ shape, strides, offset }, index) {
  const own = index.slice(index.length - shape.length);
  return own.reduce(
    (place, i, axis) => place + (shape[axis] === 1 ? 0 : i * strides[axis]),
    offset,
  );
}

export const get = (array, index) => array.memory[placeOf(array, index)];

export function fill(array, valueAt) {
  for (const index of indicesOf(array.shape)) array.memory[placeOf(array, index)] = valueAt(index);
  return array;
}

export const elementsOf = (array) => indicesOf(array.shape).map((index) => get(array, index));

export const countWritten = ({ memory }) => memory.filter((value) => !Number.isNaN(value)).length;
