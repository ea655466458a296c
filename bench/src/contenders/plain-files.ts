// The file's share of suites/files.ts: one read or one write, of memory that is there already.
import {
  closeSync,
  fdatasyncSync,
  openSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { type Cases, serve, timed } from './serve.js';

const [folder = '', size] = process.argv.slice(2);
const values = new Uint32Array(Number(size)).fill(1);

function withFile(path: string, flags: string, work: (descriptor: number) => void): void {
  const descriptor = openSync(path, flags);
  work(descriptor);
  closeSync(descriptor);
}

/** In both formats the elements are the end of the file. */
function reading(name: string): Cases[string] {
  const path = join(folder, name);
  const position = statSync(path).size - values.byteLength;
  return timed(
    () => withFile(path, 'r', (file) => readSync(file, values, 0, values.byteLength, position)),
    () => {
      const isWhole = values.at(-1) === values.length - 1;
      values.fill(0, -1);
      return Number(isWhole);
    },
  );
}

const output = join(folder, 'plain');
await serve({
  loadNpy: reading('in.npy'),
  loadSafetensors: reading('in.safetensors'),
  saveNpy: timed(
    () =>
      withFile(output, 'w', (file) => {
        writeFileSync(file, values);
        fdatasyncSync(file);
      }),
    () => {
      const isWhole = statSync(output).size === values.byteLength;
      rmSync(output);
      return Number(isWhole);
    },
  ),
});
