// What a store makes of a value, and the bytes of plain values.
import { StridedMemoryView, struct } from '@cuda-ts/core';

/** To the nearest, with ties to even. */
function rounding(digits, leastExponent, limit) {
  return (value) => {
    const size = Math.abs(value);
    if (size === 0 || !Number.isFinite(size)) return Number(value);
    let exponent = leastExponent;
    while (2 ** (exponent + 1) <= size) exponent++;
    const unit = 2 ** (exponent - digits + 1);
    const [below, rest] = [Math.floor(size / unit), (size / unit) % 1];
    const rounded = (below + Number(rest > 0.5 || (rest === 0.5 && below % 2 === 1))) * unit;
    return Math.sign(value) * (rounded >= limit ? Infinity : rounded);
  };
}

const typedArrays = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

export const storing = {
  bool: Boolean,
  float16: rounding(11, -14, 2 ** 16),
  bfloat16: rounding(8, -126, 2 ** 128),
  ...Object.fromEntries(
    Object.entries(typedArrays).map(([dtype, Type]) => {
      const cell = new Type(1);
      return [dtype, (value) => ((cell[0] = value), cell[0])];
    }),
  ),
};

export const scalarNames = Object.keys(storing);

export function zeroOf(layout) {
  if (layout.kind === 'array')
    return Array.from({ length: layout.length }, () => zeroOf(layout.element));
  if (layout.kind === 'scalar')
    return storing[layout.dtype](layout.dtype.endsWith('int64') ? 0n : 0);
  return Object.fromEntries([...layout.members].map(([name, each]) => [name, zeroOf(each)]));
}

export function shapeOf(value, rank) {
  return rank === 0 ? [] : [value.length, ...shapeOf(value[0], rank - 1)];
}

/** The elements of an argument, in order. */
export const elementsOf = (value, rank) => [value].flat(rank);

export function encode({ dtype }, elements) {
  if (typeof dtype === 'string' && dtype in typedArrays) {
    return new Uint8Array(typedArrays[dtype].from(elements).buffer);
  }
  const bytes = new Uint8Array(elements.length * struct({ only: dtype }).itemSize);
  const view = StridedMemoryView.from(bytes, { dtype });
  elements.forEach((each, i) => view.set(each, i));
  return bytes;
}

export function decode({ dtype }, bytes) {
  const { buffer } = Uint8Array.from(bytes);
  if (typeof dtype === 'string' && dtype in typedArrays) return [...new typedArrays[dtype](buffer)];
  const view = StridedMemoryView.from(buffer, { dtype });
  return Array.from({ length: view.shape[0] }, (_, i) => view.get(i));
}
