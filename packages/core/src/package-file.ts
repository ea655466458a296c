import { fileURLToPath } from 'node:url';

/**
 * The path of a file of this package. Keep this module at the top of `src`: the bundler puts it at
 * the top of `dist`, so the package's root is one folder up from both.
 */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}
