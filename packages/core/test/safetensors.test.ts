import { readFileSync, truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { StridedMemoryView, struct } from '@cuda-ts/core';
import {
  loadSafetensors,
  loadSafetensorsSync,
  saveSafetensors,
  saveSafetensorsSync,
} from '@cuda-ts/core/files';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pattern, sameBytes, seeded, thrownBy } from '../../../test/support.js';
import { fileWith, newPath, npy, safetensors, safetensorsWith } from './files/samples.js';
import { counting, nested } from './views/elements.js';

const load = (bytes, options?) => loadSafetensorsSync(null, fileWith(bytes), options);
const refusal = (bytes, options?) => thrownBy(() => load(bytes, options));
const valuesOf = ({ tensors }) =>
  Object.entries(tensors).map(([name, view]) => [name, nested(view)]);

const model = safetensors(
  [
    ['flag', 'BOOL', [], Uint8Array.of(1)],
    ['weight', 'I32', [2, 2], counting(4)],
    ['none', 'F32', [0, 3], counting(0)],
    ['half', 'BF16', [1], Uint16Array.of(0x3fc0)],
  ],
  { format: 'pt' },
);

describe('loading', () => {
  test('gives every tensor, aligned or not, and the metadata', async () => {
    for (const loaded of [load(model), await loadSafetensors(null, fileWith(model))]) {
      expect(valuesOf(loaded)).toEqual([
        ['flag', true],
        [
          'weight',
          [
            [0, 1],
            [2, 3],
          ],
        ],
        ['none', []],
        ['half', [1.5]],
      ]);
      expect([loaded.tensors.half.dtype, loaded.metadata]).toEqual(['bfloat16', { format: 'pt' }]);
    }
    expect(load(safetensors([], null))).toEqual({ tensors: {}, metadata: {} });
  });

  test('the header may list the tensors in any order', () => {
    const entry = (start) => ({ dtype: 'I32', shape: [], data_offsets: [start, start + 4] });
    const file = safetensorsWith({ b: entry(4), a: entry(0) }, counting(2));
    expect(valuesOf(load(file))).toEqual([
      ['b', 1],
      ['a', 0],
    ]);
  });

  test('names chooses, as a list or as a function', () => {
    expect(valuesOf(load(model, { names: ['half', 'flag', 'half'] }))).toEqual([
      ['half', [1.5]],
      ['flag', true],
    ]);
    const asked = {};
    const { tensors } = load(model, {
      names: (name, info) => (asked[name] = info).dtype === 'I32',
    });
    expect(Object.keys(tensors)).toEqual(['weight']);
    expect(asked.none).toEqual({ dtype: 'F32', shape: [0, 3], byteLength: 0 });
    for (const name of ['bias', 'constructor', '__metadata__']) {
      expect(refusal(model, { names: [name] })).toMatchObject({
        code: 'ERR_TENSOR_NOT_FOUND',
        message: expect.stringContaining(`no tensor "${name}". It has [ 'flag', 'weight'`),
      });
    }
  });

  test('a dtype that arrays lack is refused, left out, or loaded as bytes', () => {
    const file = safetensors([
      ['eight', 'F8_E4M3', [1, 2], Uint8Array.of(1, 2)],
      ['four', 'F4', [2, 2], Uint8Array.of(3, 4)],
      ['later', 'Q3', [8], Uint8Array.of(5, 6, 7)],
      ['scale', 'F32', [], Float32Array.of(0.5)],
    ]);
    expect(refusal(file)).toMatchObject({
      code: 'ERR_UNSUPPORTED_DTYPE',
      message: expect.stringMatching(/"eight" .* is F8_E4M3.*names.*raw: true/),
    });
    expect(valuesOf(load(file, { names: ['scale'] }))).toEqual([['scale', 0.5]]);
    const values = valuesOf(load(file, { raw: true })).map(([, each]) => each);
    expect(values).toEqual([[[1, 2]], [3, 4], [5, 6, 7], 0.5]);
  });

  test('onProgress counts from nothing to the bytes of the chosen tensors', async () => {
    const sizes = { a: 9_000_001, b: 5, c: 7 };
    const file = safetensors(
      Object.entries(sizes).map(([name, n]) => [name, 'U8', [n], pattern(n)]),
    );
    const seen = [];
    await loadSafetensors(null, fileWith(file), {
      names: ['a', 'c'],
      onProgress: (each) => seen.push(each),
    });
    const total = sizes.a + sizes.c;
    expect([seen[0], seen.at(-1)]).toEqual([
      { loaded: 0, total },
      { loaded: total, total },
    ]);
    expect(seen.length).toBeGreaterThan(3);
    expect(seen.every(({ loaded }, i) => i === 0 || loaded > seen[i - 1].loaded)).toBe(true);
  });
});

