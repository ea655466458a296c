// Never run: `npm run typecheck` holds each line to its static type.
import { Linker, Program } from '@cuda-ts/core';

export const right = [
  new Program('', { ftz: true, pch: true, arch: ['sm_80', 'sm_90'] }),
  new Program('', { language: 'ptx', maxRegisterCount: 32, verbose: true }),
  new Program(new Uint8Array(), { language: 'nvvm', ftz: true, useLibdevice: true }),
  Program.fromFile('k.ll', { useLibdevice: true }),
  new Linker([], { ftz: true, splitCompileExtended: 2 }),
  new Program('').compile('fatbin', { cache: new Map<string, Uint8Array>() }),
];

const forNvvm = { ftz: true, useLibdevice: true };

export const wrong = [
  // @ts-expect-error misspelt
  new Program('', { fzt: true }),
  // @ts-expect-error for NVVM
  new Program('', { useLibdevice: true }),
  // @ts-expect-error also in a variable
  new Program('', forNvvm),
  // @ts-expect-error for NVVM
  new Program('', { language: 'ptx', useLibdevice: true }),
  // @ts-expect-error PTX has already been made with or without it
  new Program('', { language: 'ptx', ftz: true }),
  // @ts-expect-error for NVRTC
  new Program('', { language: 'nvvm', pch: true }),
  // @ts-expect-error no backend has both
  Program.fromFile('k.ll', { useLibdevice: true, pch: true }),
  // @ts-expect-error for NVRTC
  new Linker([], { ftz: true, std: 'c++17' }),
  // @ts-expect-error a count
  new Linker([], { splitCompile: true }),
];
