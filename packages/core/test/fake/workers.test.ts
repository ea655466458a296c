import { expect, test } from 'vitest';
import { printed, root, runScript } from '../../../../test/support.js';

const prelude = `
  const { fake } = await import(${JSON.stringify(`${root}test/fake-driver/load.mjs`)});
  const core = await import(${JSON.stringify(`${root}packages/core/dist/index.js`)});
  const { Worker, parentPort } = await import('node:worker_threads');
  const { once } = await import('node:events');
  const { setTimeout: sleep } = await import('node:timers/promises');
  const device = core.Device.get();
  const stream = device.createStream();
`;

/** Runs `main` in a new process, where `start()` runs `worker` in a thread. */
function withWorkers(worker, main) {
  const source = JSON.stringify(`(async () => { ${prelude} ${worker} })()`);
  return runScript(`${prelude}
    const start = () => new Worker(${source}, { eval: true, execArgv: [] });
    const until = async (check) => { while (!check()) await sleep(5); };
    ${main}
    const violations = fake.takeViolations();
    if (violations.length > 0) console.log(violations);`);
}

test.each(['exit', 'terminate'])('workers that %s pass their staging on', (end) => {
  const worker = `
    for (const size of [64, 17 * 2 ** 20]) (await stream.upload(new Uint8Array(size))).close();
    stream.allocate(1, { resource: new core.PinnedMemoryResource(device) }).close();
    await stream.done();
    stream.close();
    parentPort.postMessage(0);
    ${end === 'terminate' ? 'setInterval(() => {}, 1000);' : ''}`;
  const main = `
    const seen = new Set();
    for (let i = 0; i < 3; i++) {
      const worker = start();
      const exited = once(worker, 'exit');
      await once(worker, 'message');
      ${end === 'terminate' ? 'worker.terminate();' : ''}
      await exited;
      seen.add(fake.live('pinned') + ' ' + fake.live('streams'));
    }
    console.log([...seen].join());`;
  expect(withWorkers(worker, main)).toEqual(printed('3 4'));
});

test('staging that a terminated worker has a copy queued from is not reused before that', () => {
  const worker = `
    const array = stream.zeros(64, 'uint8');
    fake.hold(stream.handle);
    stream.upload(new Uint8Array(64).fill(1), { into: array });
    parentPort.postMessage([stream.handle, array.address]);`;
  const main = `
    const worker = start();
    const [[held, address]] = await once(worker, 'message');
    await worker.terminate();
    const twos = new Uint8Array(64).fill(2);
    await stream.upload(twos);
    const pinned = fake.live('pinned');
    fake.resume(held);
    const theirs = core.CudaBuffer.fromAddress(address, 64, { stream: held });
    // Only a transfer that has no small block makes a snapshot.
    for (let snapshots = true; snapshots; await sleep(5)) {
      fake.takeCalls();
      await stream.download(theirs);
      snapshots = fake.takeCalls().includes('cuMemAllocFromPoolAsync');
    }
    console.log(stream.downloadSync(theirs)[0], fake.live('pinned') - pinned);`;
  expect(withWorkers(worker, main)).toEqual(printed('1 0'));
});

test.each([
  ['the default pool', '{}', '{ processes: false }'],
  ['memory that has moved', '{}', '{}'],
  ['pinned memory', '{ resource: new core.PinnedMemoryResource(device) }', '{}'],
])("the importer frees an ended worker's result in %s, after its work", (_, from, how) => {
  const worker = `
    const array = stream.zeros(64, 'uint8', ${from});
    parentPort.postMessage(await stream.share(array, ${how}));
    await once(parentPort, 'message');
    fake.hold(stream.handle);
    stream.fill(array, 1);
    array.close();
    parentPort.postMessage(stream.handle);`;
  const main = `
    const { existsSync } = await import('node:fs');
    const live = () => fake.live('allocations') + fake.live('pinned');
    const worker = start();
    const exited = once(worker, 'exit');
    const [shared] = await once(worker, 'message');
    const imports = [stream.import(shared), stream.import(shared)];
    worker.postMessage(0);
    const [held] = await once(worker, 'message');
    await exited;
    for (const each of imports) each.close();
    const before = live();
    fake.resume(held);
    await until(() => live() === 0);
    console.log(before, existsSync('/proc/self/fd/' + shared.origin.fd));`;
  expect(withWorkers(worker, main)).toEqual(printed('1 false'));
});

test('a worker that ends by itself first releases what it had put off', () => {
  const worker = `
    const resource = new core.DeviceMemoryResource(device, { pooled: false });
    const array = stream.zeros(64, 'uint8', { resource });
    const { handle } = stream;
    fake.hold(handle);
    for (const each of [array, stream]) each.close();
    fake.resume(handle);`;
  const main = `
    await once(start(), 'exit');
    console.log(fake.live('allocations'), fake.live('streams'));`;
  expect(withWorkers(worker, main)).toEqual(printed('0 1'));
});

test('memory that a terminated worker had imported is freed, though the wait for its work fails once', () => {
  const worker = `
    const [shared] = await once(parentPort, 'message');
    globalThis.kept = stream.import(shared);
    parentPort.postMessage(0);
    setInterval(() => {}, 1000);`;
  const main = `
    process.emitWarning = (_, { code }) => console.log(code);
    const [worker, array] = [start(), stream.zeros(64, 'uint8')];
    worker.postMessage(await stream.share(array, { processes: false }));
    await once(worker, 'message');
    await worker.terminate();
    fake.fail('cuCtxSynchronize', 900);
    array.close();
    await until(() => fake.live('allocations') === 0);`;
  expect(withWorkers(worker, main)).toEqual(printed('ERR_CUDA_CLEAN_UP'));
});

test('a worker that ends by itself synchronizes its last free, so that others can trim it', () => {
  const main = `
    await once(start(), 'exit');
    const calls = fake.takeCalls();
    console.log(calls.lastIndexOf('cuStreamSynchronize') > calls.lastIndexOf('cuMemFreeAsync'));`;
  expect(withWorkers('stream.allocate(1).close();', main)).toEqual(printed('true'));
});
