// The fake NVML's machine, which each test gets afresh.
import { nvmlReturn_t } from '@cuda-ts/bindings/nvml';
import { SystemDevice } from '@cuda-ts/core/system';
import { afterEach, expect, vi } from 'vitest';
import { fakeNvml } from '../../../../../test/fake-nvml/load.mjs';
import { root, runScriptAsync } from '../../../../../test/support.js';

export { fakeNvml };

/** Built with 12.9's header, the fake is driver 575, and lacks what came later. */
export const is575 = process.env.CUDA_TS_MAJOR === '12';
export const MiB = 2 ** 20;
export const [desktop, divided, server] = SystemDevice.allSync();
export const [firstPart, secondPart] = divided.migDevicesSync();
const places = [desktop, divided, server, firstPart, secondPart];

export const placeOf = (device) => (device ? places.indexOf(device) : null);
export const status = (name) => nvmlReturn_t[`NVML_ERROR_${name}`];

/** Makes a function, or with `'*'` every one, fail from now on. */
export function fail(name, code, device?) {
  fakeNvml.fail(name, status(code), placeOf(device));
}

export const until = (check) => vi.waitUntil(check, { timeout: 30_000, interval: 2 });
export const untilCalled = (name) => until(() => fakeNvml.takeCalls().includes(name));

export const prelude = `
  const { fakeNvml } = await import(${JSON.stringify(`${root}test/fake-nvml/load.mjs`)});
  const system = await import(${JSON.stringify(`${root}packages/core/dist/system/index.js`)});
  const { SystemDevice } = system;
  const { setTimeout: sleep } = await import('node:timers/promises');
  const until = async (check) => { while (!check()) await sleep(2); };
`;

/** Runs a script in a process that has the fake NVML, and has not started it. */
export const runWithNvml = (source, env = {}) => runScriptAsync(prelude + source, env);

afterEach(async () => {
  fakeNvml.reset();
  await until(() => fakeNvml.liveSets() === 0);
  fakeNvml.takeCalls();
  const violations = fakeNvml.takeViolations();
  if (violations.length > 0) expect.fail(violations.join('\n'));
});
