import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { findLibrary, installedToolkits, installToolkit, selectToolkit } from '../src/index.js';
import {
  at,
  setFolder,
  TOOLKITS,
  TOOLKITS_FOLDER,
  useEmptyMachine,
  write,
} from './support/machine.js';
import { leftovers } from './support/mock-client.js';

// Real pip, on wheels of empty files that have the names and layout of NVIDIA's.
useEmptyMachine();

/** The system's own comes first, since it is the one that may be externally managed. */
const python = ['/usr/bin/python3', 'python3']
  .map((name) => spawnSync(name, ['-c', 'import pip, sys; print(sys.executable)']))
  .find(({ status }) => status === 0)
  ?.stdout.toString()
  .trim();

const ZIP = `
import json, sys, zipfile
for path, files in json.load(sys.stdin).items():
    with zipfile.ZipFile(path, 'w') as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
`;

/** Takes each wheel's name and version, and its files under a folder. */
function publish(folder: string, wheels: Record<string, string[]>) {
  const archives = Object.entries(wheels).map(([short, files]) => {
    const [name, version] = `nvidia_${short}`.split('-');
    const info = `${name}-${version}.dist-info`;
    const contents = {
      ...Object.fromEntries(files.map((file) => [`${folder}/${file}`, ' '])),
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/RECORD`]: '',
    };
    return [at(`/index/${name}-${version}-py3-none-any.whl`), contents];
  });
  write('/index/.keep');
  execFileSync(at('/bin/python3'), ['-c', ZIP], {
    input: JSON.stringify(Object.fromEntries(archives)),
  });
}

function publish13() {
  publish('nvidia/cu13', {
    'cuda_nvrtc-13.0.88': ['lib/libnvrtc.so.13', 'lib/libnvrtc-builtins.so.13.0'],
    'cuda_nvrtc-13.1.80': ['lib/libnvrtc.so.13', 'lib/libnvrtc-builtins.so.13.1'],
    'nvjitlink-13.0.88': ['lib/libnvJitLink.so.13'],
    'nvjitlink-13.4.92': ['lib/libnvJitLink.so.13'],
    'nvjitlink-14.0.1': ['lib/libnvJitLink.so.14'],
    'nvfatbin-13.0.85': ['lib/libnvfatbin.so.13'],
    'cufile-1.15.1.6': ['lib/libcufile.so.0'],
    'cuda_runtime-13.0.96': ['lib/libcudart.so.13', 'lib/libcudadevrt.a', 'include/cuda_runtime.h'],
    'cuda_cccl-13.0.85': ['include/cccl/cuda/std/type_traits'],
    'cuda_crt-13.0.88': ['include/crt/host_defines.h'],
    'nvvm-13.0.88': ['lib/libnvvm.so.4', 'nvvm/libdevice/libdevice.10.bc'],
  });
}

const unpublish = (wheel: string) => rmSync(at(`/index/nvidia_${wheel}-py3-none-any.whl`));

describe.skipIf(python === undefined)('installToolkit with real pip', () => {
  beforeEach(() => {
    write('/bin/python3', `#!/bin/sh\nexec "${python}" "$@"`);
    for (const name of Object.keys(process.env)) {
      if (name.startsWith('PIP_')) vi.stubEnv(name, undefined);
    }
    vi.stubEnv('PIP_CONFIG_FILE', '/dev/null');
    vi.stubEnv('PIP_NO_INDEX', '1');
    vi.stubEnv('PIP_NO_CACHE_DIR', '1');
    setFolder('PIP_FIND_LINKS', '/index');
  });

  it("installs CUDA 13's wheels of one release, into a folder of any name", async () => {
    publish13();
    setFolder('CUDA_TS_CACHE_DIR', '/my cache; $(v1)');
    const toolkit = await installToolkit({ version: '13.0' });
    expect(toolkit.root).toBe(at(`/my cache; $(v1)/${TOOLKITS_FOLDER}/13.0/nvidia/cu13`));
    expect(selectToolkit()).toMatchObject(toolkit);
    expect(findLibrary('nvJitLink').version).toBe('13.0.88');
    expect(installedToolkits()).toMatchObject([{ via: 'pip', missing: [] }]);
  });

  it("installs CUDA 12's wheels", async () => {
    publish('nvidia', {
      'cuda_nvrtc_cu12-12.9.86': [
        'cuda_nvrtc/lib/libnvrtc.so.12',
        'cuda_nvrtc/lib/libnvrtc-builtins.so.12.9',
      ],
      'nvjitlink_cu12-12.9.86': ['nvjitlink/lib/libnvJitLink.so.12'],
      'nvfatbin_cu12-12.9.82': ['nvfatbin/lib/libnvfatbin.so.12'],
      'cufile_cu12-1.14.1.1': ['cufile/lib/libcufile.so.0'],
      'cuda_runtime_cu12-12.9.79': [
        'cuda_runtime/lib/libcudart.so.12',
        'cuda_runtime/lib/libcudadevrt.a',
        'cuda_runtime/include/cuda_runtime.h',
      ],
      'cuda_cccl_cu12-12.9.27': ['cuda_cccl/include/cuda/std/type_traits'],
      'cuda_nvcc_cu12-12.9.86': [
        'cuda_nvcc/nvvm/lib64/libnvvm.so',
        'cuda_nvcc/nvvm/libdevice/libdevice.10.bc',
        'cuda_nvcc/include/crt/host_defines.h',
      ],
    });
    expect((await installToolkit({ version: '12' })).root).toBe(at(`${TOOLKITS}/12.9/nvidia`));
    expect(installedToolkits()).toMatchObject([{ version: '12.9', missing: [] }]);
  });

  it('takes a later nvJitLink, and warns each time of what had no wheel', async () => {
    publish13();
    for (const wheel of ['nvjitlink-13.0.88', 'nvfatbin-13.0.85']) unpublish(wheel);
    const onProgress = vi.fn();
    await installToolkit({ version: '13.0', onProgress });
    await installToolkit({ version: '13.0', onProgress });
    expect(findLibrary('nvJitLink').version).toBe('13.4.92');
    const warning = { isWarning: true, message: expect.stringContaining('lacks nvfatbin.') };
    expect(onProgress.mock.calls.slice(-2)).toEqual([[warning], [warning]]);
  });

  it('fails without a wheel that compiling needs, and builds no source package', async () => {
    publish13();
    unpublish('cuda_crt-13.0.88');
    write('/index/nvidia_cuda_crt-13.0.88.tar.gz', 'not an archive');
    vi.stubEnv('PIP_NO_BINARY', ':all:');
    await expect(installToolkit({ version: '13.0' })).rejects.toMatchObject({
      code: 'ERR_INSTALL_FAILED',
      message: expect.stringContaining('No matching distribution found for nvidia-cuda-crt==13.0'),
    });
    expect(leftovers()).toEqual([]);
  });

  const misleading = (): Record<string, string> => ({
    user: 'true',
    'require-virtualenv': 'true',
    'dry-run': 'true',
    target: at('/elsewhere'),
    prefix: at('/elsewhere'),
    root: at('/elsewhere'),
  });

  it('is not misled by variables', async () => {
    publish13();
    for (const [name, value] of Object.entries({ ...misleading(), requirement: 'absent.txt' })) {
      vi.stubEnv(`PIP_${name.toUpperCase().replace('-', '_')}`, value);
    }
    expect((await installToolkit({ version: '13.0' })).components).toContain('nvrtc');
    expect(existsSync(at('/elsewhere'))).toBe(false);
  });

  it('imports nothing from the current folder, even with a Python that has no safe path', async () => {
    publish13();
    for (const file of ['pip/__init__.py', 'runpy.py', 'logging.py']) {
      write(`/project/${file}`, `open(${JSON.stringify(at('/imported'))}, 'w')`);
    }
    write('/bin/python3', `#!/bin/sh\nunset PYTHONSAFEPATH\nexec "${python}" "$@"`);
    const before = process.cwd();
    process.chdir(at('/project'));
    onTestFinished(() => process.chdir(before));
    expect((await installToolkit({ version: '13.0' })).components).toContain('nvrtc');
    expect(existsSync(at('/imported'))).toBe(false);
  });

  it("takes the index from pip's configuration, and not where to install", async () => {
    publish13();
    const settings = Object.entries({ ...misleading(), 'find-links': at('/index') });
    write('/pip.conf', ['[install]', ...settings.map((pair) => pair.join(' = '))].join('\n'));
    setFolder('PIP_CONFIG_FILE', '/pip.conf');
    vi.stubEnv('PIP_FIND_LINKS', undefined);
    expect((await installToolkit({ version: '13.0' })).components).toContain('nvrtc');
    expect(existsSync(at('/elsewhere'))).toBe(false);
  });

  it('leaves an active venv as it is, though it has one of the wheels', async () => {
    publish13();
    const flags = ['--without-pip', '--system-site-packages'];
    execFileSync(at('/bin/python3'), ['-m', 'venv', ...flags, at('/venv')]);
    const site = `/venv/lib/${readdirSync(at('/venv/lib'))[0]}/site-packages`;
    const record = 'nvidia_cuda_nvrtc-13.0.88.dist-info';
    write(`${site}/${record}/METADATA`, 'Name: nvidia-cuda-nvrtc\nVersion: 13.0.88\n');
    setFolder('VIRTUAL_ENV', '/venv');
    setFolder('PATH', '/venv/bin', '/bin');
    expect((await installToolkit({ version: '13.0' })).components).toContain('nvrtc');
    expect(readdirSync(at(site))).toEqual([record]);
  });
});
