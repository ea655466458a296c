import { execFileSync } from 'node:child_process';
import * as cuda12 from '@cuda-ts/bindings/12/driver';
import * as cuda13 from '@cuda-ts/bindings/13/driver';
import { beforeAll, expect, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { pattern, thrownBy } from '../../../../test/support.js';

for (const [major, cu] of Object.entries({ 12: cuda12, 13: cuda13 })) {
  describeOnGpu(`the CUDA ${major} addon`, () => {
    beforeAll(async () => {
      await cu.cuInit.async(0);
      cu.cuCtxSetCurrent(await cu.cuDevicePrimaryCtxRetain.async(cu.cuDeviceGet(0)));
    });

    test('describes the device as nvidia-smi does', () => {
      const read = (name) =>
        cu.cuDeviceGetAttribute(cu.CUdevice_attribute[`CU_DEVICE_ATTRIBUTE_${name}`], 0);
      const capability = `${read('COMPUTE_CAPABILITY_MAJOR')}.${read('COMPUTE_CAPABILITY_MINOR')}`;
      const query = ['--query-gpu=name,compute_cap', '--format=csv,noheader'];
      expect(execFileSync('nvidia-smi', query, { encoding: 'utf8' })).toContain(
        `${cu.cuDeviceGetName(0)}, ${capability}`,
      );
      expect(cu.cuMemGetInfo().total).toBe(cu.cuDeviceTotalMem(0));
      expect(cu.cuCtxGetDevice()).toBe(0);
      expect(cu.cuDriverGetVersion()).toBeGreaterThanOrEqual(12000);
    });

    test('copies both ways, on this thread and on another', async () => {
      const [address, back] = [cu.cuMemAlloc(2000), new Uint8Array(2000)];
      cu.cuMemcpyHtoD(address, pattern(2000), 1000);
      await cu.cuMemcpyHtoD.async(address + 1000n, pattern(2000).subarray(1000), 1000);
      cu.cuMemcpyDtoH(back, address, 1000);
      await cu.cuMemcpyDtoH.async(back.subarray(1000), address + 1000n, 1000);
      expect(back).toEqual(pattern(2000));
      cu.cuMemFree(address);
    });

    test('uses a pool, pinned memory, a stream and events', async () => {
      const pool = cu.cuMemPoolCreate({
        allocType: cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED,
        location: { type: cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, id: 0 },
      });
      const [stream, start, end] = [cu.cuStreamCreate(0), cu.cuEventCreate(0), cu.cuEventCreate(0)];
      const address = cu.cuMemAllocFromPoolAsync(4096, pool, stream);
      const pinned = cu.cuMemHostAlloc(4, 0);
      cu.cuEventRecord(start, stream);
      cu.cuMemsetD8Async(address, 0xab, 4, stream);
      cu.cuMemcpyDtoHAsync(pinned, address, 4, stream);
      cu.cuMemcpyHtoDAsync(address + 4n, pinned, 4, stream);
      cu.cuEventRecord(end, stream);
      await cu.cuStreamSynchronize.async(stream);

      const back = new Uint8Array(8);
      cu.cuMemcpyDtoH(back, address, 8);
      expect(back).toEqual(new Uint8Array(8).fill(0xab));
      expect(cu.cuEventQuery(end)).toBe(true);
      expect(cu.cuEventElapsedTime(start, end)).toBeGreaterThan(0);
      const used = cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_USED_MEM_CURRENT;
      expect(cu.cuMemPoolGetAttribute(pool, used)).toBe(4096n);
      cu.cuMemFreeAsync(address, stream);
      cu.cuMemFreeHost(pinned);
      cu.cuStreamDestroy(stream);
      cu.cuMemPoolDestroy(pool);
    });

    test("throws the driver's own explanation", () => {
      expect(thrownBy(() => cu.cuDeviceGet(9999))).toMatchObject({
        code: 'CUDA_ERROR_INVALID_DEVICE',
        status: 101,
        message: expect.stringContaining('invalid device ordinal'),
      });
    });
  });
}
