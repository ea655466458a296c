import { closeSync, fstatSync } from 'node:fs';
import { readHostMemory, writeHostMemory } from '@cuda-ts/bindings';
import { expect, test } from 'vitest';
import { pattern } from '../../../../test/support.js';
import { describeOnBothAddons, download } from './majors.js';

const device = { type: 1, id: 0 };

describeOnBothAddons('memory', (cu) => {
  test('a pointer answers each attribute in its own type, alone or together', () => {
    const address = cu.cuMemAlloc(4096);
    const keys = [
      'CONTEXT',
      'MEMORY_TYPE',
      'RANGE_START_ADDR',
      'RANGE_SIZE',
      'IS_MANAGED',
      'MAPPED',
      'SYNC_MEMOPS',
    ].map((name) => cu.CUpointer_attribute[`CU_POINTER_ATTRIBUTE_${name}`]);
    cu.cuPointerSetAttribute(1, keys.at(-1), address);
    const expected = [cu.cuCtxGetCurrent(), 2, address, 4096, 0, 1, 1];
    expect(keys.map((key) => cu.cuPointerGetAttribute(key, address + 8n))).toEqual(expected);
    expect(cu.cuPointerGetAttributes(keys, address + 8n)).toEqual(expected);
    expect(cu.cuIpcGetMemHandle(address).filter(Boolean).length).toBeGreaterThan(8);
    cu.cuMemFree(address);
  });

  test('managed memory takes advice, with the location by value', () => {
    const address = cu.cuMemAllocManaged(65536, 1);
    const {
      CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY: accessedBy,
      CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: preferred,
    } = cu.CUmem_range_attribute;
    expect(cu.cuMemRangeGetAttributes([accessedBy, preferred], address, 65536)).toEqual([[], -2]);
    cu.cuMemAdvise(address, 65536, cu.CUmem_advise.CU_MEM_ADVISE_SET_ACCESSED_BY, device);
    cu.cuMemAdvise(address, 65536, cu.CUmem_advise.CU_MEM_ADVISE_SET_PREFERRED_LOCATION, {
      type: 2,
    });
    expect(cu.cuMemRangeGetAttribute(accessedBy, address, 65536)).toEqual([0]);
    expect(cu.cuMemRangeGetAttribute(preferred, address, 65536)).toBe(cu.CU_DEVICE_CPU);
    cu.cuMemFree(address);
  });

  test('virtual memory is shared through a file descriptor', () => {
    const properties = { type: 1, requestedHandleTypes: 1, location: device };
    const size = cu.cuMemGetAllocationGranularity(properties, 0);
    const original = cu.cuMemCreate(size, properties, 0);
    expect(cu.cuMemGetAllocationPropertiesFromHandle(original)).toMatchObject(properties);
    const descriptor = cu.cuMemExportToShareableHandle(original, 1, 0);
    expect(fstatSync(descriptor).isCharacterDevice()).toBe(true);
    const base = cu.cuMemAddressReserve(2 * size, 0, 0n, 0);
    cu.cuMemMap(base, size, 0, original, 0);
    cu.cuMemMap(base + BigInt(size), size, 0, cu.cuMemImportFromShareableHandle(descriptor, 1), 0);
    closeSync(descriptor);
    cu.cuMemSetAccess(base, 2 * size, [{ location: device, flags: 3 }]);
    expect(cu.cuMemGetAccess(device, base)).toBe(3n);
    cu.cuMemsetD32(base, 77, 1);
    expect(download(cu, base + BigInt(size), new Uint32Array(1))).toEqual([77]);
    cu.cuMemUnmap(base, 2 * size);
  });

  test('copies and writes go in batches', () => {
    const [stream, address, pinned] = [
      cu.cuStreamCreate(0),
      cu.cuMemAlloc(32),
      cu.cuMemAllocHost(16),
    ];
    writeHostMemory(pinned, Uint32Array.of(1, 2, 3, 4));
    cu.cuMemcpyBatchAsync(
      [address, address + 8n],
      [pinned + 8n, pinned],
      [8, 8],
      [{ srcAccessOrder: 1 }],
      [0],
      stream,
    );
    cu.cuStreamBatchMemOp(
      stream,
      [
        { writeValue: { operation: 2, address: address + 16n, value: 5 } },
        { writeValue: { operation: 5, address: address + 24n, value64: (7n << 32n) | 6n } },
      ],
      0,
    );
    const operand = (ptr) => ({ type: 1, op: { ptr: { ptr } } });
    const extent = { width: 4, height: 1, depth: 1 };
    cu.cuMemcpy3DBatchAsync(
      [{ src: operand(pinned), dst: operand(address + 20n), extent, srcAccessOrder: 1 }],
      0,
      stream,
    );
    expect(download(cu, address, new Uint32Array(8))).toEqual([3, 4, 1, 2, 5, 1, 6, 7]);
  });

  test('a 2-D copy honours its pitches', () => {
    const [{ dptr, pPitch }, pinned] = [cu.cuMemAllocPitch(8, 2, 4), cu.cuMemAllocHost(16)];
    cu.cuMemcpyHtoD(dptr, pattern(8, 1), 8);
    cu.cuMemcpyHtoD(dptr + BigInt(pPitch), pattern(8, 3), 8);
    cu.cuMemcpy2D({
      srcMemoryType: 2,
      srcDevice: dptr,
      srcPitch: pPitch,
      dstMemoryType: 1,
      dstHost: pinned,
      dstPitch: 8,
      WidthInBytes: 8,
      Height: 2,
    });
    expect(readHostMemory(pinned, new Uint8Array(16))).toEqual(pattern(16));
  });

  test('a border colour is four floats', () => {
    const reference = cu.cuTexRefCreate();
    cu.cuTexRefSetBorderColor(reference, [0.25, 0.5, 0.75, 1]);
    expect(cu.cuTexRefGetBorderColor(reference)).toEqual([0.25, 0.5, 0.75, 1]);
  });
});
