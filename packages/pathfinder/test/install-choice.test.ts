import { readFileSync, rmSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import * as pathfinder from '../src/index.js';
import { installToolkit, recommendedRelease, type InstallOptions } from '../src/index.js';
import { wheelsOf } from '../src/install/wheels.js';
import { driver } from './support/layouts.js';
import { at, useEmptyMachine, write } from './support/machine.js';
import { clientCalls, mockClient } from './support/mock-client.js';

useEmptyMachine();

const withDriver = (version: string) => driver('/usr/lib64', version);

async function install(options: InstallOptions = {}) {
  const [messages, warnings]: [string[], string[]] = [[], []];
  const { version } = await installToolkit({
    ...options,
    onProgress: ({ message, isWarning }) => (isWarning ? warnings : messages).push(message),
  });
  return { version, messages, warnings };
}

describe('the release', () => {
  it.each([
    ['580.65.06', '13.2', 'driver 580.65.06 runs CUDA 13'],
    ['575.57.08', '12.9', 'driver 575.57.08 runs CUDA 12'],
    ['525.60.13', '12.9', 'driver 525.60.13 runs CUDA 12'],
    ['1.1', '12.9', "driver's version cannot be read"],
    [undefined, '13.2', 'no NVIDIA driver'],
  ])('for driver %s is %s, and the install says why', async (branch, version, why) => {
    mockClient();
    if (branch) withDriver(branch);
    const { reason, ...rest } = recommendedRelease();
    expect(reason).toContain(why);
    expect(rest).toEqual({ version, warning: undefined });
    const result = await install();
    expect(result).toMatchObject({ version, warnings: [] });
    expect(result.messages[0]).toBe(reason);
  });

  it.each([12, 13] as const)('of CUDA %i is the newest that CI tests', (major) => {
    const matrix = readFileSync(new URL('../../../ci/matrix.json', import.meta.url), 'utf8');
    const { toolkit } = JSON.parse(matrix) as { toolkit: string[] };
    const newest = toolkit.findLast((version) => version.startsWith(`${major}.`));
    expect(recommendedRelease({ major }).version).toBe(newest);
  });

  it('needs no options', async () => {
    mockClient();
    expect((await installToolkit()).version).toBe('13.2');
  });

  it('follows a major that is asked for, then CUDA_TS_MAJOR, then the driver', async () => {
    mockClient();
    withDriver('580.65.06');
    vi.stubEnv('CUDA_TS_MAJOR', '12');
    expect(recommendedRelease().reason).toContain('CUDA_TS_MAJOR is 12');
    expect((await install()).version).toBe('12.9');
    expect((await install({ version: '13' })).version).toBe('13.2');
  });

  it.each([
    ['13.0', undefined],
    ['13', undefined],
    [undefined, '13'],
  ])('may be too new, with a warning: version %s, CUDA_TS_MAJOR %s', async (version, major) => {
    mockClient();
    withDriver('550.54.14');
    vi.stubEnv('CUDA_TS_MAJOR', major);
    expect(await install({ version })).toMatchObject({
      version: expect.stringMatching(/^13\./),
      warnings: [expect.stringMatching(/550.54.14 is too old for CUDA 13, which needs 580/)],
    });
  });

  it('is installed for a driver older than CUDA 12 only if it is named', async () => {
    mockClient();
    withDriver('470.256.02');
    expect(recommendedRelease().warning).toContain('too old for CUDA 12, which needs 525');
    await expect(install()).rejects.toMatchObject({
      code: 'ERR_DRIVER_TOO_OLD',
      message: expect.stringMatching(/470.256.02.*Update the driver.*ask for version 12.9/),
    });
    expect(clientCalls()).toEqual([]);
    expect((await install({ version: '12.9' })).warnings).toHaveLength(1);
  });

  it('warns through the process when nothing follows the progress', async () => {
    mockClient();
    withDriver('550.54.14');
    const emitWarning = vi.spyOn(process, 'emitWarning').mockReturnValue();
    await installToolkit({ version: '13.2' });
    expect(emitWarning.mock.calls).toEqual([
      [expect.stringContaining('too old'), 'CudaInstallWarning'],
    ]);
  });
});

describe('the route', () => {
  it.each([
    [undefined, 'conda'],
    ['conda', 'conda'],
    ['pip', 'python3'],
  ] as const)('via %s runs %s where both are there', async (via, client) => {
    mockClient('works', 'conda');
    mockClient('works', 'python3');
    await install({ via });
    expect(clientCalls()).toEqual([expect.arrayContaining([client])]);
  });

  it.each([
    ['conda', 'python3', 'ERR_CONDA_NOT_FOUND'],
    ['pip', 'conda', 'ERR_PIP_NOT_FOUND'],
  ] as const)('via %s does not settle for %s', async (via, client, code) => {
    mockClient('works', client);
    await expect(install({ via })).rejects.toMatchObject({ code });
  });

  it('finds a conda client that is a shell function', async () => {
    mockClient('works', 'mamba');
    vi.stubEnv('PATH', '');
    vi.stubEnv('MAMBA_EXE', at('/bin/mamba'));
    expect((await install()).messages[1]).toMatch(/with mamba$/);
  });

  it('passes over a Python with no pip, an old pip and a broken one', async () => {
    write('/bin/python3', '#!/bin/sh\necho No module named pip; exit 1');
    write('/bin/python', '#!/bin/sh\necho pip 9.0.1 from /old');
    write('/bin/pip3', `#!${at('/removed/python')}`);
    await expect(install()).rejects.toMatchObject({ code: 'ERR_CONDA_NOT_FOUND' });
    mockClient('works', 'pip');
    await install();
    expect(clientCalls()).toEqual([expect.arrayContaining(['pip', 'install', '--target'])]);
  });

  it('keeps a release that came by the other route, and says so', async () => {
    mockClient();
    await install();
    rmSync(at('/bin/micromamba'));
    expect((await install({ via: 'pip' })).warnings).toEqual([
      expect.stringContaining('installed already, via conda'),
    ]);
  });
});

it.each([
  ['12.3', 'nvidia-nvfatbin-cu12', undefined],
  ['12.4', 'nvidia-nvfatbin-cu12', ['==12.4.*', '>=12.4,<13']],
  ['13.2', 'nvidia-cuda-cccl', ['==13.2.*']],
  ['13.4', 'nvidia-cuda-cccl', ['==13.3.4.*']],
  ['13.2', 'nvidia-cufile', ['>=1.15,<1.18']],
])('for CUDA %s, the wheel %s is %j', (version, name, versions) => {
  expect(wheelsOf(version).find((wheel) => wheel.name === name)?.versions).toEqual(versions);
});

it.each([
  ['installToolkit', { version: '14' }, RangeError, /options.version.*received '14'/],
  ['installToolkit', { version: '13.2.1' }, RangeError, /options.version/],
  ['installToolkit', { version: 13 }, TypeError, /options.version must be a string/],
  ['installToolkit', { via: 'apt' }, RangeError, /options.via.*'conda', 'pip'/],
  ['installToolkit', '13.2', TypeError, /options must be an object/],
  ['recommendedRelease', { major: 11 }, RangeError, /options.major/],
  ['removeToolkit', '13', RangeError, /version must be.*received '13'/],
  ['removeToolkit', '..', RangeError, /version must be/],
  ['removeToolkit', undefined, TypeError, /version must be a string/],
] as const)('%s refuses %j', async (name, argument, kind, message) => {
  const call = async () => Reflect.apply(Reflect.get(pathfinder, name), undefined, [argument]);
  await expect(call()).rejects.toThrow(kind);
  await expect(call()).rejects.toThrow(message);
});
