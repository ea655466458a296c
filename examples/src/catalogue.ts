// The numbered examples. Each is a file, or a folder with a main.ts, whose first line sums it up.
import { readdirSync, readFileSync } from 'node:fs';

export interface Example {
  /** Such as `03-matrix-multiply`. */
  name: string;
  /** Its program, relative to `src` or `dist` and without the extension. */
  entry: string;
  summary: string;
  /** What it needs beyond a toolkit, as `cuda-ts install --with` names it. */
  library: Library | undefined;
}

export type Library = 'cublas' | 'cufft' | 'nccl';

const libraries: Partial<Record<string, Library>> = {
  '16-vector-search': 'cublas',
  '17-transformer': 'cublas',
  '18-spectrogram': 'cufft',
  '19-k-means': 'nccl',
};

const sources = new URL('../src/', import.meta.url);

export const examples: Example[] = readdirSync(sources)
  .filter((file) => /^\d\d-/.test(file))
  .toSorted()
  .map((file) => {
    const name = file.replace(/\.ts$/, '');
    const entry = name === file ? `${name}/main` : name;
    const [firstLine = ''] = readFileSync(new URL(`${entry}.ts`, sources), 'utf8').split('\n');
    return { name, entry, summary: firstLine.replace('// ', ''), library: libraries[name] };
  });

export const listing = [
  ...examples.map(({ name, summary }) => `${name.padEnd(20)}${summary}`),
  '\nGive a number or a name to run one.',
].join('\n');

export function asksForListing(wanted: string): boolean {
  return ['', '--help', '-h'].includes(wanted);
}

/** Takes `3`, `03`, `matrix-multiply` or `03-matrix-multiply`. */
export function findExample(wanted: string): Example {
  const found = examples.find(({ name }) =>
    [name, name.slice(3), name.slice(0, 2)].includes(wanted.padStart(2, '0')),
  );
  if (found) return found;
  const message = `There is no example "${wanted}". These are the ones there are:\n${listing}`;
  throw Object.assign(new Error(message), { code: 'ERR_EXAMPLE_NOT_FOUND' });
}
