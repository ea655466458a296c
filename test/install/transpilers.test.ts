// Bun and Deno read TypeScript themselves, and each gives a function a text of its own making.
import { expect, test } from 'vitest';
import { problemsOf } from '../../packages/kernel/test/toolchains/problems.js';
import { main, run } from '../../packages/kernel/test/toolchains/tools.js';
import { buns, denos } from './project.js';

const denoFlags = ['--no-config', '--node-modules-dir=manual', '--sloppy-imports'];
const runtimes = [
  ...buns,
  ...denos.map(({ name, command }) => ({ name, command: [...command, ...denoFlags] })),
];

test("kernels compile and give V8's results on Bun and Deno", async () => {
  const sources = runtimes.map(({ name, command }) => [name, run([...command, main])]);
  expect(await problemsOf(Object.fromEntries(sources))).toEqual([]);
});
