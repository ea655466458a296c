import { setTimeout } from 'node:timers/promises';
import * as nvml12 from '@cuda-ts/bindings/12/nvml';
import * as nvml13 from '@cuda-ts/bindings/13/nvml';
import * as cu from '@cuda-ts/bindings/driver';
import { beforeAll, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { planAll } from '../../codegen/plan/library.js';

// Only queries are made here: nothing changes a setting of the device.
for (const [major, nvml] of Object.entries({ 12: nvml12, 13: nvml13 })) {
  describeOnGpu(`NVML, through the CUDA ${major} addon`, () => {
    let device;

    beforeAll(async () => {
      cu.cuInit(0);
      cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(0));
      await nvml.nvmlInit.async();
      device = nvml.nvmlDeviceGetHandleByPciBusId(cu.cuDeviceGetPCIBusId(0));
    });

    test("finds CUDA's device by either form of its UUID", () => {
      const [str, bytes] = [nvml.nvmlDeviceGetUUID(device), cu.cuDeviceGetUuid(0)];
      expect(nvml.nvmlDeviceGetHandleByUUIDV({ type: 1, value: { str } })).toBe(device);
      expect(nvml.nvmlDeviceGetHandleByUUIDV({ type: 2, value: { bytes } })).toBe(device);
      expect(nvml.nvmlDeviceGetName(device)).toBe(cu.cuDeviceGetName(0));
    });

    test('sees an allocation, in a versioned struct and in both lists of processes', async () => {
      const address = cu.cuMemAlloc(2 ** 30);
      const { total, reserved, free, used } = await nvml.nvmlDeviceGetMemoryInfo_v2.async(device);
      const lists = [
        nvml.nvmlDeviceGetComputeRunningProcesses(device),
        nvml.nvmlDeviceGetRunningProcessDetailList(device, { mode: 0 }).procArray,
      ];
      cu.cuMemFree(address);
      expect(used).toBeGreaterThan(2n ** 30n);
      expect(Number(reserved + free + used) / Number(total)).toBeCloseTo(1);
      for (const list of lists)
        expect(list.some(({ usedGpuMemory }) => usedGpuMemory > 2n ** 30n)).toBe(true);
    });

    test('a value comes in the member that its type names', () => {
      const fieldId = nvml.NVML_FI_DEV_POWER_DEFAULT_LIMIT;
      const [limit, energy] = nvml.nvmlDeviceGetFieldValues(device, [
        { fieldId },
        { fieldId: nvml.NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION },
      ]);
      expect(limit).toMatchObject({ fieldId, nvmlReturn: 0 });
      expect(limit.value).toEqual({ uiVal: nvml.nvmlDeviceGetPowerManagementDefaultLimit(device) });
      expect(energy.value.ullVal).toBeGreaterThan(0n);
      const { samples } = nvml.nvmlDeviceGetSamples(
        device,
        nvml.nvmlSamplingType_t.NVML_TOTAL_POWER_SAMPLES,
        0,
      );
      expect(samples.at(-1).sampleValue).toEqual({
        uiVal: expect.toSatisfy((milliwatts) => milliwatts > 1000),
      });
    });

    test('lists clocks, states and CPUs', () => {
      const [memoryClock] = nvml.nvmlDeviceGetSupportedMemoryClocks(device);
      const clocks = nvml.nvmlDeviceGetSupportedGraphicsClocks(device, memoryClock);
      expect(Math.max(...clocks)).toBe(nvml.nvmlDeviceGetMaxClockInfo(device, 0));
      expect(nvml.nvmlDeviceGetSupportedPerformanceStates(device)).toContain(
        nvml.nvmlDeviceGetPerformanceState(device),
      );
      expect(nvml.nvmlDeviceGetCpuAffinity(device, 16).map(Boolean)).toEqual(
        expect.arrayContaining([true, false]),
      );
      expect(nvml.nvmlDeviceGetTemperatureV(device, { sensorType: 0 }).temperature).toBeGreaterThan(
        5,
      );
    });

    test('measures with GPM where the device can', async ({ skip }) => {
      if (!nvml.nvmlGpmQueryDeviceSupport(device).isSupportedDevice) skip();
      const [sample1, sample2] = [nvml.nvmlGpmSampleAlloc(), nvml.nvmlGpmSampleAlloc()];
      nvml.nvmlGpmSampleGet(device, sample1);
      await setTimeout(150);
      nvml.nvmlGpmSampleGet(device, sample2);
      const { metrics } = nvml.nvmlGpmMetricsGet({
        sample1,
        sample2,
        metrics: [{ metricId: 2 }, { metricId: 10 }],
      });
      expect(metrics.map(({ metricId, nvmlReturn }) => [metricId, nvmlReturn])).toEqual([
        [2, 0],
        [10, 0],
      ]);
    });

    test('no query finds fault with the room or the version that it is given', () => {
      const { functions } = planAll().find(
        (plan) => plan.major === Number(major) && plan.description.name === 'nvml',
      );
      const queries = functions.filter(({ name }) => /^nvml(Device|System)Get/.test(name));
      const outcomes = queries.flatMap(({ name, steps }) => {
        const args = steps
          .filter(({ argument }) => argument !== undefined)
          .toSorted((a, b) => a.argument - b.argument)
          .map(({ member: { shape } }) =>
            shape?.output === 'nvmlDevice_t'
              ? device
              : shape?.is === 'pointer'
                ? {}
                : shape?.is === 'scalar' && !shape.brand
                  ? 0
                  : undefined,
          );
        if (args.includes(undefined)) return [];
        try {
          nvml[name](...args);
          return [[name, 'answered']];
        } catch (error) {
          return [[name, error.code]];
        }
      });
      expect(outcomes.filter(([, outcome]) => outcome === 'answered').length).toBeGreaterThan(80);
      expect(
        outcomes.filter(([, outcome]) => /SIZE|MISMATCH|^ERR_(?!CUDA_FUNCTION)/.test(outcome)),
      ).toEqual([]);
    });
  });
}