describe('refusing', () => {
  const u8 = (start, end, shape = [end - start]) => ({
    dtype: 'U8',
    shape,
    data_offsets: [start, end],
  });
  const of = (header, length = 4) => safetensorsWith(header, pattern(length));

  test.each([
    ['a pointer', 'version https://git-lfs.github.com/spec/v1\n', 'Git LFS pointer'],
    ['an index', '{\n  "metadata": {}, "weight_map": {}}', 'index of a sharded model'],
    ['a .npy file', npy('<i4', [0]), 'Use loadNpy()'],
    ['GGUF', 'GGUF\x03\0\0\0\0\0', 'GGUF'],
    ['gzip', gzipSync(model), 'gzip'],
    ['a vast header', Buffer.alloc(20, 0xfe), 'and the limit is 100000000'],
    ['a list', of('[]'), 'not a JSON object'],
    ['broken JSON', of('{"a":'), 'its header is not JSON'],
    ['broken UTF-8', of(Buffer.from('{"\xff":1}', 'latin1')), 'its header is not JSON'],
    ['no entry', of({ a: null }), 'the tensor "a" has no dtype'],
    ['a fraction', of({ a: u8(0, 4, [0.5, 8]) }), 'the shape of the tensor "a" is [ 0.5, 8 ]'],
    ['offsets in reverse', of({ a: u8(4, 0, [4]) }), 'data_offsets of the tensor "a" are [ 4, 0 ]'],
    ['a wrong size', of({ a: u8(0, 4, [5]) }), 'has 4 bytes, but U8 with shape [5] takes 5'],
    ['a petabyte', of({ a: u8(0, 2 ** 50) }), 'it is truncated. The tensor "a" ends at'],
    ['an overlap', of({ a: u8(0, 3), b: u8(2, 4) }), 'the tensor "b" overlaps another'],
    ['a gap', of({ a: u8(0, 1), b: u8(3, 4) }), '2 bytes before the tensor "b" are unused'],
    ['bytes to spare', of({ a: u8(0, 1) }), '3 bytes follow its last tensor'],
    ['metadata of numbers', of({ __metadata__: { step: 1 } }, 0), 'not an object of strings'],
  ])('%s, whichever tensors are wanted', (_, bytes, reason) => {
    const { code, message } = refusal(bytes, { names: [] });
    expect([code, message]).toEqual(['ERR_INVALID_FILE', expect.stringContaining(reason)]);
  });

  test('a file that ends anywhere too soon', () => {
    const path = fileWith(model);
    for (let length = model.length - 1; length > 0; length--) {
      truncateSync(path, length);
      expect(thrownBy(() => loadSafetensorsSync(null, path)).message).toContain('it is truncated');
    }
  });
});

