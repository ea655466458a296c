import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TestProject } from 'vitest/node';
import { addonFlags } from '../addon-flags.js';

const here = dirname(fileURLToPath(import.meta.url));

/** The folder of the toolkit's cuda.h, asked of a process that has the project's toolkit. */
function cudaHeaders(project: TestProject): string {
  const script = `console.log(require('@cuda-ts/pathfinder').findHeaders('cudart').path)`;
  const env = { ...process.env, ...project.config.env };
  return execFileSync(process.execPath, ['-e', script], { env, encoding: 'utf8' }).trim();
}

/** Builds the fake driver against a real cuda.h, so its prototypes are NVIDIA's and not ours. */
export default function build(project: TestProject): void {
  const files = readdirSync(here).filter((file) => /\.(cc|h)$/.test(file));
  const hash = createHash('sha256');
  for (const file of files) hash.update(readFileSync(join(here, file)));
  const digest = hash.digest('hex');
  const stamp = join(here, 'build/sources.sha256');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;

  mkdirSync(dirname(stamp), { recursive: true });
  execFileSync(
    'c++',
    [
      ...addonFlags([cudaHeaders(project)]),
      ...files.filter((file) => file.endsWith('.cc')),
      '-obuild/libcuda.so.1',
    ],
    { cwd: here, stdio: 'inherit' },
  );
  writeFileSync(stamp, digest);
}
