// NVIDIA's math libraries: which are there, and how to get the rest.
import { CudaNotFoundError, findLibrary, type LibraryName } from '@cuda-ts/pathfinder';
import { formatTable } from '../output.js';
import type { LibraryFacts } from './facts.js';

const titles = new Map<LibraryName, string>([
  ['cublas', 'cuBLAS'],
  ['cublasLt', 'cuBLASLt'],
  ['cufft', 'cuFFT'],
  ['curand', 'cuRAND'],
  ['cusolver', 'cuSOLVER'],
  ['cusparse', 'cuSPARSE'],
]);

/** What `--with math` stands for. */
const math = ['cublas', 'cufft', 'cusolver', 'cusparse'];
const withNames = /(?<= --with )\S+/;

function factsOf(name: LibraryName): LibraryFacts {
  try {
    const { version, foundVia, path } = findLibrary(name, { scope: 'local' });
    return { name, status: 'found', version, foundVia, path };
  } catch (error) {
    if (!(error instanceof CudaNotFoundError)) throw error;
    const message = error.message.split('\n', 1).join();
    return { name, status: 'missing', message, cure: error.install?.command };
  }
}

export const findMathLibraries = (): LibraryFacts[] => [...titles.keys()].map(factsOf);

/** Joins commands that differ only in what they add, since each one makes the toolkit anew. */
function joined(commands: readonly string[]): string[] {
  const shapeOf = (command: string): string => command.replace(withNames, '…');
  return [...new Set(commands.map(shapeOf))].map((shape) => {
    const alike = commands.filter((command) => shapeOf(command) === shape);
    const names = [...new Set(alike.flatMap((command) => withNames.exec(command)?.[0] ?? []))];
    const others = names.filter((name) => !math.includes(name));
    const short = math.every((name) => names.includes(name)) ? ['math', ...others] : names;
    return shape.replace(withNames, short.join());
  });
}

export function librariesText(libraries: readonly LibraryFacts[]): string {
  const titleOf = ({ name }: LibraryFacts): string => titles.get(name) ?? name;
  const rows = libraries
    .filter((each) => each.status === 'found')
    .map((each) => [titleOf(each), each.version ?? '', each.foundVia, each.path]);
  const missing = libraries.filter((each) => each.status === 'missing');
  // Plain absence needs no more words, unlike a library that is there and cannot be used.
  const reasons = missing.map(({ message }) => message).filter((text) => !text.startsWith('No '));
  return [
    formatTable(rows),
    missing.length > 0 ? `missing: ${missing.map(titleOf).join(', ')}` : '',
    ...new Set(reasons),
    ...joined(missing.flatMap(({ cure }) => cure ?? [])).map((command) => `$ ${command}`),
  ]
    .filter(Boolean)
    .join('\n');
}
