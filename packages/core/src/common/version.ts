import { createRequire } from 'node:module';

let version: string | undefined;

export function coreVersion(): string {
  return (version ??= (createRequire(import.meta.url)('../../package.json') as { version: string })
    .version);
}
