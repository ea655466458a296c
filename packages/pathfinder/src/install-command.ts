// The shell command that installs a toolkit, for the messages of misses.
import { existsSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { OptionalName } from './catalogue/names.js';
import { folderOf } from './install/installed.js';
import type { Search } from './search/search.js';
import { system } from './search/system.js';
import { hasCacheDirectory, namedFolder } from './settings.js';
import type { InstallCure } from './types.js';

/** Whether npx would find the `cuda-ts` command from this folder, and not ask the registry. */
function hasCommand(folder: string): boolean {
  if (existsSync(join(folder, 'node_modules/.bin/cuda-ts'))) return true;
  return dirname(folder) !== folder && hasCommand(dirname(folder));
}

export function installCommand(version: string, optional: readonly OptionalName[] = []): string {
  const hasOptional = optional.length > 0;
  if (hasOptional && hasCommand(process.cwd())) {
    return `npx cuda-ts install ${version} --with ${optional.join()}`;
  }
  // By its address, so that it works from any folder and under any package manager.
  const entry = new URL('../dist/index.js', import.meta.url).href.replaceAll("'", '%27');
  const options = `version: "${version}"${hasOptional ? `, with: ${JSON.stringify(optional)}` : ''}`;
  const install = `(onProgress) => m.installToolkit({ ${options}, onProgress })`;
  return `node -e 'import("${entry}").then((m) => m.withProgressLine(${install}))'`;
}

/**
 * The install that adds components for the toolkit in use, where one can. That toolkit need not be
 * ours: it takes what it lacks from ours of the same release. With `replace`, ours takes its place.
 */
export function addingInstall(
  search: Search,
  { root, version }: { readonly root?: string; readonly version: string },
  optional: readonly OptionalName[],
  { replace = false } = {},
): InstallCure | undefined {
  const canInstall = system.platform === 'linux' && system.arch === 'x64' && hasCacheDirectory();
  if (optional.length === 0 || !canInstall) return undefined;
  const command = installCommand(version, optional);
  const folder = folderOf(version);
  const [only] = namedFolder('CUDA_TS_TOOLKIT');
  const inUse = root ?? (only && (search.resolve(only) ?? only));
  const isOurs = `${inUse}${sep}`.startsWith((search.resolve(folder) ?? folder) + sep);
  if (isOurs || (only === undefined && !replace)) {
    return { command, options: { version, with: optional } };
  }
  const quoted = `'${folder.replaceAll("'", "'\\''")}'`;
  return { command: `${command} && export ${only ? 'CUDA_TS_TOOLKIT' : 'CUDA_PATH'}=${quoted}` };
}
