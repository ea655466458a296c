import { readFileSync } from 'node:fs';
import {
  array,
  describeDType,
  parseDType,
  pointer,
  StridedMemoryView,
  struct,
} from '@cuda-ts/core';
import { describe, expect, test } from 'vitest';
import { nested } from './views/elements.js';

const { cases } = JSON.parse(
  readFileSync(new URL('data/structured-dtypes.json', import.meta.url), 'utf8'),
);

function fieldsOf({ fields = [] }) {
  return fields.map(({ dtype, ...field }) => ({
    ...field,
    typestr: describeDType(dtype).typestr,
    ...(dtype.fields && { fields: fieldsOf(dtype) }),
  }));
}

describe.each(cases)('$name', ({ typestr, descr, itemsize, fields }) => {
  const data = Uint8Array.from({ length: 3 * itemsize }, (_, i) => i % 100);
  const view = StridedMemoryView.fromArrayInterface({ shape: [3], typestr, descr, data });

  test('is read and written as NumPy does', () => {
    expect([view.itemSize, fieldsOf(view.dtype)]).toEqual([itemsize, fields]);
    expect(view.toArrayInterface()).toMatchObject({ shape: [3], typestr, descr, strides: null });
  });

  test('has a view for each field, and records that can be copied as objects', () => {
    view.set(view.get(1), 2);
    expect(view.get(2)).toEqual(view.get(1));
    for (const { name, offset, shape } of fields) {
      expect(view.field(name)).toMatchObject({ byteOffset: offset, shape: [3, ...shape] });
      expect(nested(view.field(name).slice(2))).toEqual(view.get(1)[name]);
    }
  });
});

test('a titled field answers to both its names, and keeps its title', () => {
  const description = { typestr: '|V4', descr: [[['Mass in kg', 'm'], '<f4']] };
  const dtype = parseDType(description);
  expect(dtype.fields).toEqual([
    { name: 'm', title: 'Mass in kg', offset: 0, dtype: 'float32', shape: [] },
  ]);
  expect(describeDType(dtype)).toEqual(description);
  const view = StridedMemoryView.from(Float32Array.of(2.5), { dtype });
  expect([view.field('m').get(0), view.field('Mass in kg').get(0)]).toEqual([2.5, 2.5]);
});

test('a field of a packed record writes its own bytes alone', () => {
  const bytes = new Uint8Array(6).fill(9);
  const dtype = struct({ tag: 'uint8', n: 'uint16' }, { packed: true });
  const n = StridedMemoryView.from(bytes, { dtype }).slice({ step: -1 }).field('n');
  n.set(0x0102, 0);
  expect([[...bytes], n.byteStrides, n.strides]).toEqual([[9, 9, 9, 9, 2, 1], [-3], [-1.5]]);
  expect([...n.clone().toTypedArray()]).toEqual([0x0102, 0x0909]);
});

test.each([
  ['>i4', -2, 'fffffffe'],
  ['>f8', 1.5, '3ff8000000000000'],
  ['>c8', { re: 1, im: -2 }, '3f800000c0000000'],
  ['complex64', { re: 1, im: -2 }, '0000803f000000c0'],
  ['<M8[ns]', -2n, 'feffffffffffffff'],
  ['>m8[25s]', 1n, '0000000000000001'],
  ['<U3', 'é😀', 'e900000000f6010000000000'],
  ['>U1', 'a', '00000061'],
  ['|S2', Uint8Array.of(104, 105), '6869'],
])('%s has the right bytes', (dtype, value, hex) => {
  const bytes = Buffer.alloc(hex.length / 2, 0xaa);
  const view = StridedMemoryView.from(bytes, { dtype });
  view.set(value, 0);
  expect([bytes.toString('hex'), view.get(0)]).toEqual([hex, value]);
});

test('the parts of a complex number are fields', () => {
  const view = StridedMemoryView.from(Float64Array.of(1, 2, 3, 4), { dtype: 'complex128' });
  expect([nested(view.field('re')), nested(view.field('im'))].join(' ')).toBe('1,3 2,4');
});

test('vectors are written as arrays, and pointers as integers', () => {
  const dtype = struct({ a: 'bool', b: array('int16x2', 3), c: pointer('int8') });
  expect(describeDType(dtype).descr).toEqual([
    ['a', '|b1'],
    ['', '|V3'],
    ['b', '<i2', [3, 2]],
    ['c', '<u8'],
  ]);
});

const circular = [];
circular.push(['a', circular]);
let huge = [['a', '|u1']];
for (let i = 0; i < 30; i++) huge = ['a', 'b'].map((name) => [name, huge]);
const record = (...descr) => parseDType({ typestr: '|V8', descr });

test.each([
  ...['|O8', '<f16', '<i3', 'f4', '<f4[ns]', '|V0', '<M4', 4].map((typestr) => [
    () => parseDType({ typestr }),
    'typestr must be a typestr',
  ]),
  [() => record(['a', '<i4']), 'size of descr must be 8'],
  [() => record(['a', '<i4'], [['a', 'b'], '<i4']), 'name in descr[1] must be a new one'],
  [() => record(['a']), 'descr[0] must be [name, type]'],
  [() => record([1, '<i8']), 'name in descr[0] must be a string'],
  [() => record(['a', '<i4', [-2]]), 'shape in descr[0][0] must be an integer'],
  [() => record(['a', '<i4', [2 ** 40, 2 ** 40]]), 'size of a dtype'],
  [() => record(...circular), 'nesting of descr must be at most 32'],
  [() => record(...huge), 'at most 16384'],
  [() => describeDType('bfloat16'), 'NumPy has no bfloat16'],
  [() => describeDType('int8x2'), 'no vector or array'],
  [() => StridedMemoryView.from(new Uint8Array(4), { dtype: '<f4' }), 'must be a dtype'],
  [() => StridedMemoryView.from(new Uint8Array(4), { dtype: '<U1' }).set('ab', 0), 'at most 1'],
  [() => StridedMemoryView.from(new Uint8Array(8)).field('x'), 'of records'],
  [() => StridedMemoryView.from(new Uint8Array(8), { dtype: 'complex64' }).field(), 're, im'],
])('mistake %# is refused', (action, message) => {
  expect(action).toThrow(message);
});

test('set leaves alone the fields that a descr shows only as padding', () => {
  const data = Int32Array.of(1, 2, 3, 4, 5, 6);
  const inner = [
    ['a', '<i4'],
    ['', '|V4'],
  ];
  const descr = [
    ['pair', inner, [2]],
    ['', '|V4'],
    ['c', '<i4'],
  ];
  const view = StridedMemoryView.fromArrayInterface({ shape: [1], typestr: '|V24', descr, data });
  view.set({ pair: [{ a: 7 }, { a: 8 }], c: 9 }, 0);
  expect([...data]).toEqual([7, 2, 8, 4, 5, 9]);
});
