// The addons that are shipped are built against an old C library, so that they load wherever Node does.
import { join } from 'node:path';
import { condaEnvironment } from './installs.js';

export const oldestGlibc = '2.28';

/** The variables that make CMake use that compiler. */
export async function portableCompiler(): Promise<NodeJS.ProcessEnv> {
  const packages = ['gxx_impl_linux-64=13', `sysroot_linux-64=${oldestGlibc}`];
  const prefix = await condaEnvironment('portable-g++', packages);
  return {
    CXX: join(prefix, 'bin/x86_64-conda-linux-gnu-g++'),
    // conda-forge's own specs write the compiler's folder into each library, as its rpath.
    CXXFLAGS: '-specs=builtin.specs',
  };
}
