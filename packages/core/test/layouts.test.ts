import { readFileSync } from 'node:fs';
import { array, StridedMemoryView } from '@cuda-ts/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support.js';
import { carvings, counting, nested, offsetsOf } from './views/elements.js';

const { cases } = JSON.parse(
  readFileSync(new URL('data/strided-layouts.json', import.meta.url), 'utf8'),
);

const operations = {
  slice: (view, args) => view.slice(...args),
  permute: (view, args) => view.permute(args),
  reshape: (view, args) => view.reshape(args),
  broadcast: (view, args) => view.broadcastTo(args),
  squeeze: (view, args) => view.squeeze(args.length > 0 ? args : undefined),
};
const origin = 100;

function apply({ shape, strides, itemsize, op, args }) {
  const options = { dtype: array('uint8', itemsize), shape, strides, offset: origin };
  return operations[op](StridedMemoryView.from(new Uint8Array(4096), options), args);
}

/** Without the strides and the offset that address nothing. */
function meaningful({ shape, strides, offset, ...flags }) {
  const place = { offset, strides: strides.filter((_, axis) => shape[axis] > 1) };
  return { shape, ...flags, ...(!shape.includes(0) && place) };
}

test.each(cases.filter((each) => each.expect !== 'needs-copy'))(
  '$op of $shape by $args is as in NumPy',
  (example) => {
    const view = apply(example);
    const actual = {
      shape: view.shape,
      strides: view.strides,
      offset: view.byteOffset / view.itemSize - origin,
      cContiguous: view.isContiguous('C'),
      fContiguous: view.isContiguous('F'),
    };
    expect(meaningful(actual)).toEqual(meaningful(example.expect));
  },
);

test.each(cases.filter((each) => each.expect === 'needs-copy'))(
  '$shape with strides $strides cannot become $args',
  (example) => {
    expect(() => apply(example)).toThrow(expect.objectContaining({ code: 'ERR_NOT_CONTIGUOUS' }));
  },
);

const shapes = fc.array(fc.integer({ min: 1, max: 4 }), { maxLength: 4 });
const views = shapes.chain(carvings).map(({ extents, carve }) => {
  const size = extents.reduce((a, b) => a * b, 1);
  return carve(StridedMemoryView.from(counting(size), { shape: extents }));
});

test('a view flattens exactly when its elements are evenly spaced', () => {
  fc.assert(
    fc.property(views, (view) => {
      const offsets = offsetsOf(view);
      const even = offsets.every(
        (at, i) => i < 2 || at - offsets[i - 1] === offsets[1] - offsets[0],
      );
      let flat;
      try {
        flat = offsetsOf(view.flatten());
      } catch (error) {
        flat = error.code;
      }
      expect(flat).toEqual(even ? offsets : 'ERR_NOT_CONTIGUOUS');
    }),
    seeded,
  );
});

test('a clone has the same elements, and no gaps', () => {
  fc.assert(
    fc.property(views, (view) => {
      const wide = view.broadcastTo([2, ...view.shape]);
      expect([...wide.clone().toTypedArray()]).toEqual(offsetsOf(wide).map((at) => at / 4));
    }),
    seeded,
  );
  const large = StridedMemoryView.from(counting(600_000), { shape: [200_000, 3] }).permute([1, 0]);
  const copy = large.clone().toTypedArray();
  expect(copy.every((value, i) => value === (i % 200_000) * 3 + Math.floor(i / 200_000))).toBe(
    true,
  );
});

test('a view is unique exactly when no two elements meet', () => {
  const stride = fc.integer({ min: -7, max: 7 });
  fc.assert(
    fc.property(shapes, fc.tuple(stride, stride, stride, stride), (shape, all) => {
      const options = { shape, strides: all.slice(0, shape.length), offset: 100 };
      const view = StridedMemoryView.from(counting(200), options);
      const offsets = offsetsOf(view);
      expect(view.isUnique()).toBe(new Set(offsets).size === view.size);
      expect(view.byteSpan).toEqual({ start: Math.min(...offsets), end: Math.max(...offsets) + 4 });
    }),
    seeded,
  );
});

const matrix = StridedMemoryView.from(counting(6), { shape: [2, 3], order: 'F' });

test('axes are added and joined, and elements repacked', () => {
  expect(nested(matrix.slice(1))).toEqual([1, 3, 5]);
  expect(nested(matrix.unsqueeze([0, -1]).slice(0, 1))).toEqual([[1], [3], [5]]);
  expect(matrix.unsqueeze(0).flatten(0, 1).strides).toEqual([1, 2]);
  expect(matrix.unsqueeze(0).squeeze([]).shape).toEqual([1, 2, 3]);
  const rows = matrix.permute([1, 0]).slice({ step: -2 });
  expect(nested(rows.reinterpret('int32x2'))).toEqual([[[4, 5]], [[0, 1]]]);
  expect(nested(rows.reinterpret('int16').slice(0))).toEqual([4, 0, 5, 0]);
  expect(matrix.reinterpret('uint32').strides).toEqual([1, 2]);
});

test('the rank has no limit', () => {
  const view = StridedMemoryView.from(counting(2), { shape: [...Array(5000).fill(1), 2] });
  expect(nested(view.slice({ step: -1 }).clone().squeeze())).toEqual([0, 1]);
});

test.each([
  [() => matrix.reshape([-1, -1]), 'at most one -1'],
  [() => matrix.reshape([4, -1]), 'of 6 elements'],
  [() => matrix.slice({ stop: 0 }).reshape([0, -1]), 'of 0 elements'],
  [() => matrix.squeeze(0), 'of extent 1 in [ 2, 3 ]'],
  [() => matrix.unsqueeze([1, 1]), 'all different'],
  [() => matrix.unsqueeze(3), 'from -3 to 2'],
  [() => matrix.flatten(1, 0), 'no earlier than axis 1'],
  [() => matrix.reinterpret('int8'), 'last axis has no gaps'],
  [() => matrix.clone().reinterpret('int64'), 'a multiple of 8'],
  [() => StridedMemoryView.from(matrix, { shape: 6 }), 'source must be contiguous'],
  [() => StridedMemoryView.from(counting(1), { strides: [1], order: 'C' }), 'left out'],
])('misuse %# is refused', (action, message) => {
  expect(action).toThrow(message);
});
