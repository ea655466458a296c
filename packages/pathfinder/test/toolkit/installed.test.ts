import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  findBitcode,
  findHeaders,
  findLibrary,
  findStaticLibrary,
  findToolkits,
  selectToolkit,
} from '../../src/index.js';

const root = process.env.CUDA_TS_TOOLKIT ?? '';

describe.skipIf(root === '')('the toolkit in CUDA_TS_TOOLKIT', () => {
  it('is the only one', () => {
    expect(findToolkits()).toMatchObject([{ root: realpathSync(root) }]);
    expect(selectToolkit({ require: ['nvrtc', 'nvJitLink'] }).foundVia).toBe('CUDA_TS_TOOLKIT');
  });

  it('has the version that its headers state', () => {
    const [major = 0, minor = 0] = selectToolkit().version.split('.').map(Number);
    const header = readFileSync(join(findHeaders('cudart').path, 'cuda_runtime_api.h'), 'utf8');
    expect(Number(/define CUDART_VERSION\s+(\d+)/.exec(header)?.[1])).toBe(
      major * 1000 + minor * 10,
    );
  });

  it.each([
    ['nvrtc', 'nvrtcCompileProgram'],
    ['nvJitLink', 'nvJitLinkComplete'],
    ['nvvm', 'nvvmCompileProgram'],
    ['nvfatbin', 'nvFatbinCreate'],
    ['cudart', 'cudaMalloc'],
    ['cufile', 'cuFileRead'],
  ] as const)('has the real %s', (name, symbol) => {
    const { path } = findLibrary(name);
    expect(path).toBe(realpathSync(path));
    expect(path).not.toMatch(/\/stubs\/|\.alt\./);
    expect(readFileSync(path).includes(symbol)).toBe(true);
  });

  it("lists NVRTC's builtins to load first", () => {
    expect(findLibrary('nvrtc').dependencies.map((path) => basename(path))).toEqual([
      expect.stringContaining(`libnvrtc-builtins.so.${selectToolkit().version}`),
    ]);
  });

  it.each([
    ['cudart', 'cuda_fp16.h'],
    ['cccl', 'cub/block/block_reduce.cuh'],
    ['crt', 'crt/host_config.h'],
    ['nvrtc', 'nvrtc.h'],
    ['nvjitlink', 'nvJitLink.h'],
    ['nvvm', 'nvvm.h'],
  ] as const)('has the %s headers, with %s', (name, header) => {
    expect(existsSync(join(findHeaders(name).path, header))).toBe(true);
  });

  it('has libdevice as bitcode and cudadevrt as an archive', () => {
    expect(readFileSync(findBitcode('device').path).toString('latin1', 0, 2)).toBe('BC');
    expect(readFileSync(findStaticLibrary('cudadevrt').path).toString('latin1', 0, 7)).toBe(
      '!<arch>',
    );
  });
});
