// Bun and Deno read TypeScript themselves, and each gives a function a text of its own making.
import { expect, test } from 'vitest';
import { problemsOf } from '../../packages/kernel/test/toolchains/problems.js';
import { main, run } from '../../packages/kernel/test/toolchains/tools.js';
import { platforms } from './project.js';

const deno = ['run', '--allow-all', '--no-config', '--node-modules-dir=manual', '--sloppy-imports'];
const runtimes = [
  ...Object.entries(platforms.buns).map(([version, bun]) => ({
    name: `Bun ${version}`,
    command: [bun],
  })),
  ...Object.entries(platforms.denos).map(([version, file]) => ({
    name: `Deno ${version}`,
    command: [file, ...deno],
  })),
];

test("kernels compile and give V8's results on Bun and Deno", async () => {
  const env = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
  const sources = runtimes.map(({ name, command }) => [name, run([...command, main], env)]);
  expect(await problemsOf(Object.fromEntries(sources))).toEqual([]);
});
