import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import {
  installedToolkits,
  installToolkit,
  optionalNames,
  type InstallProgress,
} from '../src/index.js';
import { packagesOf } from '../src/install/releases.js';
import { hasWheel, wheelsOf } from '../src/install/wheels.js';
import { useEmptyMachine } from './support/machine.js';
import { clientCalls, leftovers, mockClient, openGate } from './support/mock-client.js';

useEmptyMachine();

const version = '13.2';

const whenLinked =
  (action: () => void) =>
  ({ message }: InstallProgress): void => {
    if (message === 'Linked') action();
  };

describe.each([
  { client: 'micromamba', entries: 2 },
  { client: 'python3', entries: 1 },
])('with $client', ({ client, entries }) => {
  it('adds to an install, keeps what was added, and installs nothing twice', async () => {
    mockClient('works', client);
    await installToolkit({ version, with: ['curand'] });
    const { components } = await installToolkit({ version, with: ['nvcc'] });
    expect(components).toEqual(expect.arrayContaining(['nvrtc', 'curand', 'binary:nvcc']));
    await installToolkit({ version, with: ['curand', 'nvcc'] });
    await installToolkit({ version });
    expect(installedToolkits()).toMatchObject([{ with: ['nvcc', 'curand'], missing: [] }]);
    expect([clientCalls().length, leftovers().length]).toEqual([2, entries]);
  });

  it('repairs an added component', async () => {
    mockClient('works', client);
    const { root } = await installToolkit({ version, with: ['nvcc'] });
    rmSync(`${root}/bin/nvcc`);
    expect(installedToolkits()).toMatchObject([{ missing: ['binary:nvcc'] }]);
    expect((await installToolkit({ version })).components).toContain('binary:nvcc');
  });

  it('adds the four libraries of math, and repairs what one of them needs', async () => {
    mockClient('works', client);
    const { root, components } = await installToolkit({ version, with: ['math'] });
    expect(components.filter((name) => /^cu(blas|fft|rand|solver|sparse)/.test(name))).toEqual([
      'cublasLt',
      'cublas',
      'cufft',
      'cusparse',
      'cusolver',
    ]);
    rmSync(`${root}/lib/libcublasLt.so.13`);
    expect(installedToolkits()).toMatchObject([{ with: ['math'], missing: ['cublasLt'] }]);
    expect((await installToolkit({ version, with: ['cublas'] })).components).toContain('cublasLt');
  });

  it('leaves the toolkit as it was if adding fails or is aborted', async () => {
    mockClient('works', client);
    await installToolkit({ version, with: ['curand'] });
    const before = [installedToolkits(), leftovers()];
    // The mock has no NPP.
    await expect(installToolkit({ version, with: ['npp'] })).rejects.toThrow(/not install all/);
    mockClient('gated', client);
    const controller = new AbortController();
    const onProgress = whenLinked(() => controller.abort());
    const adding = installToolkit({
      version,
      with: ['nvcc'],
      signal: controller.signal,
      onProgress,
    });
    await expect(adding).rejects.toMatchObject({ name: 'AbortError' });
    expect([installedToolkits(), leftovers()]).toEqual(before);
  });

  it('loses nothing when three add at once', async () => {
    mockClient('gated', client);
    let waiting = 0;
    const onProgress = whenLinked(() => {
      if (++waiting === 3) openGate();
    });
    const names = ['nvcc', 'curand', 'nvtx'] as const;
    await Promise.all(names.map((name) => installToolkit({ version, with: [name], onProgress })));
    expect(installedToolkits()).toMatchObject([{ with: names, missing: [] }]);
    expect(leftovers()).toHaveLength(entries);
  });
});

it('stays with pip until pip lacks what is wanted', async () => {
  for (const client of ['micromamba', 'python3']) mockClient('works', client);
  await installToolkit({ version: '12.9', via: 'pip' });
  await installToolkit({ version: '12.9', with: ['curand'] });
  expect(installedToolkits()).toMatchObject([{ via: 'pip' }]);
  await installToolkit({ version: '12.9', with: ['nvcc'] });
  expect(installedToolkits()).toMatchObject([{ via: 'conda', with: ['nvcc', 'curand'] }]);
});

it.each([
  ['12.9', 'nvcc', /have no nvcc, so pip cannot.*Install micromamba/],
  ['13.2', 'g++', /have no g\+\+, so pip cannot.*your system's g\+\+/],
] as const)('says that the wheels of %s have no %s', async (release, name, message) => {
  mockClient('works', 'python3');
  await expect(installToolkit({ version: release, with: [name] })).rejects.toMatchObject({
    code: 'ERR_NO_WHEEL',
    message: expect.stringMatching(message),
  });
  expect(clientCalls()).toEqual([]);
});

it('asks pip for what a library needs, at the versions that are searched for', () => {
  const requirements = wheelsOf(version, ['nvcc', 'cusolver', 'nvtx']).map(
    ({ name, versions }) => name + versions[0],
  );
  expect(requirements.slice(-5)).toEqual([
    'nvidia-cuda-nvcc==13.2.*',
    'nvidia-cusolver==12.*',
    'nvidia-cusparse==12.*',
    'nvidia-cublas==13.*',
    'nvidia-nvtx==13.2.*',
  ]);
  expect(requirements).toContain('nvidia-nvjitlink>=13.2,<14');
});

it('has a conda package for every optional component, and a wheel for all but g++', () => {
  const base = packagesOf(version).length;
  expect(optionalNames.filter((name) => packagesOf(version, [name]).length === base)).toEqual([]);
  expect(optionalNames.filter((name) => !hasWheel(name, version))).toEqual(['g++']);
});

it.each([
  ['nvcc', 'ERR_INVALID_ARG_TYPE'],
  [['blas'], 'ERR_INVALID_ARG_VALUE'],
  [['constructor'], 'ERR_INVALID_ARG_VALUE'],
])('refuses with: %j', async (value, code) => {
  mockClient();
  await expect(installToolkit({ version, with: value as never })).rejects.toMatchObject({
    code,
    message: expect.stringContaining('options.with'),
  });
  expect(clientCalls()).toEqual([]);
});
