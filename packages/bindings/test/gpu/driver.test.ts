import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { pattern, thrownBy } from '../../../../test/support.js';
import { describeOnBothAddons } from './majors.js';

describeOnBothAddons('devices and contexts', (cu) => {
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

  test('names the device by bus and by UUID', () => {
    expect(cu.cuDeviceGetByPCIBusId(cu.cuDeviceGetPCIBusId(0))).toBe(0);
    const listing = execFileSync('nvidia-smi', ['-L'], { encoding: 'utf8' }).replaceAll('-', '');
    expect(listing).toContain(Buffer.from(cu.cuDeviceGetUuid(0)).toString('hex'));
    expect(cu.cuDeviceGetProperties(0).maxThreadsDim).toEqual([1024, 1024, 64]);
  });

  test('makes a context of its own', () => {
    const primary = cu.cuCtxGetCurrent();
    const context = cu.cuCtxCreate({ execAffinityParams: [], cigParams: null }, 0, 0);
    expect(cu.cuCtxGetCurrent()).toBe(context);
    cu.cuCtxDestroy(context);
    expect(cu.cuCtxGetCurrent()).toBe(primary);
  });

  test('splits the SMs for a green context', () => {
    const { CU_DEV_RESOURCE_TYPE_SM } = cu.CUdevResourceType;
    const all = cu.cuDeviceGetDevResource(0, CU_DEV_RESOURCE_TYPE_SM);
    const most = cu.cuDevSmResourceSplitByCount(0, all, 0, 16).result;
    const { result, remainder } = cu.cuDevSmResourceSplitByCount(2, all, 0, 16);
    expect(most.length).toBeGreaterThan(2);
    expect([...result, remainder].map(({ sm }) => sm.smCount)).toEqual([
      16,
      16,
      all.sm.smCount - 32,
    ]);
    const green = cu.cuGreenCtxCreate(cu.cuDevResourceGenerateDesc(result), 0, 1);
    expect(cu.cuGreenCtxGetDevResource(green, CU_DEV_RESOURCE_TYPE_SM).sm.smCount).toBe(32);
    cu.cuGreenCtxDestroy(green);
  });

  test('sets and gets attributes of every type', () => {
    const settings = cu.CUcoredumpSettings;
    for (const [key, value] of [
      [settings.CU_COREDUMP_FILE, 'dumps/é.core'],
      [settings.CU_COREDUMP_LIGHTWEIGHT, true],
      [settings.CU_COREDUMP_GENERATION_FLAGS, 6],
    ]) {
      cu.cuCoredumpSetAttribute(key, value);
      expect(cu.cuCoredumpGetAttribute(key)).toBe(value);
    }
    const stream = cu.cuStreamCreateWithPriority(0, -1);
    const { CU_LAUNCH_ATTRIBUTE_PRIORITY, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP } =
      cu.CUlaunchAttributeID;
    const map = { memSyncDomainMap: { default_: 0, remote: 0 } };
    cu.cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, map);
    expect(cu.cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP)).toEqual(map);
    expect(cu.cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY)).toEqual({ priority: -1 });
    expect(cu.cuThreadExchangeStreamCaptureMode(2)).toBe(0);
    expect(cu.cuThreadExchangeStreamCaptureMode(0)).toBe(2);
  });

  test("hears and dumps the driver's log", async () => {
    const heard = [];
    const handle = cu.cuLogsRegisterCallback((_level, message) => heard.push(message));
    const start = cu.cuLogsCurrent(0);
    thrownBy(() => cu.cuDeviceGet(9999));
    const { buffer, iterator } = cu.cuLogsDumpToMemory(start, 0);
    expect(buffer).toContain('cuDeviceGet');
    expect(cu.cuLogsDumpToMemory(iterator, 0).buffer).toBe('');
    await expect.poll(() => heard.join()).toContain('cuDeviceGet');
    cu.cuLogsUnregisterCallback(handle);
  });

  test('finds an entry point, or says why not', () => {
    expect(cu.cuGetProcAddress('cuInit', 12000, 0).pfn).toBeGreaterThan(0n);
    expect(cu.cuGetProcAddress('cuNothing', 12000, 0)).toEqual({ pfn: 0n, symbolStatus: 1 });
  });
});
