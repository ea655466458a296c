// Only readings are taken here: nothing changes a setting of the GPU.
import { execFileSync } from 'node:child_process';
import { basename, join } from 'node:path';
import { cuDriverGetVersion } from '@cuda-ts/bindings/driver';
import { Device, DeviceMemoryResource, Program } from '@cuda-ts/core';
import {
  processName,
  readingNames,
  SystemDevice,
  versions,
  watchDevices,
  watchDriver,
} from '@cuda-ts/core/system';
import { beforeAll, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../../test/gpu.js';
import { isPending, printed, root, runNode, runScriptAsync } from '../../../../../test/support.js';
import { kernels, one, prelude } from '../kernels.js';

const [MiB, GiB] = [2 ** 20, 2 ** 30];
const patiently = { timeout: 30_000, interval: 100 };

const nvidiaSmi = (...args) => execFileSync('nvidia-smi', args, { encoding: 'utf8' }).trim();

function rowsOf(...args) {
  const lines = nvidiaSmi(...args, '--format=csv,noheader,nounits').split('\n');
  const known = (cell) => (/^\[|^N\/A$|^$/.test(cell) ? undefined : cell);
  return lines.filter(Boolean).map((line) => line.split(',').map((cell) => known(cell.trim())));
}

describeOnGpu('monitoring', () => {
  // They differ only under MIG, where `own` is the part of `gpu` that CUDA has.
  let device, own, gpu;

  const smi = (field) => rowsOf('-i', gpu.uuid, `--query-gpu=${field}`)[0][0];

  /** The fields for which nvidia-smi says something else. */
  function disagreements(ours, tolerance = 0) {
    return Object.entries(ours).flatMap(([field, value]) => {
      const theirs = smi(field);
      const agrees =
        typeof value === 'number'
          ? Math.abs(Number(theirs) - value) <= tolerance
          : theirs === value;
      return agrees ? [] : [{ field, value, theirs }];
    });
  }

  beforeAll(async () => {
    device = Device.get();
    own = await SystemDevice.get(device);
    gpu = own.parent ?? own;
  });

  test("the versions are nvidia-smi's and CUDA's", async () => {
    const { driver, nvml, cuda } = await versions();
    const [major, minor] = cuda.split('.').map(Number);
    expect([driver, nvml.replace(/^\d+\./, '')]).toEqual([smi('driver_version'), driver]);
    expect(1000 * major + 10 * minor).toBe(cuDriverGetVersion());
  });

  test("the devices are nvidia-smi's, and CUDA's is found both ways", async () => {
    const listed = (await SystemDevice.all()).map(({ index, uuid, name }) => [
      `${index}`,
      uuid,
      name,
    ]);
    expect(listed).toEqual(rowsOf('--query-gpu=index,uuid,name'));
    expect([own.uuid.slice(4), gpu.pciBusId]).toEqual([device.uuid, device.pciBusId.toUpperCase()]);
    expect(await own.toCudaDevice()).toBe(device);
    for (const which of [gpu.index, gpu.uuid, smi('pci.bus_id'), device.pciBusId]) {
      expect(await SystemDevice.get(which)).toBe(gpu);
    }
  });

  test('every reading answers, is unsupported, or needs privileges', async () => {
    const failures = [];
    for (const name of readingNames) {
      await own.read(name).catch(({ code, message }) => {
        if (code !== 'NVML_ERROR_NO_PERMISSION') failures.push(`${name}: ${message}`);
      });
    }
    expect(failures).toEqual([]);
  });

  test("what does not change is nvidia-smi's", async () => {
    const names = ['identity', 'power', 'clocks', 'pci', 'pcieLink', 'ecc', 'migMode'];
    const { identity, power, clocks, pci, pcieLink, ecc, migMode } = await gpu.read(names);
    const mode = (enabled) =>
      enabled === undefined ? undefined : enabled ? 'Enabled' : 'Disabled';
    expect(identity.arch).toBe(device.arch);
    const ours = {
      serial: identity.serial,
      vbios_version: identity.vbiosVersion,
      'pci.bus': pci.bus,
      'pci.device_id': pci.deviceId * 2 ** 16 + pci.vendorId,
      'pci.sub_device_id': pci.subsystemId,
      'pcie.link.gen.max': pcieLink?.maxGeneration,
      'pcie.link.width.max': pcieLink?.maxWidth,
      'enforced.power.limit': power?.limitWatts,
      'power.default_limit': power?.defaultLimitWatts,
      'power.min_limit': power?.minLimitWatts,
      'power.max_limit': power?.maxLimitWatts,
      'clocks.max.graphics': clocks.graphics.max,
      'clocks.max.sm': clocks.multiprocessor.max,
      'clocks.max.memory': clocks.memory.max,
      'ecc.mode.current': mode(ecc?.current),
      'mig.mode.current': mode(migMode?.current),
      persistence_mode: mode(gpu.readSync('persistenceMode')),
    };
    expect(disagreements(ours, 0.011)).toEqual([]);
    const [limit] = await gpu.readFields(['powerDefaultLimit']);
    expect(limit.value / 1000).toBe(power.defaultLimitWatts);
  });

  test("what does change comes to be nvidia-smi's, on an idle GPU", async () => {
    const compare = async () => {
      const now = await gpu.read([
        'temperature',
        'power',
        'clocks',
        'performanceState',
        'pcieLink',
      ]);
      return [
        ...disagreements({ 'temperature.gpu': now.temperature.gpu }, 2),
        ...disagreements({ 'power.draw': now.power.watts }, 0.2 * now.power.watts),
        ...disagreements({
          'clocks.current.sm': now.clocks.multiprocessor.current,
          'clocks.current.memory': now.clocks.memory.current,
          'pcie.link.width.current': now.pcieLink?.width,
          pstate: `P${now.performanceState}`,
        }),
      ];
    };
    await expect.poll(compare, patiently).toEqual([]);
  });

  test("the active NVLinks are nvidia-smi's", async ({ skip }) => {
    const active = (await gpu.read('nvlinks'))?.filter((each) => each.active) ?? [];
    skip(active.length === 0, 'This GPU has no active NVLink');
    const theirs = nvidiaSmi('nvlink', '--status', '-i', String(gpu.index)).matchAll(
      /Link (\d+): \d/g,
    );
    expect(active.map(({ link }) => link)).toEqual(Array.from(theirs, ([, link]) => Number(link)));
  });

  test('an allocation shows in the memory, and in a process', async ({ skip }) => {
    skip(own !== gpu, 'nvidia-smi has no query for a MIG device');
    using stream = device.createStream();
    using resource = new DeviceMemoryResource(device, { pooled: false });
    const before = await gpu.read('memory');
    using buffer = stream.allocate(GiB, { resource });
    await stream.done();
    const after = await gpu.read('memory');
    expect(after.used - before.used).toBeGreaterThan(0.9 * buffer.byteLength);

    const compare = async () => {
      const { total, used, free, reserved } = await gpu.read('memory');
      const ours = Object.entries({ total, used, free, reserved });
      return disagreements(
        Object.fromEntries(ours.map(([name, bytes]) => [`memory.${name}`, bytes / MiB])),
        2,
      );
    };
    await expect.poll(compare, patiently).toEqual([]);

    // By its size, since the pid may be that of another namespace.
    const large = (await gpu.read('processes'))?.filter(({ usedMemory }) => usedMemory >= GiB);
    const theirs = rowsOf('-i', gpu.uuid, '--query-compute-apps=pid,used_memory')
      .filter(([, used]) => Number(used) >= GiB / MiB)
      .map(([pid]) => Number(pid));
    skip(theirs.length === 0, 'This container hides its processes from nvidia-smi too');
    expect(large.map(({ pid }) => pid)).toEqual(expect.arrayContaining(theirs));
  });

  test('a running kernel shows in the utilization', async ({ skip }) => {
    skip(own !== gpu, 'MIG has no utilization');
    using stream = device.createStream();
    const pause = (await new Program(kernels).compile()).getKernel('pause');
    const underLoad = async () => {
      stream.launch(pause, one, 1000);
      await stream.done();
      return (await gpu.read('utilization')).gpu;
    };
    await expect.poll(underLoad, { ...patiently, interval: 1 }).toBeGreaterThan(50);
  });

  test("a process's name is read", async () => {
    // In a new process, where NVML has listed none.
    const script = `import { processName } from '@cuda-ts/core/system';
      console.log(await processName(process.pid));`;
    expect((await runScriptAsync(script)).stdout).toContain(basename(process.execPath));
    expect(await processName(2 ** 31 - 1)).toBeUndefined();
  });

  test('monitoring makes no context, and sees a GPU that CUDA is not shown', async () => {
    const find = `
      import { cuDevicePrimaryCtxGetState } from '@cuda-ts/bindings/driver';
      import { SystemDevice } from '@cuda-ts/core/system';
      const gpu = await SystemDevice.get('${own.uuid}');
      await gpu.read('memory');
      const device = await gpu.toCudaDevice();
      console.log(device && cuDevicePrimaryCtxGetState(device.ordinal).active);`;
    expect(await runScriptAsync(find)).toEqual(printed('0'));
    expect(await runScriptAsync(find, { CUDA_VISIBLE_DEVICES: '' })).toEqual(printed('undefined'));
  });

  test("another process's fault comes as an Xid event", async ({ skip }) => {
    skip(!(await gpu.read('eventTypes'))?.includes('xid'), 'This GPU reports no Xid');
    const signal = AbortSignal.timeout(45_000);
    using watcher = await watchDevices(gpu, { types: ['xid'], signal });
    const script = `${prelude}
      stream.launch(code.getKernel('set'), one, 16n, 1);
      try { await stream.done(); } catch (error) { console.log(error.code); }`;
    expect(await runScriptAsync(script)).toEqual(printed('ERR_CONTEXT_LOST'));
    const { value } = await watcher.next();
    expect(value.device).toBe(gpu);
    // An exception in a kernel, a page fault, and a channel that was stopped.
    expect([13, 31, 43]).toContain(value.xid);
  });

  test('a wait for the driver can be aborted, and another watch started', async ({ skip }) => {
    const controller = new AbortController();
    const watcher = await watchDriver({ signal: controller.signal }).catch((error) => {
      skip(['ERR_NOT_SUPPORTED', 'ERR_NOT_PERMITTED'].includes(error.code), error.message);
      throw error;
    });
    const next = watcher.next();
    expect(await isPending(next)).toBe(true);
    controller.abort('enough');
    await expect(next).rejects.toBe('enough');
    expect(await watcher.return()).toEqual({ done: true, value: undefined });
    (await watchDriver()).close();
  });

  test('`cuda-ts devices` lists it', () => {
    const command = [join(root, 'packages/core/bin/cuda-ts.js'), 'devices'];
    expect(runNode(command)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(gpu.name),
    });
    const { devices } = JSON.parse(runNode([...command, '--json']).stdout);
    expect(devices.find(({ uuid }) => uuid === gpu.uuid).identity.arch).toBe(device.arch);
  });
});
