import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, root, runNode } from '../../test/support.js';

function start(files, ...args) {
  const cwd = folderWith(files);
  const env = { CUDA_VISIBLE_DEVICES: '' };
  return { ...runNode([join(root, 'examples/dist/start.js'), ...args], { cwd, env }), cwd };
}

test('without a GPU it links, shows the signatures, and says why it stops there', () => {
  const { status, stdout, cwd } = start({});
  expect(stdout).toContain('iterate(int32*, int32, int32, struct[32 bytes], int32)');
  expect(stdout).toContain('paint(uint8x4*, const int32*, uint64, int32)');
  expect(stdout).toMatch(/The launch was skipped, because there is no GPU.*: .*driver/);
  expect([status, readdirSync(cwd)]).toEqual([0, []]);
});

test("it describes a user's file, which may call into another", () => {
  const source = '__device__ float f(); __global__ void mine(float* p, short) { *p = f(); }';
  expect(start({ 'my file.cu': source }, 'my file.cu')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('\n  mine(float32*, int16)'),
  });
});

test('it describes PTX', () => {
  const ptx = '.version 8.0\n.entry k(.param .f32 a) { ret; }';
  expect(start({ 'k.ptx': ptx }, 'k.ptx').stdout).toContain('\n  k(float32)');
});

test.each([
  [{ 'k.cu': '\n\noops' }, /k\.cu\(3\): error/],
  [{ 'k.cu/x': '' }, /directory.*k\.cu/],
  [{}, /no such file.*k\.cu/],
])('a bad file gets a message and no stack trace', (files, message) => {
  const { status, stderr } = start(files, 'k.cu');
  expect(status).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('    at ');
});
