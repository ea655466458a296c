import { inspect, isDeepStrictEqual } from 'node:util';
import { runInV8 } from './in-v8.js';

export const show = (value) => inspect(value, { depth: 4, breakLength: 100, compact: true });

/** The first way in which a run's result is not V8's, or nothing. -0 is not 0, and NaN is NaN. */
export function differenceFromV8(testCase, actual) {
  const { name, body, args } = testCase;
  const { explain = () => `${body}\nwith ${show(args)}` } = testCase;
  if (actual.crash) return `${name} crashed: ${actual.crash}`;
  const expected = runInV8(testCase);
  for (const [parameter, elements] of expected.arrays.entries()) {
    const got = actual.arrays[parameter];
    const i = elements.findIndex(
      (each, at) => !Object.is(each, got[at]) && !isDeepStrictEqual(each, got[at]),
    );
    if (i < 0) continue;
    const what = `element ${i} of argument ${parameter} is ${show(got[i])}`;
    return `${name}: ${what}, and in V8 ${show(elements[i])}\n${explain(parameter, i)}`;
  }
  if (actual.failure === expected.failure) return '';
  return `${name} reported ${actual.failure || 'nothing'}, and V8 ${expected.failure || 'nothing'}\n${body}`;
}
