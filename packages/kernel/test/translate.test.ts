import { arrayOf, kernel, translate } from '@cuda-ts/kernel';
import { expect, test } from 'vitest';
import { rejectionOf } from '../../../test/support.js';

test.each([
  ['a square', ['uint8'], (v) => v * v, [0, 255 * 255]],
  ['a difference', ['uint8', 'uint8'], (a, b) => a - b, [-255, 255]],
  ['a choice', ['float32'], (v) => (v > 0 ? 3 : 7), [3, 7]],
  ['an unsigned value', ['uint32'], (v) => v, [0, 2 ** 32 - 1]],
  ['a sum beyond 32 bits', ['int32'], (v) => v + v, undefined],
  ['a fraction', ['uint8'], (v) => v / 2, undefined],
  ['a boolean', ['uint8'], (v) => v > 2, undefined],
  ['a bigint', ['int64'], (v) => v & 1n, undefined],
])('the range of %s', (_, signature, body, range) => {
  expect(translate(signature, body).range).toEqual(range);
});

test('a result that is converted has no range', () => {
  expect(translate(['uint8'], (v) => v * v, { returns: 'uint8' }).range).toBeUndefined();
});

test.each([
  ['kernel', () => kernel([], () => {}, { fast: true })],
  ['translate', () => translate([], () => 1, { fast: true })],
  ['arrayOf', () => arrayOf('int32', { fast: true })],
])('%s refuses an unknown option', async (name, call) => {
  expect(await rejectionOf((async () => call())())).toMatchObject({
    code: 'ERR_UNSUPPORTED_OPTION',
    message: expect.stringContaining(`${name} has no option 'fast'`),
  });
});
