// What `npm run test:platforms` needs for each platform that it emulates.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDirectory } from '../../../packages/pathfinder/src/index.js';
import { npmInstall, root } from '../commands.js';

export interface Emulator {
  readonly platform: 'win32-x64' | 'linux-arm64';
  readonly arch: 'x64' | 'arm64';
  /** vitest's filters when none is given. An emulator is too slow for all the tests. */
  readonly usualTests: readonly string[];
  /** Each program that it needs, and the Debian package that has it. */
  readonly programs: Readonly<Record<string, string>>;
  /** The cross compiler, and the flags with which it links the stand-ins for NVIDIA's compilers. */
  readonly compiler: string;
  readonly linkFlags: readonly string[];
  /** Where NVIDIA puts the parts of a toolkit of this release, from its root. */
  layout(release: string): ToolkitLayout;
  /** A path of the host's, as a program under the emulator knows it. */
  path(onHost: string): string;
  /** Installs the platform's Node if need be, and runs it on this terminal. Gives its status. */
  runNode(args: string[], env: NodeJS.ProcessEnv): Promise<number | null>;
}

export interface ToolkitLayout {
  readonly include: string;
  readonly deviceRuntime: string;
  readonly compilers: readonly string[];
}

export const emulatedFolder = join(root, 'test/emulated');

const nodeVersion = '20.20.2';

function versionOf(name: string): string {
  const manifest = readFileSync(join(root, 'node_modules', name, 'package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

/**
 * Installs a platform's Node, and gives its node_modules. `builds` names the platform's package for
 * each native tool that vitest and the tests use.
 */
export function installNode(node: string, builds: Record<string, string>): string {
  const packages = [
    `${node}@${nodeVersion}`,
    ...Object.entries(builds).map(([tool, build]) => `${build}@${versionOf(tool)}`),
  ];
  const prefix = join(cacheDirectory(), 'tools', node);
  const [modules, stamp] = [join(prefix, 'node_modules'), join(prefix, 'installed')];
  // npm would unpack another platform's packages anew, even under a run that is using them.
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === packages.join()) return modules;
  // Without --force, npm refuses the packages of another platform.
  npmInstall(prefix, '--force', '--no-bin-links', ...packages);
  writeFileSync(stamp, packages.join());
  return modules;
}
