import { NVML_FI_DEV_MEMORY_TEMP } from '@cuda-ts/bindings/nvml';
import { readingNames } from '@cuda-ts/core/system';
import { describe, expect, test } from 'vitest';
import { printed, rejectionOf } from '../../../../../test/support.js';
import {
  desktop,
  divided,
  fail,
  fakeNvml,
  is575,
  MiB,
  runWithNvml,
  secondPart,
  server,
  status,
} from './machine.js';

const memory = (total) => ({
  total: total * MiB,
  used: 6000 * MiB,
  free: (total - 6500) * MiB,
  reserved: 500 * MiB,
});
const bar1 = { total: 256 * MiB, used: 6 * MiB, free: 250 * MiB };

test("a server's readings", async () => {
  const readings = await server.read(readingNames);
  expect(Object.keys(readings)).toEqual(readingNames);
  expect(server.readSync(readingNames)).toEqual(readings);
  expect(readings).toEqual({
    identity: {
      brand: 'nvidia',
      architecture: 'hopper',
      arch: 'sm_90',
      serial: '1650000000001',
      partNumber: '692-2G520',
      vbiosVersion: '96.00.74',
      moduleId: 4,
      minorNumber: 12,
      numaNode: 3,
      addressingMode: is575 ? undefined : 'ats',
      c2cEnabled: true,
    },
    display: { connected: false, active: false },
    inforom: {
      imageVersion: 'G520.0200',
      objectVersions: { oem: '1.0', ecc: '2.0', power: '3.0' },
      configurationChecksum: 0xbeef,
      lastFlush: { timestamp: 1_700_000_000, microseconds: 250 },
    },
    inforomValid: true,
    persistenceMode: false,
    computeMode: 'exclusiveProcess',
    migMode: { current: false, pending: false },
    memory: memory(81_920),
    bar1,
    utilization: { gpu: 87, memory: 41, encoder: 0, decoder: 9 },
    processes: [
      {
        pid: 100,
        name: '/usr/bin/trainer',
        kinds: ['compute', 'graphics'],
        usedMemory: 5000 * MiB,
      },
      { pid: 4242, kinds: ['compute'] },
      { pid: 101, name: 'viewer\x1B[2J', kinds: ['graphics'], usedMemory: 30 * MiB },
    ],
    ecc: {
      current: true,
      pending: false,
      corrected: { sinceLoad: 0, lifetime: 1 },
      uncorrected: { sinceLoad: 10, lifetime: 11 },
    },
    repair: is575 ? undefined : { channelPending: false, tpcPending: true },
    temperature: { gpu: 61, memory: 70, margin: -2 },
    temperatureThresholds: {
      shutdown: 95,
      slowdown: 94,
      memoryMax: 93,
      gpuMax: 92,
      acousticMin: 91,
      acousticCurrent: 90,
      acousticMax: 89,
    },
    fans: [],
    power: {
      watts: 312.456,
      limitWatts: 650,
      defaultLimitWatts: 700,
      minLimitWatts: 200,
      maxLimitWatts: 750,
      energyJoules: 9_876_543_210.5,
    },
    clocks: {
      graphics: { current: 1400, max: 1900, maxCustomerBoost: 1800 },
      multiprocessor: { current: 1401, max: 1901 },
      memory: { current: 1402, max: 1902 },
      video: { current: 1403, max: 1903 },
    },
    throttleReasons: ['powerCap', 'hardwareThermal'],
    supportedThrottleReasons: expect.toSatisfy((reasons) => new Set(reasons).size === 9),
    performanceState: 0,
    pci: {
      domain: 0,
      bus: 1,
      device: 0,
      vendorId: 0x10de,
      deviceId: 0xa330,
      subsystemId: 0x16c110de,
      baseClass: 3,
      subClass: 2,
    },
    pcieLink: {
      generation: 3,
      maxGeneration: 4,
      deviceMaxGeneration: 5,
      width: 8,
      maxWidth: 16,
      replays: 12,
    },
    pcieThroughput: { sent: 1500, received: 2500 },
    nvlinks: [
      { link: 0, active: true, version: '4.0', remoteType: 'gpu', remotePciBusId: '0000:02:00.0' },
      { link: 2, active: true, version: '4.0', remoteType: 'switch' },
      { link: 3, active: false },
    ],
    cpuAffinity: { node: [0, 1], socket: [0, 1, 127] },
    memoryAffinity: { node: [1], socket: [1, 2] },
    eventTypes: expect.toSatisfy((types) => new Set(types).size === 14),
  });
});

