// Loads from the page cache and saves to the disk, beside the two halves of that work by themselves.
import { join } from 'node:path';
import { saveNpySync, saveSafetensorsSync } from '@cuda-ts/core/files';
import { scratchFolder, startNode, startPython } from '../harness/processes.js';
import { type Case, ours, type Suite } from '../harness/suite.js';

const byteLength = 2 ** 30;
const tensorCount = 256;

function rate(name: string, title: string, timedBatches: number): Case {
  return { name, title, unit: 'GB/s', byteLength, calls: 1, warmUpBatches: 1, timedBatches };
}

/** Both files count from 0 in uint32. */
function writeFiles(): string {
  const folder = scratchFolder();
  const values = new Uint32Array(byteLength / 4);
  for (let i = 0; i < values.length; i++) values[i] = i;
  const size = values.length / tensorCount;
  const tensors = Array.from(
    { length: tensorCount },
    (_, i) => [`layer${i}`, values.subarray(i * size, (i + 1) * size)] as const,
  );
  saveNpySync(null, join(folder, 'in.npy'), values);
  saveSafetensorsSync(null, join(folder, 'in.safetensors'), new Map(tensors));
  return folder;
}

export const files: Suite = {
  name: 'files',
  title: 'Files',
  needsGpu: true,
  cases: [
    rate('loadNpy', 'Load a .npy file of 1 GiB', 7),
    rate('loadSafetensors', `Load ${tensorCount} tensors of 4 MiB`, 7),
    rate('saveNpy', 'Save 1 GiB, and flush it', 3),
  ],
  start() {
    const args = [writeFiles(), String(byteLength / 4)];
    return [
      startNode('File alone', 'plain-files', args),
      startNode(ours, 'cuda-ts/files', [...args, 'files']),
      startNode('Copy alone', 'cuda-ts/files', [...args, 'copies']),
      startPython('CuPy', 'files.py', args),
    ];
  },
};
