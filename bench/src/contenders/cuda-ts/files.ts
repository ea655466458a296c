// The cases of suites/files.ts, or with 'copies' only the upload or the download of as many bytes.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { DeviceArray } from '@cuda-ts/core';
import { loadNpy, loadSafetensors, saveNpy } from '@cuda-ts/core/files';
import { type Cases, serve, timed } from '../serve.js';
import { count, help, stream } from './gpu.js';

const [folder = '', sizeText, manner] = process.argv.slice(2);
const size = Number(sizeText);
const data = stream.empty(size, 'uint32');
help('fill', data, size, 0);
stream.sync();

/** 1 if together they count from 0. It then spoils them, since the next batch may get their memory. */
function confirmAndClose(arrays: readonly DeviceArray[]): number {
  let [first, right] = [0, 0];
  for (const array of arrays) {
    help('check', array, array.size, first);
    right += count();
    first += array.size;
    stream.fill(array, 1);
    array.close();
  }
  stream.sync();
  return Number(right === arrays.length && first === size);
}

function loading(load: () => Promise<DeviceArray[]>): Cases[string] {
  let arrays: DeviceArray[] = [];
  return timed(
    async () => (arrays = await load()),
    () => confirmAndClose(arrays),
  );
}

function fileCases(): Cases {
  const output = join(folder, 'ours.npy');
  return {
    loadNpy: loading(async () => [await loadNpy(stream, join(folder, 'in.npy'))]),
    loadSafetensors: loading(async () => {
      const { tensors } = await loadSafetensors(stream, join(folder, 'in.safetensors'));
      return Object.values(tensors);
    }),
    saveNpy: timed(
      () => saveNpy(stream, output, data),
      async () => {
        const back = await loadNpy(stream, output);
        rmSync(output);
        return confirmAndClose([back]);
      },
    ),
  };
}

function copyCases(): Cases {
  const host = stream.downloadSync(data);
  const uploading = loading(async () => [await stream.upload(host)]);
  const into = new Uint32Array(size);
  return {
    loadNpy: uploading,
    loadSafetensors: uploading,
    saveNpy: timed(
      () => stream.download(data, { into }),
      () => {
        const back = stream.uploadSync(into);
        into.fill(0);
        return confirmAndClose([back]);
      },
    ),
  };
}

await serve(manner === 'copies' ? copyCases() : fileCases());
