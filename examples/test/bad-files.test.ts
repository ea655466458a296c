// A bad file is refused in one line, before any math library is called.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { StridedMemoryView } from '@cuda-ts/core';
import { loadSafetensors, saveNpy, saveSafetensors } from '@cuda-ts/core/files';
import { describe, expect, test } from 'vitest';
import { folderWith, runNode } from '../../test/support.js';
import { saveMadeUpModel } from '../dist/17-transformer/model.js';
import { onFakes, runner } from './support.js';

function expectRefusal(example, file, reason) {
  const { status, stderr } = runNode([runner, example, file], { env: onFakes });
  expect([status, stderr.split('\n')]).toEqual([1, [expect.stringMatching(reason)]]);
  expect(stderr).toContain(file);
}

const zeros = (shape, Type = Float32Array) =>
  StridedMemoryView.from(new Type(shape.reduce((a, b) => a * b)), { shape });

describe('vector-search', () => {
  test.each([
    ['one axis', zeros([4]), /its shape is \[4\]/],
    ['three axes', zeros([2, 2, 2]), /its shape is \[2, 2, 2\]/],
    ['no rows', zeros([0, 4]), /its shape is \[0, 4\]/],
    ['rows too long for a request', zeros([1, 16_385]), /1 to 16384 numbers/],
    ['another dtype', zeros([2, 2], Float64Array), /float64.*float32|float32.*float64/],
  ])('refuses %s', async (_, array, reason) => {
    const file = join(folderWith(), 'bad.npy');
    await saveNpy(null, file, array);
    expectRefusal('vector-search', file, reason);
  });

  test('refuses a file that is missing, and one that is cut short', async () => {
    const file = join(folderWith(), 'bad.npy');
    expectRefusal('vector-search', file, /ENOENT/);
    await saveNpy(null, file, zeros([100, 100]));
    truncateSync(file, readFileSync(file).length - 1);
    expectRefusal('vector-search', file, /truncated|bytes/);
  });
});

describe('transformer', () => {
  test.each([
    ['a missing tensor', { 'norm2.bias': undefined }, '4', /has no tensor "norm2.bias"/],
    ['a transposed weight', { 'linear2.weight': zeros([512, 128]) }, '4', /must be \[128, 512\]/],
    ['another dtype', { 'norm1.bias': zeros([128], Float64Array) }, '4', /is \[128\] of "float64"/],
    ['a short output', { output: zeros([49, 128]) }, '4', /must be \[50, 128\]/],
    ['no tokens', { input: zeros([0, 128]) }, '4', /a row for each token/],
    ['heads that do not divide the width', {}, '3', /a number that divides 128/],
  ])('refuses %s', async (_, changes, heads, reason) => {
    const file = join(folderWith(), 'bad.safetensors');
    await saveMadeUpModel(file);
    const { tensors } = await loadSafetensors(null, file);
    const kept = Object.entries({ ...tensors, ...changes }).filter(([, tensor]) => tensor);
    await saveSafetensors(null, file, new Map(kept), { metadata: { heads } });
    expectRefusal('transformer', file, reason);
  });
});
