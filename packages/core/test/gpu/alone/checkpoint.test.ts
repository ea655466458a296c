import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { cuDriverGetVersion } from '@cuda-ts/bindings/driver';
import { Device } from '@cuda-ts/core';
import { CudaProcess, SystemDevice } from '@cuda-ts/core/system';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { describeOnGpu } from '../../../../../test/gpu.js';
import { isPending, printed, root, runScriptAsync } from '../../../../../test/support.js';
import { prelude } from '../kernels.js';

const size = 128 * 2 ** 20;

/** Each `step()` adds 1 to every byte of two arrays, and says how often, if all the bytes agree. */
const withData = `${prelude}
  import { DeviceMemoryResource } from '@cuda-ts/core';
  const words = new Uint32Array(${size / 4});
  for (let i = 0; i < words.length; i++) words[i] = Math.imul(i + 1, 2654435761);
  const expected = new Uint8Array(words.buffer);
  const resources = [undefined, new DeviceMemoryResource(device, { pooled: false })];
  const arrays = resources.map((resource) => stream.empty(${size}, 'uint8', { resource }));
  for (const into of arrays) await stream.upload(expected, { into });
  let steps = 0;
  async function step() {
    for (const array of arrays) {
      stream.launch(code.getKernel('increment'), { grid: 1024, block: 256 }, array, ${size});
    }
    for (let i = 0; i < expected.length; i++) expected[i]++;
    for (const array of arrays) {
      if (Buffer.compare(await stream.download(array), expected) !== 0) return 'damaged';
    }
    await stream.done();
    return 'intact after ' + ++steps;
  }
`;

/** A child that takes a step for each line that it is sent. */
function startChild() {
  const script = `${withData}
    import { createInterface } from 'node:readline';
    for await (const line of createInterface({ input: process.stdin })) console.log(await step());`;
  const child = spawn(process.execPath, ['--input-type=module', '--eval', script], {
    cwd: root,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const end = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(end);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const step = async () => {
    child.stdin.write('\n');
    return (await lines.next()).value;
  };
  return { target: new CudaProcess(child.pid), step, end };
}

describeOnGpu('a checkpoint', () => {
  beforeEach(({ skip }) => skip(cuDriverGetVersion() < 12_080, 'It needs driver 570'));

  test('frees the GPU of a child, whose data and kernels are intact afterwards', async () => {
    const { target, step } = startChild();
    expect(await step()).toBe('intact after 1');
    const gpu = await SystemDevice.get(Device.get());
    const used = async () => (await gpu.read('memory')).used;
    const before = await used();
    expect(await target.state()).toBe('running');
    expect(await target.restoreThreadId()).toBeGreaterThan(0);

    await target.lock({ timeout: 20_000 });
    expect(await target.state()).toBe('locked');
    await target.checkpoint();
    expect(await target.state()).toBe('checkpointed');
    await expect.poll(used, { timeout: 10_000 }).toBeLessThan(before - 2 * size);

    const held = step();
    await target.restore();
    expect([await target.state(), await isPending(held)]).toEqual(['locked', true]);
    await target.unlock();
    expect([await held, await target.state()]).toEqual(['intact after 2', 'running']);
  }, 120_000);

  test('by the blocking twins refuses wrong states, and a child that has ended', async () => {
    const { target, step, end } = startChild();
    expect(await step()).toBe('intact after 1');
    expect(() => target.checkpointSync()).toThrow('it must be locked, but it is running');
    target.lockSync({ timeout: 20_000 });
    expect(() => target.restoreSync()).toThrow('it must be checkpointed, but it is locked');
    target.unlockSync();
    expect(await step()).toBe('intact after 2');
    await end();
    await expect(target.state()).rejects.toMatchObject({ code: 'ERR_PROCESS_NOT_FOUND' });
  });

  test('that a process takes of itself leaves its data intact', async () => {
    const script = `${withData}
      import { CudaProcess } from '@cuda-ts/core/system';
      await step();
      const self = new CudaProcess(process.pid);
      self.lockSync({ timeout: 20000 });
      self.checkpointSync();
      const state = self.stateSync();
      self.restoreSync();
      self.unlockSync();
      console.log(state, await step());`;
    expect(await runScriptAsync(script)).toEqual(printed('checkpointed intact after 2'));
  });
});
