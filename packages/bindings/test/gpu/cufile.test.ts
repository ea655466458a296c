import { closeSync, constants, existsSync, openSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readHostMemory, writeHostMemory } from '@cuda-ts/bindings';
import * as cufile from '@cuda-ts/bindings/cufile';
import * as cu from '@cuda-ts/bindings/driver';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { folderWith, pattern, sameBytes, thrownBy } from '../../../../test/support.js';

const size = 2 ** 20;

// cuFile registers no file whose disk is unknown to udev, as in a container without /run/udev.
const hasUdev = existsSync('/run/udev/data');

function register(contents) {
  const path = join(folderWith({ data: contents }), 'data');
  const fd = openSync(path, constants.O_RDWR | constants.O_DIRECT);
  const handle = cufile.cuFileHandleRegister({ type: 1, handle: { fd } });
  onTestFinished(() => {
    cufile.cuFileHandleDeregister(handle);
    closeSync(fd);
  });
  return { path, handle };
}

describeOnGpu('cuFile', () => {
  let memory;

  function holds(expected) {
    const actual = new Uint8Array(expected.length);
    cu.cuMemcpyDtoH(actual, memory, actual.length);
    return sameBytes(actual, expected);
  }

  beforeAll(async () => {
    process.env.CUFILE_LOGFILE_PATH ??= join(tmpdir(), 'cufile.log');
    cu.cuInit(0);
    cu.cuCtxSetCurrent(cu.cuDevicePrimaryCtxRetain(0));
    await cufile.cuFileDriverOpen.async();
    memory = cu.cuMemAlloc(size);
    cufile.cuFileBufRegister(memory, size, 0);
  });

  afterAll(() => {
    cufile.cuFileBufDeregister(memory);
    cufile.cuFileDriverClose();
  });

  test.runIf(hasUdev)('reads a file into device memory, and writes one from there', async () => {
    const { handle } = register(pattern(size));
    expect(cufile.cuFileRead(handle, memory, size / 2, 0, 0)).toBe(size / 2);
    expect(await cufile.cuFileRead.async(handle, memory, size / 2, size / 2, size / 2)).toBe(
      size / 2,
    );
    expect(holds(pattern(size))).toBe(true);

    const copy = register('');
    expect(await cufile.cuFileWrite.async(copy.handle, memory, size, 0, 0)).toBe(size);
    expect(sameBytes(readFileSync(copy.path), pattern(size))).toBe(true);
  });

  test.runIf(hasUdev)(
    'a read into a buffer that ends early leaves the rest as it was',
    async () => {
      const target = Buffer.alloc(8192, '.');
      expect(await cufile.cuFileRead.async(register('short').handle, target, 4096, 0, 2)).toBe(5);
      expect(target.toString('latin1', 0, 9)).toBe('..short..');
    },
  );

  test.runIf(hasUdev)('reads in a batch', async () => {
    const [{ handle: fh }, batch] = [register(pattern(8192, 5)), cufile.cuFileBatchIOSetUp(2)];
    const read = (offset) => ({
      mode: 1,
      opcode: 0,
      fh,
      cookie: BigInt(offset + 1),
      u: { batch: { devPtr_base: memory, file_offset: offset, devPtr_offset: offset, size: 4096 } },
    });
    cufile.cuFileBatchIOSubmit(batch, [read(0), read(4096)], 0);
    const events = await cufile.cuFileBatchIOGetStatus.async(batch, 2, 2, { tv_sec: 5 });
    cufile.cuFileBatchIODestroy(batch);
    const status = cufile.CUfileStatus_t.CUFILE_COMPLETE;
    expect(new Set(events)).toEqual(
      new Set([1n, 4097n].map((cookie) => ({ cookie, status, ret: 4096n }))),
    );
    expect(holds(pattern(8192, 5))).toBe(true);
  });

  test.runIf(hasUdev)('reads in stream order, with its numbers in pinned memory', async () => {
    const [{ handle }, stream, numbers] = [
      register(pattern(4096, 9)),
      cu.cuStreamCreate(0),
      cu.cuMemAllocHost(32),
    ];
    writeHostMemory(numbers, BigInt64Array.of(4096n, 0n, 0n, -1n));
    cufile.cuFileReadAsync(
      handle,
      memory,
      numbers,
      numbers + 8n,
      numbers + 16n,
      numbers + 24n,
      stream,
    );
    await cu.cuStreamSynchronize.async(stream);
    expect(readHostMemory(numbers + 24n, new BigInt64Array(1))[0]).toBe(4096n);
    expect(holds(pattern(4096, 9))).toBe(true);
  });

  test('reports its settings, and names its failures', () => {
    expect(cufile.cuFileDriverGetProperties().max_batch_io_size).toBeGreaterThan(1);
    expect(cufile.cuFileGetParameterString(0)).toMatch(/^(ERROR|WARN|INFO|DEBUG|TRACE)$/);
    expect(thrownBy(() => cufile.cuFileBufRegister(memory, size, 0)).code).toBe(
      'CU_FILE_MEMORY_ALREADY_REGISTERED',
    );
    expect(thrownBy(() => cufile.cuFileRead(null, memory, 1, 0, 0)).code).toMatch(
      /^(CU_FILE_|EINVAL)/,
    );
  });
});
