// Which addon a copy of the package loads, and what it says when there is none.
import { cpSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, root, runNode } from '../../../test/support.js';
import { addonPlatforms, hostPlatform } from '../src/addon-platforms.js';

const scope = 'node_modules/@cuda-ts';
const built = join(root, 'packages/bindings/prebuilds', hostPlatform);
const other = addonPlatforms.find((platform) => platform !== hostPlatform);

interface Install {
  isFromRegistry?: boolean;
  /** The platform for which the package holds addons itself. */
  holds?: string;
  /** The versions of the platforms' packages. */
  beside?: Record<string, string>;
  files?: Record<string, string>;
  /** Runs before the import. */
  before?: string;
}

/** The file that version 1.2.3 of the package loads, or else its error. */
function load({ isFromRegistry = true, holds, beside = {}, files, before = '' }: Install) {
  const optionalDependencies = isFromRegistry ? {} : undefined;
  const manifest = { version: '1.2.3', type: 'module', optionalDependencies };
  const manifests = Object.entries(beside).map(([platform, version]) => [
    `${scope}/bindings-${platform}/package.json`,
    JSON.stringify({ version }),
  ]);
  const cwd = folderWith({
    [`${scope}/bindings/package.json`]: JSON.stringify(manifest),
    ...Object.fromEntries(manifests),
    ...files,
  });
  const copy = (from: string, to: string) =>
    cpSync(from, join(cwd, scope, to), { recursive: true, force: false });
  for (const name of readdirSync(join(root, 'packages/bindings/dist')).filter((each) =>
    each.endsWith('js'),
  )) {
    copy(join(root, 'packages/bindings/dist', name), `bindings/dist/${name}`);
  }
  symlinkSync(join(root, 'packages/pathfinder'), join(cwd, scope, 'pathfinder'), 'junction');
  if (holds) copy(built, `bindings/prebuilds/${holds}`);
  for (const platform of Object.keys(beside)) copy(built, `bindings-${platform}`);
  const script = `
    ${before}
    const { dlopen } = process;
    process.dlopen = (module, file) => {
      dlopen(module, file);
      console.log(file.replaceAll(path.sep, '/').split('/@cuda-ts/')[1]);
    };
    const { demangle } = await import('./${scope}/bindings/dist/support.js');
    try { demangle('_Z1fv'); } catch (error) { console.log(error.code, error.message); }`;
  const env = { CUDA_TS_MAJOR: '13' };
  const { stdout, ...ending } = runNode(['--input-type=module', '--eval', script], { cwd, env });
  expect(ending).toEqual({ status: 0, stderr: '' });
  return stdout;
}

const pretend = (platform: string, arch: string) =>
  `Object.defineProperties(process, { platform: { value: '${platform}' }, arch: { value: '${arch}' } });`;

const reinstall = /lockfile and node_modules first:\n {2}npm install --include=optional$/;
const rebuild = /Build it from source.*\n {2}node .*build-addons\.js\S*$/;

test("the registry's copy takes its platform's package", () => {
  const beside = { [hostPlatform]: '1.2.3', [other]: '1.2.3' };
  expect(load({ beside })).toBe(`bindings-${hostPlatform}/cuda13.node`);
});

test('addons that were built from source come first', () => {
  expect(load({ holds: hostPlatform, beside: { [hostPlatform]: '1.0.0' } })).toBe(
    `bindings/prebuilds/${hostPlatform}/cuda13.node`,
  );
});

test.for<[string, Install, string, RegExp]>([
  ['no optional packages', {}, 'as with --omit=optional, or the lockfile lacks it', reinstall],
  [
    "another platform's node_modules",
    { beside: { [other]: '1.2.3' } },
    `@cuda-ts/bindings-${hostPlatform} is not installed: node_modules was installed for ${other}.`,
    reinstall,
  ],
  [
    'addons of another version',
    { beside: { [hostPlatform]: '1.2.2' } },
    'has version 1.2.2, and @cuda-ts/bindings has 1.2.3.',
    reinstall,
  ],
  [
    'a tarball from another platform',
    { isFromRegistry: false, holds: other },
    `This copy of @cuda-ts/bindings was built for ${other}.`,
    rebuild,
  ],
  [
    'an addon that the system refuses',
    {
      beside: { [hostPlatform]: '1.2.3' },
      files: { [`${scope}/bindings-${hostPlatform}/cuda13.node`]: 'not a library' },
    },
    'cuda13.node',
    rebuild,
  ],
  [
    'a system without CUDA',
    { before: pretend('darwin', 'arm64') },
    'for darwin-arm64 could not be loaded: There are addons only for linux-x64, linux-arm64, win32-x64.',
    /\nUse Linux, or Windows with a Node for x64\.$/,
  ],
  [
    'Linux on another processor',
    { before: pretend('linux', 'ppc64') },
    'for linux-ppc64 could not be loaded: There are addons only for',
    rebuild,
  ],
])('with %s, the error says why and gives the cure', ([, install, why, cure]) => {
  const message = load(install);
  expect(message).toMatch(/^ERR_CUDA_ADDON_LOAD /);
  expect(message).toContain(why);
  expect(message).toMatch(cure);
});

test.runIf(process.platform === 'linux')('with musl, the cure is glibc', () => {
  const before = `
    const { readFileSync } = fs;
    const maps = '7f00-7f14 r--p 00000000 00:2f 42 /lib/ld-musl-x86_64.so.1';
    fs.readFileSync = (file, ...rest) => file === '/proc/self/maps' ? maps : readFileSync(file, ...rest);`;
  expect(load({ before })).toMatch(/is not installed.*\nThis system has musl.*with glibc.*$/);
});
