import { basename, join } from 'node:path';
import {
  devPackages,
  headerPackages,
  productPackages,
  releases,
} from '../../packages/bindings/api/index.js';
// From source, since a toolkit is wanted before anything is built.
import {
  cacheDirectory,
  condaPlatform,
  CudaNotFoundError,
  findDriver,
  installCondaPackages,
  installToolkit,
  type OptionalName,
  requestedMajor,
  selectToolkit,
  type Toolkit,
  withProgressLine,
} from '../../packages/pathfinder/src/index.js';
import { npmInstall } from './commands.js';
import { system } from './system.js';

export function toolkit(version: string, optional: readonly OptionalName[] = []): Promise<Toolkit> {
  return withProgressLine((onProgress) => installToolkit({ version, with: optional, onProgress }));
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
  await toolkit(releases[major]);
}

/** The folder of some packages from conda-forge. */
export async function condaEnvironment(
  name: string,
  packages: readonly string[],
  { noDeps = false } = {},
): Promise<string> {
  const prefix = join(cacheDirectory(), system.toolsFolder, name);
  await withProgressLine((onProgress) =>
    installCondaPackages({ prefix, packages, noDeps, onProgress }),
  );
  return prefix;
}

/** The folders with the headers of all the bound libraries, in one release. Linux only. */
export async function headerFolders(version: string): Promise<string[]> {
  const { include } = condaPlatform();
  const prefix = await condaEnvironment(`headers-${version}`, headerPackages(version));
  const dev = await condaEnvironment(`dev-${version}`, devPackages(version), { noDeps: true });
  const products = await condaEnvironment(`products-${version}`, productPackages(version), {
    noDeps: true,
  });
  const { root: own } = await toolkit(version);
  return [
    join(own, include),
    join(own, 'nvvm/include'),
    join(products, 'include'),
    join(dev, include),
    join(prefix, include),
  ];
}

/** The path of a program from conda-forge, in a fixed series so that its output does not drift. */
export async function condaProgram(name: string, series: string): Promise<string> {
  const prefix = await condaEnvironment(`${name}-${series}`, [`${name}=${series}`]);
  return join(prefix, system.condaProgram(name));
}

/** The path of a Node of this major: the one that is running, or else conda-forge's. */
export async function nodeProgram(major: string): Promise<string> {
  if (process.versions.node.startsWith(`${major}.`)) return process.execPath;
  const prefix = await condaEnvironment(`node-${major}`, [`nodejs=${major}`]);
  return join(prefix, system.condaProgram('node'));
}

/** A program from its makers' package on npm. `file` is its path in that. */
export function npmProgram(name: string, version: string, file: string): string {
  const prefix = join(cacheDirectory(), system.toolsFolder, `${basename(file)}-${version}`);
  npmInstall(prefix, `${name}@${version}`);
  return join(prefix, 'node_modules', name, file);
}
