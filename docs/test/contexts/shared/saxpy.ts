import { readFileSync } from 'node:fs';
import { Program } from '@cuda-ts/core';
import { stream } from './stream.js';

export const saxpySource = readFileSync('kernels.cu', 'utf8');
export const x = await stream.upload(Float32Array.of(1, 2, 3));
export const y = await stream.upload(Float32Array.of(10, 20, 30));
export const n = 3;

/** Compiles saxpy and a page's own kernels at once. */
export function compileWith(source = '') {
  return new Program(saxpySource + source).compile();
}
