// The process in which a page's blocks run. It leaves what each did in results.json.
import { writeFileSync } from 'node:fs';
import { format } from 'node:util';

const { driver, needsLibraries, context, modules } = JSON.parse(process.argv[2]);
const fakes = driver === 'fake' ? await import('./fake-machine.mjs') : undefined;
if (needsLibraries) await fakes?.loadLibraries();
const core = driver === 'none' ? undefined : await import('@cuda-ts/core');

// As globals, the context's names give way to those that a block declares.
if (context) Object.assign(globalThis, await import(context));

const results = [];
for (const module of modules) {
  const result = { printed: {} };
  results.push(result);
  const hasLaunched = fakes?.watchLaunches();
  globalThis.logAt =
    (line) =>
    (...values) => {
      // The fake runs no kernel, so what follows a launch is for a GPU to confirm.
      result.printed[line] = { text: format(...values), isUnknowable: hasLaunched?.() };
    };
  try {
    await import(module);
    // So that a kernel's fault is laid to the block that launched it.
    await core?.Device.get().done();
    fakes?.checkViolations();
  } catch (error) {
    result.error = error.stack;
  }
}
writeFileSync('results.json', JSON.stringify(results));
