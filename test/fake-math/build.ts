import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TestProject } from 'vitest/node';
import { buildAddon } from '../build-addon.js';

const here = fileURLToPath(new URL('.', import.meta.url));

/** The fake driver has to be built first. */
export function buildFakeMath(major: number | string, headers: string[]): void {
  const output = `build/${major}/fake-math.so`;
  buildAddon(here, output, () => headers, [join(here, '../fake-driver/build/libcuda.so.1')]);
  // An empty library that leads to the fake. A copy of it stands under each real library's name.
  const front = join(here, `build/${major}/front.so`);
  if (existsSync(front)) return;
  const flags = ['-shared', '-Wl,--no-as-needed'];
  execFileSync('c++', [...flags, join(here, output), `-o${front}`], { stdio: 'inherit' });
}

export default function build(project: TestProject): void {
  const { CUDA_TS_MAJOR: major, CUDA_TS_TEST_HEADERS: headers } = project.config.env;
  if (major && headers) buildFakeMath(major, headers.split(delimiter));
}
