// Reads the files that commit 5ca6a6f wrote. stored/write.mjs says how they were made.
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Linker, ObjectCode, type Stream, struct } from '@cuda-ts/core';
import { folderWith, root } from '../support.js';

export const storedPath = (name: string) => join(root, 'test/compatibility/stored', name);

export const storedCode = (target: string) =>
  ObjectCode.deserialize(readFileSync(storedPath(`${target}.bin`)));

export function importStoredModule() {
  const folder = folderWith({ 'module.mjs': readFileSync(storedPath('module.js.txt')) });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  return import(join(folder, 'module.mjs'));
}

/** Each way from a stored file to code that a GPU can load. */
export const loadable: Record<string, () => Promise<ObjectCode> | ObjectCode> = {
  ptx: () => storedCode('ptx'),
  fatbin: () => storedCode('fatbin'),
  cubin: () => new Linker([storedCode('cubin')]).link(),
  ltoir: () => new Linker([storedCode('ltoir')]).link(),
  module: async () => (await importStoredModule()).default,
};

/** Launches stored/kernels.cu on 1, 2 and 3 as that commit's docs say to, and gives their array. */
export async function apply(stream: Stream, code: ObjectCode) {
  const Affine = struct({ scale: 'float32', shift: 'int32' });
  const kernel = code.getKernel('apply<float>', ['float32*', Affine, 'uint64']);
  const values = await stream.upload(Float32Array.of(1, 2, 3));
  stream.launch(kernel, { grid: 1, block: 32 }, values, { scale: 2, shift: 10 }, 3);
  return values;
}
