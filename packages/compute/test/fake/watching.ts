// What a call leaves on the fake driver, and what it compiles.
import { setImmediate } from 'node:timers/promises';
import { Program } from '@cuda-ts/core';
import { vi } from 'vitest';
import { fake } from '../../../../test/fake.js';
import { jobBytes, words } from '../../../core/dist/work/copy-ptx.js';

/** The fake cannot read a cubin, and a graph's node needs the parameters of its kernel. */
function declared(code) {
  for (const name of code.kernelNames) {
    const { symbol, parameters } = code.getKernel(name);
    const hidden = symbol.includes('checks') ? [16] : [];
    fake.declareKernel(symbol, [...parameters.map(({ size }) => size), ...hidden]);
  }
  return code;
}

for (const word of words) {
  for (const kind of ['copy', 'transpose']) fake.declareKernel(kind + word, [jobBytes]);
}

export const compiles = { blocking: 0, background: 0 };

// oxlint-disable-next-line typescript/unbound-method
const { compile, compileSync } = Program.prototype;
vi.spyOn(Program.prototype, 'compileSync').mockImplementation(function (...args) {
  compiles.blocking++;
  return declared(compileSync.apply(this, args));
});
vi.spyOn(Program.prototype, 'compile').mockImplementation(function (...args) {
  compiles.background++;
  return compile.apply(this, args).then(declared);
});

/** The driver calls since the last look that queue work on memory. */
export const takeWork = () => fake.takeCalls().filter((call) => /Launch|Memcpy|Memset/.test(call));

export async function liveAllocations(stream) {
  await stream.done();
  // Core keeps freed blocks until the event loop turns.
  await setImmediate();
  await stream.done();
  return fake.live('allocations');
}
