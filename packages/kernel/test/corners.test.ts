import { expect, test } from 'vitest';
import { sourceOf } from './runner/case.js';
import { cornerOf, refusedCorners } from './written/corners.js';

test.each(refusedCorners)('refuses with %s: %s', (message, text) => {
  expect(() => sourceOf(cornerOf(['', 'int32', [], text]))).toThrow(message);
});
