// The addons that are shipped are built against an old C library, so that they load wherever Node does.
import { join } from 'node:path';
import { condaEnvironment } from './installs.js';

export const oldestGlibc = '2.28';

const target = 'x86_64-conda-linux-gnu';

function install(): Promise<string> {
  const packages = ['gxx_impl_linux-64=13', `sysroot_linux-64=${oldestGlibc}`];
  return condaEnvironment('portable-g++', packages);
}

export async function portableSysroot(): Promise<string> {
  return join(await install(), target, 'sysroot');
}

/** The variables that make CMake use that compiler. */
export async function portableCompiler(): Promise<NodeJS.ProcessEnv> {
  return {
    CXX: join(await install(), `bin/${target}-g++`),
    // conda-forge's own specs write the compiler's folder into each library, as its rpath.
    CXXFLAGS: '-specs=builtin.specs',
  };
}
