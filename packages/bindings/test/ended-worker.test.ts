import { expect, test } from 'vitest';
import { cannotCount, runWithCounter } from '../../../test/count-allocations.js';

const references = 10_000;

test.skipIf(cannotCount).each([
  ['weak', 'new support.WeakReference(bytes)'],
  ['strong', 'support.mapHostMemory(support.addressOf(bytes), 8, () => {})'],
])('a worker that ends frees the %s references that it held', (_, refer) => {
  const worker = `
    const { parentPort } = await import('node:worker_threads');
    const support = await import('@cuda-ts/bindings/support');
    const bytes = new Uint8Array(8);
    globalThis.held = Array.from({ length: ${references} }, () => ${refer});
    parentPort.on('message', () => {}).postMessage('ready');`;
  const { during, after } = runWithCounter(`
    import { once } from 'node:events';
    import { Worker } from 'node:worker_threads';
    async function blocksOfWorker() {
      const before = counter.countBlocks();
      const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
      await once(worker, 'message');
      const during = counter.countBlocks() - before;
      await worker.terminate();
      return { during, after: counter.countBlocks() - before };
    }
    // The first loads what the process keeps.
    await blocksOfWorker();
    console.log(JSON.stringify(await blocksOfWorker()));`);
  expect(during).toBeGreaterThan(references);
  expect(after).toBeLessThan(references / 10);
});
