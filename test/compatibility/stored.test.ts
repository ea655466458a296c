import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { Device, DiskCache, ImportedPool, Program, struct } from '@cuda-ts/core';
import { describe, expect, test, vi } from 'vitest';
import { fake } from '../fake.js';
import { folderWith, thrownBy } from '../support.js';
import { apply, importStoredModule, loadable, storedCode, storedPath } from './stored.js';
import { shareEachKind } from './stored/share.mjs';

const [device, otherDevice] = Device.all();
const stream = device.createStream();
const signature = 'apply<float>(float32*, struct[8 bytes], uint64)';

describe('code', () => {
  test.each(['cubin', 'ptx', 'ltoir', 'fatbin'])('that is a serialized %s opens whole', (type) => {
    const code = storedCode(type);
    expect(code).toMatchObject({ type, log: expect.stringContaining('"unused"') });
    expect(Buffer.from(code.serialize())).toEqual(readFileSync(storedPath(`${type}.bin`)));
  });

  test.each(Object.keys(loadable))('is launched, from its %s', async (kind) => {
    const code = await loadable[kind]();
    expect(String(code.getKernel('apply<float>'))).toBe(signature);
    fake.declareKernel('_Z5applyIfEvPT_6Affinem', [8, 8, 8]);
    await apply(stream, code);
    const [, by, n] = fake.takeLaunches()[0].parameters;
    expect([by.readFloatLE(0), by.readInt32LE(4), n.readBigUInt64LE()]).toEqual([2, 10, 3n]);
  });

  test('that is a module exports its kernel, whose struct is checked only by size', async () => {
    const { default: code, apply_float } = await importStoredModule();
    expect(String(apply_float)).toBe(signature);
    const taking = (x) => code.getKernel('apply<float>', ['float32*', struct({ x }), 'uint64']);
    expect(taking('float64').parameters[1].dtype.itemSize).toBe(8);
    expect(() => taking('float32')).toThrow(/8 bytes/);
    expect(thrownBy(() => code.getType('Affine')).code).toBe('ERR_TYPE_NOT_FOUND');
  });
});

describe('a cache entry', () => {
  const [file] = readdirSync(storedPath('cache'));
  const compile = (cache) =>
    new Program('__global__ void other() {}', { arch: 'sm_90' }).compile('cubin', { cache });

  test('is a quiet miss, whatever it is taken for', async () => {
    using warn = vi.spyOn(process, 'emitWarning');
    const entry = readFileSync(storedPath(`cache/${file}`));
    // Its header has the key at byte 12. With that right, only its version tells it apart.
    const get = (key) => Buffer.from(entry).fill(key, 12, 44, 'hex');
    expect((await compile({ get, set() {} })).kernelNames).toEqual(['other']);
    expect(warn).not.toHaveBeenCalled();
  });

  test('shares its folder with new ones, and is counted and cleared with them', async () => {
    const directory = folderWith();
    cpSync(storedPath('cache'), directory, { recursive: true });
    const cache = new DiskCache({ directory });
    expect((await cache.usage()).size).toBe(1);
    await compile(cache);
    expect((await cache.usage()).size).toBeGreaterThan(1);
    await cache.clear();
    expect(readdirSync(directory)).toEqual([]);
  });
});

// A descriptor imports only while its exporter lives. So the stored ones are read as far as they can
// be, and must be the same as live ones but for what each process has its own of.
describe('a share descriptor', () => {
  const stored = JSON.parse(readFileSync(storedPath('descriptors.json'), 'utf8'));
  const live = shareEachKind();
  const ofProcess = ['pid', 'fd', 'id', 'address', 'handle', 'pointer', 'checksum'];
  const formOf = (shared) =>
    JSON.parse(JSON.stringify(shared), (key, value) =>
      ofProcess.includes(key) ? typeof value : value,
    );

  function importOn(target: Device, shared) {
    if (shared.type === 'event') return target.importEvent(shared);
    if (shared.type === 'pool') return new ImportedPool(target, shared);
    return target.createStream().import(shared);
  }

  test.each(Object.keys(stored))('%s passes the checks of its version and checksum', (kind) => {
    // The GPU is checked after those, and before the exporter is looked for.
    expect(thrownBy(() => importOn(otherDevice, stored[kind])).code).toBe('ERR_WRONG_DEVICE');
    const damaged = { ...stored[kind], origin: { ...stored[kind].origin, fd: 3 } };
    expect(thrownBy(() => importOn(otherDevice, damaged)).code).toBe('ERR_INVALID_DESCRIPTOR');
  });

  test.each(Object.keys(stored))('%s has the form of one that imports today', (kind) => {
    expect(formOf(stored[kind])).toEqual(formOf(live.descriptors[kind]));
    expect(importOn(device, live.descriptors[kind]).closed).toBe(false);
  });
});
