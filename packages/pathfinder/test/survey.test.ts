import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { findToolkits, requestedRoot, survey } from '../src/index.js';
import { driver, installer, wheels12, wheels13 } from './support/layouts.js';
import { at, link, setFolder, useEmptyMachine, write } from './support/machine.js';

useEmptyMachine();

const kinds = () => survey().problems.map(({ kind, variable, path }) => [kind, variable ?? path]);

it('finds no fault with a sound machine', () => {
  installer('/usr/local/cuda-13.0', '13.0');
  link('/usr/local/cuda', '/usr/local/cuda-13.0');
  driver('/usr/lib64', '580.65.06');
  setFolder('CUDA_PATH', '/usr/local/cuda');
  setFolder('CUDA_HOME', '/usr/local/cuda-13.0');
  setFolder('LD_LIBRARY_PATH', '/usr/local/nvidia/lib', '/usr/local/cuda/lib64');
  expect(survey()).toMatchObject({
    driver: { version: '580.65.06' },
    toolkits: findToolkits(),
    problems: [],
  });
});

it('reports what it passed over, although it found a toolkit', () => {
  installer('/opt/cuda', '13.0');
  setFolder('CUDA_PATH', '/gone');
  setFolder('CUDA_HOME', '/opt/cuda/bin');
  setFolder('CUDNN_PATH', '/gone too');
  link('/usr/local/cuda', '/removed');
  link('/linked/libcuda.so.1', '/opt/cuda/lib64/stubs/libcuda.so');
  driver('/usr/lib64', '580.65.06');
  setFolder('LD_LIBRARY_PATH', '/linked');
  expect(survey().toolkits).toHaveLength(1);
  expect(kinds()).toEqual([
    ['stale-variable', 'CUDA_PATH'],
    ['stale-variable', 'CUDA_HOME'],
    ['stale-variable', 'CUDNN_PATH'],
    ['stub', at('/linked/libcuda.so.1')],
    ['broken-link', at('/usr/local/cuda')],
  ]);
  expect(survey().problems[1].message).toMatch(/bin, which is not the root of a toolkit/);
});

it.each([
  'NVIDIA UNIX x86_64 Kernel Module  550.54.15  Tue Mar  5 22:23:56 UTC 2024',
  'NVIDIA UNIX Open Kernel Module for x86_64  550.54.15  Release Build  (builder@host)',
])("reads the kernel module's version from %s", (line) => {
  expect(survey().kernelModule).toBeUndefined();
  write('/proc/driver/nvidia/version', `NVRM version: ${line}\nGCC version:  gcc version 12.2.0\n`);
  expect(survey().kernelModule).toBe('550.54.15');
});

it('does not call a variable stale that leads to cuTENSOR alone', () => {
  write('/add-ons/lib/libcutensor.so.2');
  setFolder('CUDA_PATH', '/add-ons');
  expect(kinds()).toEqual([]);
});

it('reports a closed folder once, and nothing of what may lie behind it', () => {
  installer('/closed/cuda', '13.0');
  chmodSync(at('/'), 0o755);
  chmodSync(at('/closed'), 0);
  setFolder('CUDA_HOME', '/closed/cuda');
  setFolder('HOME', '/closed');
  setFolder('LD_LIBRARY_PATH', '/closed/cuda/lib64');
  // Root can read everything, so it gives that up for the search.
  const entry = JSON.stringify(new URL('../dist/index.js', import.meta.url).href);
  const script = `const { survey } = await import(${entry});
    if (process.getuid() === 0) process.setuid(65534);
    console.log(JSON.stringify(survey().problems));`;
  try {
    const output = execFileSync(process.execPath, ['--input-type=module', '-e', script]);
    const problems = JSON.parse(output.toString()).filter(({ path }) => path.startsWith(at('/')));
    expect(problems).toMatchObject([{ kind: 'unreadable', path: at('/closed') }]);
  } finally {
    chmodSync(at('/closed'), 0o755);
  }
});

it.each([wheels12, wheels13])('takes a variable that names a folder of wheels', (wheels) => {
  const root = wheels('/venv');
  setFolder('CUDA_TS_TOOLKIT', '/venv/lib/python3.12/site-packages');
  expect(survey()).toMatchObject({ toolkits: [{ root: at(root) }], problems: [] });
});

describe('CUDA_PATH and CUDA_HOME', () => {
  it('give the requested root, in that order, with a warning if they differ', () => {
    const warn = vi.spyOn(process, 'emitWarning').mockReturnValue();
    expect(requestedRoot()).toBeUndefined();
    installer('/a', '13.0');
    installer('/b', '12.9');
    setFolder('CUDA_HOME', '/b');
    expect(requestedRoot()).toBe(at('/b'));
    link('/c', '/b');
    setFolder('CUDA_PATH', '/c');
    expect(requestedRoot()).toBe(at('/c'));
    expect(warn).not.toHaveBeenCalled();

    setFolder('CUDA_PATH', '/a');
    expect(requestedRoot()).toBe(at('/a'));
    expect(warn).toHaveBeenCalledWith(expect.stringContaining('CUDA_PATH comes first'), {
      code: 'CUDA_TS_CONFLICTING_VARIABLES',
    });
    expect(kinds()).toEqual([['conflicting-variables', 'CUDA_HOME']]);
  });

  it('do not matter under CUDA_TS_TOOLKIT', () => {
    installer('/only', '13.0');
    setFolder('CUDA_TS_TOOLKIT', '/only');
    setFolder('CUDA_PATH', '/a');
    setFolder('CUDA_HOME', '/b');
    expect(kinds()).toEqual([]);
  });
});