const fan = (target) => ({
  speed: target - 1,
  targetSpeed: target,
  minSpeed: 30,
  maxSpeed: 100,
  rpm: 30 * target,
  control: 'automatic',
});

test.each(
  Object.entries({
    identity: {
      brand: 'geforceRtx',
      architecture: 'ampere',
      arch: 'sm_86',
      vbiosVersion: '96.00.74',
      minorNumber: 10,
    },
    display: { connected: true, active: false },
    temperature: { gpu: 61 },
    thermalSensors: [
      { target: 'gpu', controller: 'gpuInternal', current: 61, defaultMin: -40, defaultMax: 127 },
      { target: 'powerSupply', current: 45, defaultMin: 0, defaultMax: 100 },
    ],
    fans: [fan(40), fan(41)],
    coolers: [{ signal: 'variable', targets: ['gpu', 'memory', 'powerSupply'] }],
    processes: [{ pid: 300, kinds: ['mps'], usedMemory: 64 * MiB }],
    throttleReasons: ['idle'],
    autoBoost: { current: false, default: true },
    performanceStates: [
      {
        state: 0,
        clocks: { memory: { min: 400, max: 9000, offset: -1, minOffset: -200, maxOffset: 600 } },
      },
      { state: 8, clocks: { memory: { min: 392, max: 8992 } } },
    ],
    performanceLoads: { memory: { load: 33, raiseAt: 80, lowerAt: 20 } },
    eventTypes: ['xid', 'performanceState'],
    inforom: undefined,
    inforomValid: undefined,
    ecc: undefined,
    migMode: undefined,
    nvlinks: undefined,
  }),
)("a desktop's %s", async (name, expected) => {
  expect(await desktop.read(name)).toEqual(expected);
});

test('a MIG device has only the readings that are its own', async () => {
  expect(await secondPart.read(readingNames)).toEqual({
    memory: memory(20_480),
    bar1,
    processes: [
      {
        pid: 200,
        kinds: ['compute'],
        usedMemory: 700 * MiB,
        gpuInstanceId: 5,
        computeInstanceId: 0,
      },
    ],
    migInstance: {
      gpuInstanceId: 5,
      computeInstanceId: 0,
      gpuInstanceSlices: 3,
      computeInstanceSlices: 2,
      multiprocessors: 42,
      engines: { copy: 5, decoder: 4, encoder: 0, jpeg: 1, opticalFlow: 6 },
    },
  });
  expect(await divided.read(['migMode', 'utilization'])).toEqual({
    migMode: { current: true, pending: true },
  });
});

describe('what cannot be read', () => {
  test.each(['NOT_SUPPORTED', 'FUNCTION_NOT_FOUND', 'ARGUMENT_VERSION_MISMATCH', 'DEPRECATED'])(
    'is undefined after %s',
    async (code) => {
      fail('*', code);
      expect(await server.read(readingNames)).toEqual({});
    },
  );

  test('is undefined where NVML fills it with ones', async () => {
    fakeNvml.makeUnavailable();
    const names = ['memory', 'bar1', 'utilization', 'power', 'clocks', 'performanceState'];
    expect(await server.read([...names, 'pcieLink', 'pcieThroughput'])).toEqual({});
    const all = JSON.stringify(await server.read(readingNames));
    expect(all).not.toMatch(/4294967|18446744/);
  });

  test.each(['GPU_IS_LOST', 'NO_PERMISSION', 'UNKNOWN'])('throws after %s', async (code) => {
    fail('*', code);
    const uncalled = ['migInstance', ...(is575 ? ['repair'] : [])];
    for (const name of readingNames.filter((each) => !uncalled.includes(each))) {
      expect((await rejectionOf(server.read(name))).code, name).toBe(`NVML_ERROR_${code}`);
    }
  });

  test('throws if a whole GPU is called invalid', async () => {
    fail('nvmlDeviceGetPowerUsage', 'INVALID_ARGUMENT');
    await expect(server.read('power')).rejects.toThrow('nvmlDeviceGetPowerUsage failed');
  });

  test("comes from an older driver's function where it has one", async () => {
    const newer = ['TemperatureV', 'CurrentClocksEventReasons', 'PciInfoExt'];
    for (const name of newer) fail(`nvmlDeviceGet${name}`, 'FUNCTION_NOT_FOUND');
    expect(await server.read(['temperature', 'throttleReasons', 'pci'])).toMatchObject({
      temperature: { gpu: 60 },
      throttleReasons: ['syncBoost'],
      pci: { bus: 1, baseClass: undefined },
    });
  });

  test('includes a black box that is unwritten, but a damaged InfoROM is an answer', async () => {
    fail('nvmlDeviceGetLastBBXFlushTime', 'NOT_READY');
    fail('nvmlDeviceValidateInforom', 'CORRUPTED_INFOROM');
    expect(await server.read(['inforom', 'inforomValid'])).toMatchObject({
      inforom: { imageVersion: 'G520.0200', lastFlush: undefined },
      inforomValid: false,
    });
  });
});

