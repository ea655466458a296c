import { expect, test } from 'vitest';
import { readPart, withResults } from '../src/harness/page.js';

const blank = ['machine', 'calls', 'math'].map((name) => `<!-- ${name} --><!-- end -->`).join('\n');

function runOn(GPU, median, ...names) {
  const costs = { 'cuda-ts': { lower: median, median, upper: median } };
  const rows = [{ title: 'Copy', unit: 'ns', costs, ratios: {}, failed: [], verdicts: [] }];
  const suites = names.map((name) => ({ name, contenders: [{ name: 'cuda-ts' }], rows }));
  return { machine: { GPU }, suites, skipped: [] };
}

test('a run replaces its own suites, and the others keep their tables and machine', () => {
  const whole = withResults(blank, runOn('H100', 111, 'calls', 'math'));
  const page = withResults(whole, runOn('H200', 222, 'math'));
  expect(readPart(page, 'calls')).toContain('111 ±0%');
  expect(readPart(page, 'math')).toContain('222 ±0%');
  expect(readPart(page, 'machine')).toBe('- `calls`: GPU H100.\n- `math`: GPU H200.');
  expect(withResults(page, runOn('H100', 111, 'calls', 'math'))).toBe(whole);
});

test('a suite with no place on the page is an error', () => {
  expect(() => withResults(blank, runOn('H100', 1, 'files'))).toThrow('no markers for files');
});
