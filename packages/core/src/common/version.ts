import { createRequire } from 'node:module';
import { packageFile } from '../package-file.js';

let version: string | undefined;

export function coreVersion(): string {
  // Every cache hit asks, and `createRequire` would add half to its time.
  if (version) return version;
  const require = createRequire(import.meta.url);
  return (version = (require(packageFile('package.json')) as { version: string }).version);
}
