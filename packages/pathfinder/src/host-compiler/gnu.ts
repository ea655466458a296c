// g++ and clang++, the host compilers on Linux.
import { spawnSync } from 'node:child_process';
import { dirname, join, resolve } from 'node:path';
import { installedToolkits } from '../install/installed.js';
import type { Search } from '../search/search.js';
import { system } from '../search/system.js';
import { absoluteFoldersIn, hasCacheDirectory, namedFolder } from '../settings.js';
import { type CompilerFamily, PROBE_TIMEOUT_MS } from './family.js';

const CONDA_NAME = '*-conda-linux-gnu-g++';
const SYSTEM_NAMES = ['g++', 'g++-*', 'c++', 'clang++', 'clang++-*'];

const pathFolders = (): string[] => [...absoluteFoldersIn('PATH'), system.path('/usr/bin')];

function named(value: string): string[] {
  if (value.includes('/')) return [resolve(value), resolve(value, 'g++')];
  return pathFolders().map((folder) => join(folder, value));
}

function* usual(search: Search, nvcc: string | undefined): Generator<string> {
  // Debian also keeps a g++ that suits nvcc beside it.
  if (nvcc) for (const name of [CONDA_NAME, 'g++']) yield* search.match(dirname(nvcc), name);
  for (const name of SYSTEM_NAMES) {
    for (const folder of pathFolders()) yield* search.match(folder, name);
  }
  const installs = hasCacheDirectory() ? installedToolkits().map(({ folder }) => folder) : [];
  for (const prefix of [...namedFolder('CONDA_PREFIX'), ...installs]) {
    yield* search.match(prefix, `bin/${CONDA_NAME}`);
  }
}

/** The compiler preprocesses `config`, with a header of the C++ library. */
function accept(search: Search, path: string, config: string | undefined): string | undefined {
  const include = config === undefined ? [] : ['-include', config];
  const args = ['-E', '-dM', '-x', 'c++', '-D__CUDACC__', '-D__NVCC__', ...include, '-'];
  const { status, stdout, stderr, error } = spawnSync(path, args, {
    input: '#include <cstddef>\n',
    encoding: 'utf8',
    timeout: PROBE_TIMEOUT_MS,
    env: { ...process.env, LC_ALL: 'C' },
  });
  const version = status === 0 ? /^#define __VERSION__ "(.*)"/m.exec(stdout)?.[1] : undefined;
  if (version !== undefined) return version;
  const reason = /error:? (?:#error )?(?:-- )?(.*?)(?: The nvcc flag.*)?$/m.exec(stderr ?? '')?.[1];
  search.note(path, reason ?? error?.message ?? 'not a working C++ compiler');
  return undefined;
}

export const gnu: CompilerFamily = { named, usual, accept };
