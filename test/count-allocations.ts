import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { compileAddon } from './compiler.js';
import { isEmulated, onWindows } from './platform.mjs';
import { folderWith, runScript } from './support.js';

/**
 * The sanitizer has its own malloc, and its build puts every array on the heap. Windows has no preloading,
 * and under qemu it would go to the emulator too.
 */
export const cannotCount = Boolean(process.env.CUDA_TS_TEST_SANITIZED) || onWindows || isEmulated;

/** Runs a script that has the functions of count-allocations.cc as `counter`, and gives the JSON that it prints. */
export function runWithCounter(script: string) {
  const library = join(folderWith(), 'counter.so');
  compileAddon([fileURLToPath(new URL('count-allocations.cc', import.meta.url))], library);
  const loading = `
    const counter = {};
    process.dlopen({ exports: counter }, process.env.LD_PRELOAD);`;
  const { stdout, stderr } = runScript(loading + script, { LD_PRELOAD: library });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

/** Runs a script that declares `calls`, and gives our addon's heap allocations in each one's second run. */
export function countAllocations(declarations: string): Record<string, number> {
  return runWithCounter(`
    import { readFileSync } from 'node:fs';
    ${declarations}
    for (const call of Object.values(calls)) call();
    const bounds = readFileSync('/proc/self/maps', 'utf8').split('\\n')
      .filter((line) => /cuda1\\d.node/.test(line))
      .flatMap((line) => line.split(' ')[0].split('-').map((hex) => BigInt('0x' + hex)));
    const count = (call) => counter.countDuring(bounds[0], bounds.at(-1), call);
    console.log(JSON.stringify(Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, count(call)]))));`);
}
