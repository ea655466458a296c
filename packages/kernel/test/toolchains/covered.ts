// A vitest of its own runs this, with coverage.
import { expect, test } from 'vitest';
import './main.js';
import { kernels } from './kernels.js';

test("only Istanbul's coverage shows in a function's text", () => {
  expect(String(kernels.saxpy.body).includes('cov_')).toBe(process.env.PROVIDER === 'istanbul');
});
