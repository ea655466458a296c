import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { headerPackages } from '../../packages/bindings/api/index.js';
// From source, since a toolkit is wanted before anything is built.
import {
  cacheDirectory,
  CudaNotFoundError,
  findDriver,
  installCondaPackages,
  type InstallProgress,
  installToolkit,
  requestedMajor,
  selectToolkit,
  type Toolkit,
} from '../../packages/pathfinder/src/index.js';
import { root } from './commands.js';

export const matrix = JSON.parse(readFileSync(join(root, 'ci/matrix.json'), 'utf8')) as {
  toolkits: string[];
  olderToolkits: string[];
};

function onProgress({ message }: InstallProgress): void {
  console.log(`  ${message}`);
}

export function toolkit(version: string): Promise<Toolkit> {
  return installToolkit({ version, onProgress });
}

/** Installs a toolkit unless the machine has one that can compile and link for its driver. */
export async function anyToolkit(): Promise<void> {
  const major = requestedMajor() ?? (findDriver()?.cudaMajor === 12 ? 12 : 13);
  try {
    const found = selectToolkit({ require: ['nvrtc', 'nvJitLink'] });
    if (found.major <= major || process.env.CUDA_TS_TOOLKIT) return;
  } catch (error) {
    // A toolkit that the user named is not ours to replace.
    if (!(error instanceof CudaNotFoundError) || process.env.CUDA_TS_TOOLKIT) throw error;
  }
  console.log(`This machine has no CUDA ${major} toolkit with NVRTC and nvJitLink.`);
  await toolkit(matrix.toolkits.findLast((each) => each.startsWith(`${major}.`)) ?? '');
}

/** The folders with the headers of all the bound libraries, in one release. */
export async function headerFolders(version: string): Promise<string[]> {
  const prefix = join(cacheDirectory(), 'tools', `headers-${version}`);
  await installCondaPackages({ prefix, packages: headerPackages(version), onProgress });
  const { root: own } = await toolkit(version);
  const include = 'targets/x86_64-linux/include';
  return [join(own, include), join(own, 'nvvm/include'), join(prefix, include)];
}

/** The path of a program from conda-forge, in a fixed major so that its output does not drift. */
export async function condaProgram(name: string, major: number): Promise<string> {
  const prefix = join(cacheDirectory(), 'tools', `${name}-${major}`);
  await installCondaPackages({ prefix, packages: [`${name}=${major}`], onProgress });
  return join(prefix, 'bin', name);
}
