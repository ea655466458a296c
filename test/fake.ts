import { afterEach, beforeEach, expect } from 'vitest';
import { fake } from './fake-driver/load.mjs';

export { fake };

beforeEach(() => {
  fake.takeCalls();
  fake.takeLaunches();
});

afterEach(() => {
  fake.clearFailures();
  expect(fake.takeViolations()).toEqual([]);
});
