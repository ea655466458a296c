// A user's project, outside the checkout.
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { publicPackages } from '../../ci/lib/packages.js';
import { npm, type Tool, toolScript } from '../../scripts/lib/commands.js';
import { system } from '../../scripts/lib/system.js';
import { root } from '../support.js';

export const platforms = JSON.parse(process.env.CUDA_TS_TEST_PLATFORMS);
export const packageNames = publicPackages(root).map(({ shortName }) => shortName);

const named = (name: string, programs: Record<string, string>, ...args: string[]) =>
  Object.entries(programs).map(([version, program]) => ({
    name: `${name} ${version}`,
    command: [program, ...args],
    preload: name === 'Node' ? '--import' : '--preload',
  }));

export const nodes = named('Node', platforms.nodes);
export const buns = named('Bun', platforms.buns);
export const denos = named('Deno', platforms.denos, 'run', '--allow-all');
export const runtimes = [...nodes, ...buns, ...denos];
export type Runtime = (typeof runtimes)[number];

/** The Node that runs the tests. */
export const [ownNode] = named('Node', { [process.versions.node]: process.execPath });

export const tool = (name: Tool) => [process.execPath, toolScript(name)];

export function tarball(name: string) {
  const { version } = JSON.parse(readFileSync(join(root, `packages/${name}/package.json`), 'utf8'));
  return join(root, `tarballs/cuda-ts-${name}-${version}.tgz`);
}

/** What `npm run` tells its scripts would lead a nested npm back to the checkout. */
const usersEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(npm_(?!config_(registry|cache|userconfig))|INIT_CWD|VITEST|NODE_PATH)/.test(name),
  ),
);
usersEnv.PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.endsWith(join('node_modules/.bin')))
  .join(delimiter);

const pathOf = (program: string) =>
  execFileSync('sh', ['-c', 'command -v "$0"', program], { encoding: 'utf8' }).trim();

/** A folder with Node and npm, and no compiler. On Windows, Node's own is one. */
function bareFolder(parent: string) {
  if (!system.isLinux) return dirname(process.execPath);
  const folder = join(parent, 'bin');
  mkdirSync(folder);
  for (const name of ['node', 'npm', 'sh']) symlinkSync(pathOf(name), join(folder, name));
  return folder;
}

/** An empty project, which lasts for its file or suite. Its path is awkward for a shell. */
export function newProject() {
  const parent = mkdtempSync(join(tmpdir(), 'cuda-ts-'));
  afterAll(() => rmSync(parent, { recursive: true, force: true }));
  const folder = join(parent, "Ann's app");
  const bareTools = bareFolder(parent);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');

  const run = ([name, ...rest]: string[], env: object = {}) =>
    new Promise<{ status: number | string; stdout: string; stderr: string }>((resolve) => {
      const [program, args] = name === 'npm' ? npm(...rest) : [name, rest];
      // Only a build takes long.
      const timeout = ['npm', 'sh'].includes(name) ? 590_000 : 120_000;
      const options = { cwd: folder, env: { ...usersEnv, ...env }, timeout };
      const child = execFile(program, args, options, (_, stdout, stderr) =>
        resolve({
          status: child.exitCode ?? child.signalCode,
          stdout: stdout.trim(),
          stderr: stderr.trim(),
        }),
      );
    });

  return {
    parent,
    folder,
    /** A PATH with no compiler and no CMake. */
    bareTools,
    run,
    write: (name: string, text: string) => writeFileSync(join(folder, name), text),
    install: async (specs: string[], env: object = { PATH: bareTools }) => {
      const flags = ['--prefer-offline', '--no-audit', '--no-fund'];
      const { status, stderr } = await run(['npm', 'install', ...flags, ...specs], env);
      if (status !== 0) throw new Error(`npm install failed:\n${stderr}`);
    },
  };
}
