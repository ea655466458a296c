// A program that builds the addons from the C++ in an installed package. A load error names it.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const packageFolder = fileURLToPath(new URL('..', import.meta.url));
/** The npm packages with Node-API's headers, and where in each they lie. */
const headerFolders = { 'node-addon-api': '.', 'node-api-headers': 'include' };

function run(program: string, args: string[]): void {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) throw new Error(`${program} could not be run: ${error.message}.`);
  if (status !== 0) throw new Error(`${program} failed.`);
}

/** Fetches the releases that the prebuilt addons were made with, and gives their include folders. */
function fetchHeaders(folder: string): string[] {
  const { devDependencies } = JSON.parse(
    readFileSync(join(packageFolder, 'package.json'), 'utf8'),
  ) as { devDependencies: Record<string, string> };
  const headers = Object.entries(headerFolders);
  const wanted = headers.map(([name]) => `${name}@${devDependencies[name]}`);
  const flags = ['--ignore-scripts', '--no-audit', '--no-fund'];
  run('npm', ['install', '--prefix', folder, ...flags, ...wanted]);
  return headers.map(([name, include]) => join(folder, 'node_modules', name, include));
}

function build(folder: string): void {
  const settings = [
    '-DCMAKE_BUILD_TYPE=Release',
    `-DCMAKE_JS_INC=${fetchHeaders(folder).join(';')}`,
    `-DNODE_ARCH=${process.arch}`,
  ];
  run('cmake', ['-S', packageFolder, '-B', folder, ...settings]);
  run('cmake', ['--build', folder, '--parallel', String(Math.min(availableParallelism(), 8))]);
}

const scratch = mkdtempSync(join(tmpdir(), 'cuda-ts-addons-'));
try {
  accessSync(packageFolder, constants.W_OK);
  build(scratch);
  console.log(`Built the addons for linux-${process.arch} in ${packageFolder}prebuilds.`);
} catch (error) {
  console.error((error as Error).message);
  console.error(
    'Building the addons needs Linux, g++ 10 or newer, CMake 3.18 or newer, make and npm, ' +
      `and the right to write to ${packageFolder}`,
  );
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
