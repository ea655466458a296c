import {
  broadcastShapes,
  checkAxis,
  checkBoolean,
  checkInteger,
  checkOneOf,
  checkOptions,
  checkTarget,
  checkView,
  outOfRange,
  wrongType,
  wrongValue,
} from '@cuda-ts/core/arguments';
import { expect, test } from 'vitest';
import { thrownBy } from '../../../test/support.js';

test('a check returns the value that it accepts', () => {
  const values = [
    checkInteger('n', 4, 1, 4),
    checkBoolean('on', false),
    checkOneOf('x', 2, [1, 2]),
  ];
  expect(values).toEqual([4, false, 2]);
});

test.each([
  ['ERR_INVALID_ARG_TYPE', "n must be a number, but got '1'", () => checkInteger('n', '1')],
  ['ERR_OUT_OF_RANGE', 'n must be an integer from 1 to 4', () => checkInteger('n', 5, 1, 4)],
  ['ERR_INVALID_ARG_TYPE', 'on must be a boolean', () => checkBoolean('on', 1)],
  ['ERR_INVALID_ARG_VALUE', 'x must be one of 1, 2', () => checkOneOf('x', 3, [1, 2])],
  ['ERR_INVALID_ARG_TYPE', 'The options of f must be', () => checkOptions('f', null, [])],
  ['ERR_UNSUPPORTED_OPTION', "f has no option 'b'", () => checkOptions('f', { a: 1, b: 2 }, ['a'])],
])('%s: %s', (code, start, check) => {
  expect(thrownBy(check)).toMatchObject({ code, message: expect.stringContaining(start) });
});

test.each([
  ['TypeError', 'ERR_INVALID_ARG_TYPE', wrongType],
  ['TypeError', 'ERR_INVALID_ARG_VALUE', wrongValue],
  ['RangeError', 'ERR_OUT_OF_RANGE', outOfRange],
])('a %s with %s is made, with its advice', (name, code, make) => {
  const message = 'n must be even, but got 3. Add one';
  expect(make('n', 'even', 3, 'Add one')).toMatchObject({ name, code, message });
});

test.each([
  [
    [2, 1, 3],
    [4, 1],
    [2, 4, 3],
  ],
  [[], [0], [0]],
  [[1], [0], [0]],
  [[2], [3], undefined],
])('%j and %j broadcast to %j', (a, b, shape) => {
  expect([broadcastShapes(a, b), broadcastShapes(b, a)]).toEqual([shape, shape]);
});

test('an axis can count from the end, and a target or a view must be one', () => {
  expect(checkAxis('axis', -1, [5, 6])).toBe(1);
  expect(() => checkAxis('axis', 2, [5, 6])).toThrow('axis must be an integer from -2 to 1');
  expect(() => checkTarget('f', {})).toThrow(
    "The first argument of f must be a stream or a graph's",
  );
  expect(() => checkView('x', new Int32Array(1))).toThrow('pass `await stream.upload(array)`');
});
