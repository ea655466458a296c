import { expect, test } from 'vitest';
import { runNode } from '../../test/support.js';
import { examples, findExample } from '../dist/catalogue.js';
import { runner } from './support.js';

const run = (...args) => runNode([runner, ...args], { env: { CUDA_VISIBLE_DEVICES: '' } });

test.each(['3', '03', 'matrix-multiply', '03-matrix-multiply'])('%s names an example', (wanted) => {
  expect(findExample(wanted).name).toBe('03-matrix-multiply');
});

test('with no argument, each is listed with its summary', () => {
  const { status, stdout } = run();
  const listed = Array.from(stdout.matchAll(/^(\d\d-\S+) +[A-Z].*\.$/gm), ([, name]) => name);
  expect([status, listed]).toEqual([0, examples.map(({ name }) => name)]);
});

test('an unknown one is an error that lists them', () => {
  expect(run('99')).toEqual({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^There is no example "99".*\n01-vector-add/),
  });
});

test('without a GPU, one line says so', () => {
  expect(run('1')).toEqual({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^01-vector-add needs a GPU\. .+$/),
  });
});
