import { expect, test } from 'vitest';
import { printed, root, runNode } from '../../../../test/support.js';

const prelude = `
  await import(${JSON.stringify(`${root}test/fake-driver/load.mjs`)});
  const core = await import(${JSON.stringify(`${root}packages/core/dist/index.js`)});
  const device = core.Device.get();
  const stream = device.createStream();
  const maxSize = 64 * 2 ** 20;
`;
const run = (body, ...flags) =>
  runNode([...flags, '--input-type=module', '--eval', prelude + body]);
const windowed = 'array.bytes()[0] = 1; array.close()';

test.each([
  ['small arrays', 'Device', 2 ** 19, ''],
  ['imported views', 'Device', 2 ** 23, 'core.StridedMemoryView.fromDLPack(array.toDLPack())'],
  ['windows on closed arrays', 'Pinned', 2 ** 23, windowed],
  ['large windows on closed arrays', 'Pinned', 2 ** 24, windowed],
])('an asynchronous loop can drop ten times its pool in %s', (_, kind, size, use) => {
  const loop = `
    const resource = new core.${kind}MemoryResource(device, { maxSize });
    let taken = 0;
    for (; taken < 10 * maxSize; taken += ${size}) {
      const array = stream.empty(${size}, 'uint8', { resource });
      ${use};
      await stream.done();
    }
    console.log(taken / maxSize);`;
  expect(run(loop)).toEqual(printed('10'));
});

test('a window that is kept keeps its memory, and the shortage says so', () => {
  const loop = `
    const resource = new core.PinnedMemoryResource(device, { maxSize });
    const windows = [];
    try {
      for (let i = 0; i < 5; i++) {
        const array = stream.empty(maxSize / 4, 'uint8', { resource });
        windows.push(array.bytes().fill(i, 0, 1));
        array.close();
        await stream.done();
      }
    } catch (error) {
      console.log(windows.map(([first]) => first).join(), error.message.includes('gave a typed array'));
    }`;
  expect(run(loop)).toEqual(printed('0,1,2,3 true'));
});

test('dropped arrays are found even while the collector is in the middle of marking', () => {
  const loop = `
    const resource = new core.DeviceMemoryResource(device, { maxSize });
    for (let i = 0; i < 400; i++) {
      core.StridedMemoryView.fromDLPack(stream.empty(maxSize / 8, 'uint8', { resource }).toDLPack());
      await stream.done();
    }
    console.log('done');`;
  expect(run(loop, '--stress-incremental-marking')).toEqual(printed('done'));
});
