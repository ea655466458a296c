import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { addonFlags } from './addon-flags.js';

const stampOf = (library: string): string => join(dirname(library), 'sources.sha256');

/**
 * Compiles a folder's C++ into one library, unless it has been since the last change. `linked` are
 * libraries from this function, whose headers it may include.
 */
export function buildAddon(
  folder: string,
  output: string,
  headers: () => string[],
  linked: readonly string[] = [],
): void {
  const files = readdirSync(folder).filter((file) => /\.(cc|h)$/.test(file));
  const hash = createHash('sha256').update(addonFlags().join());
  for (const each of linked) hash.update(each).update(readFileSync(stampOf(each)));
  for (const file of files) hash.update(readFileSync(join(folder, file)));
  const digest = hash.digest('hex');
  const stamp = stampOf(join(folder, output));
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;

  mkdirSync(dirname(stamp), { recursive: true });
  const sources = files.filter((file) => file.endsWith('.cc'));
  execFileSync('c++', [...addonFlags(headers()), ...sources, ...linked, `-o${output}`], {
    cwd: folder,
    stdio: 'inherit',
  });
  writeFileSync(stamp, digest);
}
