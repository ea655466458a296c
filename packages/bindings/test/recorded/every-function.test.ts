import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seeded } from '../../../../test/support.js';
import { exercise } from '../recorder/exercise.js';
import { randomness } from '../recorder/invent.js';
import { entryPoint, major, plans } from '../recorder/library.js';

/** Creating a linker waits for another thread, so it cannot be done where the library is played. */
const createInWorker =
  (library, create) =>
  async (...args) => {
    const source = `
    const { parentPort, workerData } = require('node:worker_threads');
    const api = require('@cuda-ts/bindings/${major}/${library}');
    const handle = api.${create}(...workerData);
    api.${create.replace('Create', 'Destroy')}(handle);
    parentPort.postMessage(handle);`;
    const [handle] = await once(new Worker(source, { eval: true, workerData: args }), 'message');
    return handle;
  };

describe.each(plans.map((library) => ({ library, name: library.description.name })))(
  '$name',
  ({ library, name }) => {
    const api = entryPoint(`${major}/${name}`);

    test('each function passes its arguments to its symbol, and returns what that writes', async () => {
      const failures = [];
      for (const plan of library.functions) {
        const exported = plan.thread?.isCreated ? createInWorker(name, plan.name) : api[plan.name];
        expect('async' in exported, plan.name).toBe(plan.blocks !== undefined);
        for (const call of plan.blocks ? [exported, exported.async] : [exported]) {
          const property = fc.asyncProperty(randomness, (random) =>
            exercise(library, plan, call, random),
          );
          const { failed, errorInstance } = await fc.check(property, { ...seeded, numRuns: 5 });
          if (failed) failures.push(`${plan.name}: ${String(errorInstance)}`);
        }
      }
      expect(failures).toEqual([]);
    });
  },
);