describe('saving', () => {
  test('puts the widest elements first, after a padded header', async () => {
    const path = newPath();
    const pairs = StridedMemoryView.from(counting(4), { dtype: 'int32x2' }).slice({ step: -1 });
    const tensors = new Map([
      ['a', Uint8Array.of(9)],
      ['b', pairs],
    ]);
    await saveSafetensors(null, path, tensors, { metadata: { k: 'v' } });
    const header =
      '{"__metadata__":{"k":"v"},"b":{"dtype":"I32","shape":[2,2],"data_offsets":[0,16]},' +
      '"a":{"dtype":"U8","shape":[1],"data_offsets":[16,17]}}';
    const data = Buffer.concat([Buffer.from(Int32Array.of(2, 3, 0, 1).buffer), Buffer.of(9)]);
    expect(readFileSync(path)).toEqual(
      safetensorsWith(header.padEnd(8 * Math.ceil(header.length / 8)), data),
    );
  });

  test('any names, dtypes, shapes and metadata come back', () => {
    const path = newPath();
    const names = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.constantFrom('__proto__', 'toJSON', 'then', '7'),
    );
    const views = fc
      .record({
        dtype: fc.constantFrom(
          'bool',
          'int8',
          'uint16',
          'bfloat16',
          'float32',
          'int64',
          'complex64',
        ),
        shape: fc.array(fc.nat(4), { maxLength: 3 }),
      })
      .map((options) => StridedMemoryView.from(pattern(512, options.shape.length), options));
    const byName = (values) =>
      fc.array(fc.tuple(names, values)).map((all) => Object.fromEntries(all));
    const described = (all) =>
      new Map(
        Object.entries(all).map(([name, view]) => [name, [view.dtype, view.shape, view.bytes()]]),
      );
    fc.assert(
      fc.property(byName(views), byName(names), (tensors, metadata) => {
        saveSafetensorsSync(null, path, tensors, { metadata });
        const back = loadSafetensorsSync(null, path);
        expect(described(back.tensors)).toEqual(described(tensors));
        expect(Object.entries(back.metadata)).toEqual(Object.entries(metadata));
        expect(Object.getPrototypeOf(back.tensors)).toBe(null);
      }),
      { ...seeded, numRuns: 60 },
    );
  });

  test('thousands of small tensors and a large one come back', async () => {
    const path = newPath();
    const arrays = Array.from({ length: 3000 }, (_, i) => pattern(i === 1500 ? 9_000_001 : i, i));
    await saveSafetensors(null, path, Object.fromEntries(arrays.entries()));
    const { tensors } = await loadSafetensors(null, path);
    expect(arrays.filter((each, i) => !sameBytes(each, tensors[i].bytes()))).toEqual([]);
  });

  const typed = (dtype) => ({ x: StridedMemoryView.from(new Uint8Array(16), { dtype }) });
  test.each([
    [typed('complex128'), {}, 'ERR_UNSUPPORTED_DTYPE', 'tensors["x"] is complex128'],
    [typed('>f4'), {}, 'ERR_UNSUPPORTED_DTYPE', 'is >f4'],
    [typed(struct({ a: 'int32' })), {}, 'ERR_UNSUPPORTED_DTYPE', 'is struct'],
    [{ x: [1] }, {}, 'ERR_INVALID_ARG_TYPE', 'tensors["x"] must be a DeviceArray'],
    [typed('uint8').x, {}, 'ERR_INVALID_ARG_TYPE', 'tensors must be an object or a Map'],
    [{ __metadata__: counting(1) }, {}, 'ERR_INVALID_ARG_VALUE', '__metadata__'],
    [{ '\ud800': counting(1) }, {}, 'ERR_INVALID_ARG_VALUE', 'well-formed Unicode'],
    [{}, { metadata: { step: 1 } }, 'ERR_INVALID_ARG_TYPE', 'metadata["step"] must be a string'],
  ])('misuse %# is refused', (tensors, options, code, text) => {
    const error = thrownBy(() => saveSafetensorsSync(null, newPath(), tensors, options));
    expect([error.code, error.message]).toEqual([code, expect.stringContaining(text)]);
  });
});
