// The examples of @cuda-ts/math, with files other than those that they make up.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Device, Stream, StridedMemoryView } from '@cuda-ts/core';
import { loadSafetensors, saveNpy, saveSafetensors } from '@cuda-ts/core/files';
import { PNG } from 'pngjs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { describeWithMath } from '../../../test/gpu.js';
import { folderWith, printed, root, runNode } from '../../../test/support.js';
import { createIndex } from '../../dist/16-vector-search/search.js';
import { block } from '../../dist/17-transformer/block.js';
import { loadModel, saveMadeUpModel } from '../../dist/17-transformer/model.js';
import { runner } from '../support.js';

const run = (...args) => runNode([runner, ...args]);

async function searchIn(rows) {
  const file = join(folderWith(), 'rows.npy');
  const shape = [rows.length, rows[0].length];
  await saveNpy(null, file, StridedMemoryView.from(Float32Array.from(rows.flat()), { shape }));
  return run('vector-search', file);
}

describeWithMath('vector-search', () => {
  test.each([
    ['one number', [[-2]]],
    [
      'equal, zero, huge and tiny rows',
      [
        [1, 2, 3],
        [1, 2, 3],
        [0, 0, 0],
        [3e38, -3e38, 1],
        [1e-40, 0, -1e-40],
      ],
    ],
  ])('searches a file of %s', async (_, rows) => {
    expect(await searchIn(rows)).toEqual(
      printed(expect.stringContaining(`of ${rows.length} rows`)),
    );
  });

  test.each([NaN, -Infinity])('names the row that has %d', async (value) => {
    expect(await searchIn([[1], [2], [value], [3]])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/rows\.npy has NaN or an infinity in row 2\.$/),
    });
  });

  test('gives each of many searches that start together its own answer', async () => {
    const axes = Array.from({ length: 300 }, (_, i) => new Float32Array(300).fill(1, i, i + 1));
    const stream = Device.get().createStream();
    const index = createIndex(stream, await stream.upload(axes, { dtype: 'float32' }));
    expect(await Promise.all(axes.map((axis) => index.search(axis, 1)))).toEqual(
      axes.map((_, row) => [{ row, score: 1 }]),
    );
  });
});

describeWithMath('transformer', () => {
  test('agrees with PyTorch', ({ skip }) => {
    const finds =
      'from importlib.util import find_spec as f; assert f("torch") and f("safetensors")';
    skip(spawnSync('python3', ['-c', finds]).status !== 0, 'Python lacks torch or safetensors');
    const file = join(folderWith(), 'block.safetensors');
    execFileSync('python3', [join(root, 'examples/python/transformer_block.py'), file]);
    expect(run('transformer', file)).toEqual(printed(expect.stringMatching(/of the file's\.$/)));
  });

  test('notices a file whose output is wrong', async () => {
    const file = join(folderWith(), 'block.safetensors');
    await saveMadeUpModel(file);
    const { tensors, metadata } = await loadSafetensors(null, file);
    await saveSafetensors(null, file, { ...tensors, output: tensors.input }, { metadata });
    expect(run('transformer', file)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^Mismatch: .* from the file's$/),
    });
  });

  test('copies no view', async () => {
    const file = join(folderWith(), 'block.safetensors');
    await saveMadeUpModel(file);
    const stream = Device.get().createStream();
    const model = await loadModel(stream, file);
    const copy = vi.spyOn(Stream.prototype, 'copy');
    onTestFinished(() => copy.mockRestore());
    block(stream, model.input, model);
    await stream.done();
    expect(copy).not.toHaveBeenCalled();
  });
});

describeWithMath('spectrogram', () => {
  test('draws the picture that is in the docs', () => {
    const file = join(folderWith(), 'spectrogram.png');
    expect(run('spectrogram', file).status).toBe(0);
    const [drawn, shown] = [file, join(root, 'docs/spectrogram.png')].map((each) =>
      PNG.sync.read(readFileSync(each)),
    );
    expect([drawn.width, drawn.height]).toEqual([shown.width, shown.height]);
    // Rounding can move a pixel to the next colour, and no further.
    expect(drawn.data.findIndex((value, i) => Math.abs(value - shown.data[i]) > 11)).toBe(-1);
  });
});
