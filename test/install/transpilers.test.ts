// Bun and Deno read TypeScript themselves, and each gives a function a text of its own making.
import { expect, test } from 'vitest';
import { problemsOf } from '../../packages/kernel/test/toolchains/problems.js';
import { main, run } from '../../packages/kernel/test/toolchains/tools.js';
import { platforms } from './project.js';

const deno = ['run', '--allow-all', '--no-config', '--node-modules-dir=manual', '--sloppy-imports'];
const commands = [
  ...Object.entries(platforms.buns).map(([version, bun]) => [`Bun ${version}`, [bun]]),
  ...Object.entries(platforms.denos).map(([version, file]) => [`Deno ${version}`, [file, ...deno]]),
];

test("kernels compile and give V8's results on Bun and Deno", async () => {
  const env = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
  const sources = commands.map(([name, command]) => [name, run([...command, main], env)]);
  expect(await problemsOf(Object.fromEntries(sources))).toEqual([]);
});
