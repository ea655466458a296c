import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

/** The compiler's flags for a library of the tests that is a Node addon too. */
export function addonFlags(headers: readonly string[] = []): string[] {
  const folders = [
    ...headers,
    dirname(require.resolve('node-addon-api')),
    join(dirname(require.resolve('node-api-headers')), 'include'),
  ];
  return [
    ...'-std=c++20 -shared -fPIC -pthread -Wall -Wextra -Werror -DNAPI_CPP_EXCEPTIONS'.split(' '),
    // Or a call in a worker that is being terminated aborts the process.
    '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
    ...folders.flatMap((folder) => ['-isystem', folder]),
    '-Wl,-z,nodelete',
  ];
}