test.each([
  ['heat', "names must be one of 'identity'"],
  ['constructor', 'names must be one of'],
  [undefined, 'names must be one of'],
  [['memory', 3], 'names[1] must be one of'],
])('the name %j is refused', async (names, message) => {
  await expect(server.read(names)).rejects.toThrow(message);
});

describe('fields', () => {
  const values = (answers) => answers.map((answer) => answer?.value);

  test('come in their own types, and exactly', async () => {
    const field = 'nvlinkThroughputDataTx';
    const fields = [
      NVML_FI_DEV_MEMORY_TEMP,
      'temperatureSlowdownTlimit',
      'nvlinkCountRawBer',
      { field, scope: 40 },
      { field, scope: 60 },
      'retiredSbe',
      9999,
    ];
    const answers = await server.readFields(fields);
    expect(values(answers)).toEqual([
      70,
      -1,
      0.25,
      2 ** 40 + 1,
      2n ** 60n + 1n,
      undefined,
      undefined,
    ]);
    expect(answers[0]).toEqual({ value: 70, time: 1_700_000_000_123.5, latency: 0.25 });
    expect(server.readFieldsSync(fields)).toEqual(answers);
    expect(await server.readFields([])).toEqual([]);
    expect(await secondPart.readFields(['memoryTemp'])).toEqual([undefined]);
  });

  // The releases that number their fields as this build of the fake does.
  const releases = is575
    ? ['12.575.51.03', '13.580.65.06']
    : ['12.570.86.10', '13.580.82.07', '13.580.178.04', '13.590.44.01'];

  test.each(releases.map((version, i) => [version, i % 2 ? '12' : '13']))(
    'have the numbers of NVML %s, under the CUDA %s addon',
    async (version, major) => {
      const script = `
      fakeNvml.setVersion('${version}');
      const names = ['pwrSmoothingEnabled', 'clocksEventReasonSwThermSlowdown', 'edppMultiplier'];
      console.log(SystemDevice.getSync(2).readFieldsSync(names).map((each) => each?.value));`;
      const env = { CUDA_TS_MAJOR: major, CUDA_TS_TEST_NVML: process.env.CUDA_TS_MAJOR };
      expect(await runWithNvml(script, env)).toEqual(printed('[ 1, 777, undefined ]'));
    },
  );

  test('that fail by themselves throw', async () => {
    fakeNvml.failField(NVML_FI_DEV_MEMORY_TEMP, status('GPU_IS_LOST'));
    await expect(server.readFields(['pcieReplayCounter', 'memoryTemp'])).rejects.toMatchObject({
      code: 'NVML_ERROR_GPU_IS_LOST',
      message: expect.stringContaining('field 82'),
    });
  });

  test('are cleared if they are counters', async () => {
    await server.clearFields(['pcieReplayCounter']);
    server.clearFieldsSync([]);
    expect(values(await server.readFields(['pcieReplayCounter']))).toEqual([0]);
    await expect(server.clearFields(['memoryTemp'])).rejects.toMatchObject({
      code: 'ERR_NOT_SUPPORTED',
      message: expect.stringContaining('the field memoryTemp'),
    });
  });

  test.each([
    ['memoryTemp', 'fields must be an array'],
    [['toString'], "fields[0] must be a field's number, or its name"],
    [['max'], "fields[0] must be a field's number, or its name"],
    [[null], "fields[0] must be a field's number, or its name"],
    [[2 ** 32], 'fields[0] must be an integer'],
    [[{ field: 1, scope: -1 }], 'fields[0].scope must be an integer'],
    [[{ field: 1, link: 0 }], "fields[0] has no option 'link'"],
  ])('%j are refused', async (fields, message) => {
    await expect(server.readFields(fields)).rejects.toThrow(message);
  });
});
