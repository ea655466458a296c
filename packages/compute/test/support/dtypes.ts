// What each dtype holds, how a value is converted to it, and how it lies in memory.
import { struct } from '@cuda-ts/core';

export const integers = [8, 16, 32, 64].flatMap((bits) => [`int${bits}`, `uint${bits}`]);
export const floats = ['float16', 'bfloat16', 'float32', 'float64'];
export const reals = ['bool', ...integers, ...floats];

export const isInteger = (dtype) => integers.includes(dtype);
export const isFloat = (dtype) => floats.includes(dtype);
export const isHalf = (dtype) => dtype === 'float16' || dtype === 'bfloat16';
export const isWide = (dtype) => dtype === 'int64' || dtype === 'uint64';
export const isComplex = (dtype) => dtype === 'complex64' || dtype === 'complex128';

export const nameOf = (dtype) =>
  typeof dtype === 'string' ? dtype : `{${Object.keys(dtype.members).join()}}`;

export function limitsOf(dtype) {
  if (dtype === 'bool') return [false, true];
  if (isFloat(dtype)) return [-Infinity, Infinity];
  const span = 1n << BigInt(8 * typeOf(dtype).size);
  const limits = dtype.startsWith('u') ? [0n, span - 1n] : [-span / 2n, span / 2n - 1n];
  return isWide(dtype) ? limits : limits.map(Number);
}

/** Rounds to odd, so that a second rounding to fewer bits is as good as a single one. */
function roughly(value) {
  if (typeof value !== 'bigint' || (value < 2 ** 53 && value > -(2 ** 53))) return Number(value);
  return Number((value >> 11n) | (value & 2047n ? 1n : 0n)) * 2048;
}

function toBigInt(value) {
  if (typeof value !== 'number') return BigInt(value);
  return Number.isFinite(value) ? BigInt(Math.trunc(value)) : 0n;
}

const low32 = (value) => Number(typeof value === 'bigint' ? BigInt.asIntN(32, value) : value);

export const isTruthy = (value) =>
  typeof value === 'object' ? Boolean(value.re || value.im) : Boolean(value);

function native(Type, store) {
  const name = Type.name.replace('Array', '');
  const [get, set] = [DataView.prototype[`get${name}`], DataView.prototype[`set${name}`]];
  return {
    size: Type.BYTES_PER_ELEMENT,
    Data: Type,
    zero: store(0),
    store,
    read: (bytes, at) => get.call(bytes, at, true),
    write: (bytes, at, value) => set.call(bytes, at, value, true),
  };
}

function half(fractionBits) {
  const [one, lowest] = [2 ** fractionBits, 2 - 2 ** (14 - fractionBits)];
  const infinity = 0x8000 - one;
  const magnitudes = Float64Array.from({ length: 0x8000 }, (_, bits) => {
    if (bits >= infinity) return bits === infinity ? Infinity : NaN;
    const binade = Math.max((bits >> fractionBits) - 1, 0);
    return (bits / one - binade) * 2 ** (binade + lowest);
  });
  const decode = (bits) => (bits < 0x8000 ? magnitudes[bits] : -magnitudes[bits - 0x8000]);
  function encode(value) {
    if (Number.isNaN(value)) return 0x7fff;
    const magnitude = Math.abs(value);
    let below = 0;
    for (let step = 0x4000; step > 0; step >>= 1) {
      if (below + step < infinity && magnitudes[below + step] <= magnitude) below += step;
    }
    const gap = 2 ** (Math.max((below >> fractionBits) - 1, 0) + lowest) / one;
    const excess = magnitude - magnitudes[below] - gap / 2;
    const nearest = below + (excess > 0 || (excess === 0 && below % 2) ? 1 : 0);
    return nearest + (value < 0 || Object.is(value, -0) ? 0x8000 : 0);
  }
  return {
    size: 2,
    Data: Float32Array,
    zero: 0,
    store: (value) => decode(encode(roughly(value))),
    read: (bytes, at) => decode(bytes.getUint16(at, true)),
    write: (bytes, at, value) => bytes.setUint16(at, encode(value), true),
  };
}

function composite({ fields, itemSize }, isTuple = false) {
  const parts = fields.map((field) => ({ ...field, type: typeOf(field.dtype) }));
  function build(valueOf) {
    const value = isTuple ? [] : {};
    for (const part of parts) value[part.name] = valueOf(part);
    return value;
  }
  return {
    size: itemSize,
    Data: Array,
    zero: build(({ type }) => type.zero),
    build,
    store: (value) => build(({ name, type }) => type.store(value[name])),
    read: (bytes, at) => build(({ offset, type }) => type.read(bytes, at + offset)),
    write(bytes, at, value) {
      for (const { name, offset, type } of parts) type.write(bytes, at + offset, value[name]);
    },
  };
}

function complex(part) {
  const type = composite(struct({ re: part, im: part }));
  const store = (value) => type.store(typeof value === 'object' ? value : { re: value, im: 0 });
  return { ...type, store };
}

function vector(name) {
  const [part, length] = name.split('x');
  const { size } = typeOf(part);
  const fieldAt = (_, i) => ({ name: i, offset: i * size, dtype: part });
  const fields = Array.from({ length: Number(length) }, fieldAt);
  return composite({ fields, itemSize: fields.length * size }, true);
}

const types = new Map();
for (const [name, type] of Object.entries({
  bool: {
    size: 1,
    Data: Array,
    zero: false,
    store: isTruthy,
    // Any other byte is to show as wrong.
    read: (bytes, at) => [false, true][bytes.getUint8(at)] ?? bytes.getUint8(at),
    write: (bytes, at, value) => bytes.setUint8(at, Number(value)),
  },
  int8: native(Int8Array, (value) => (low32(value) << 24) >> 24),
  uint8: native(Uint8Array, (value) => low32(value) & 0xff),
  int16: native(Int16Array, (value) => (low32(value) << 16) >> 16),
  uint16: native(Uint16Array, (value) => low32(value) & 0xffff),
  int32: native(Int32Array, (value) => low32(value) | 0),
  uint32: native(Uint32Array, (value) => low32(value) >>> 0),
  int64: native(BigInt64Array, (value) => BigInt.asIntN(64, toBigInt(value))),
  uint64: native(BigUint64Array, (value) => BigInt.asUintN(64, toBigInt(value))),
  float16: half(10),
  bfloat16: half(7),
  float32: native(Float32Array, (value) => Math.fround(roughly(value))),
  float64: native(Float64Array, Number),
})) {
  types.set(name, type);
}
types.set('complex64', complex('float32')).set('complex128', complex('float64'));

/** `store` converts as a typed array's store does, and `Data` can hold the results. */
export function typeOf(dtype) {
  if (!types.has(dtype)) {
    types.set(dtype, typeof dtype === 'string' ? vector(dtype) : composite(dtype));
  }
  return types.get(dtype);
}
