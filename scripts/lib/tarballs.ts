// Makes the tarballs, each from a folder that is laid out for it.
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { addonPackage, addonPackagesOf } from '../../ci/lib/addon-packages.js';
import type { Package } from '../../ci/lib/packages.js';
import { hostPlatform } from '../../packages/bindings/src/addon-platforms.js';
import { execute, npm, root } from './commands.js';
import { packedDocs } from './packed-docs.js';

interface PackedManifest {
  files: string[];
  license: string;
  engines: object;
  repository?: object;
}

/** Tells whether the addons that several machines have packed are of the same C++. */
function digestSources(folder: string): string {
  const hash = createHash('sha256');
  const native = readdirSync(join(folder, 'native'), { recursive: true, encoding: 'utf8' });
  const paths = native.map((path) => `native/${path.replaceAll(sep, '/')}`).sort();
  for (const path of ['CMakeLists.txt', ...paths]) {
    const file = join(folder, path);
    if (statSync(file).isFile()) hash.update(`${path}\0`).update(readFileSync(file));
  }
  return hash.digest('hex');
}

function manifestIn(folder: string): PackedManifest {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as PackedManifest;
}

/** Has `fill` write a package's files and give its manifest, and packs that. */
function packStaged(destination: string, fill: (stage: string) => object): void {
  const stage = mkdtempSync(join(tmpdir(), 'cuda-ts-pack-'));
  try {
    writeFileSync(join(stage, 'package.json'), `${JSON.stringify(fill(stage), null, 2)}\n`);
    const options = ['--ignore-scripts', '--loglevel=warn', `--pack-destination=${destination}`];
    execute(...npm('pack', ...options), { cwd: stage, stdio: ['ignore', 'ignore', 'inherit'] });
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

/** Lays out a built package with these of its folders, and its docs. Gives its manifest. */
function layOut(owner: Package, folders: string[], stage: string): object {
  const source = join(root, owner.folder);
  for (const path of folders) cpSync(join(source, path), join(stage, path), { recursive: true });
  for (const [path, contents] of packedDocs(owner)) {
    mkdirSync(dirname(join(stage, path)), { recursive: true });
    writeFileSync(join(stage, path), contents);
  }
  // The scripts need the checkout, and all that is laid out is to be packed.
  return { ...manifestIn(source), scripts: undefined, files: undefined };
}

const foldersOf = ({ folder }: Package): string[] => manifestIn(join(root, folder)).files;

/** The bindings get only this platform's addons. Any others were cross-compiled for the tests. */
export function packPackage(owner: Package, destination: string): void {
  const folders = foldersOf(owner).map((path) =>
    path === 'prebuilds' ? join(path, hostPlatform) : path,
  );
  packStaged(destination, (stage) => layOut(owner, folders, stage));
}

/** The bindings without addons, and with the package of each platform as an optional dependency. */
export function packBindingsForRegistry(bindings: Package, destination: string): void {
  const folders = foldersOf(bindings).filter((path) => path !== 'prebuilds');
  packStaged(destination, (stage) => ({
    ...layOut(bindings, folders, stage),
    optionalDependencies: Object.fromEntries(
      addonPackagesOf(bindings).map(({ name, version }) => [name, version]),
    ),
    nativeDigest: digestSources(join(root, bindings.folder)),
  }));
}

/** Packs a folder of addons as the package for a platform. */
export function packAddons(
  bindings: Package,
  platform: string,
  addons: string,
  destination: string,
): void {
  const source = join(root, bindings.folder);
  const { name, version } = addonPackage(bindings, platform);
  const [os, cpu] = platform.split('-');
  const inherited = manifestIn(source);
  const description = `The addons of ${bindings.name} for ${platform}`;
  packStaged(destination, (stage) => {
    cpSync(addons, stage, { recursive: true });
    copyFileSync(join(root, 'LICENSE'), join(stage, 'LICENSE'));
    const readme = `# ${name}\n\n${description}. Install that package, which brings this one.\n`;
    writeFileSync(join(stage, 'README.md'), readme);
    return {
      name,
      version,
      description,
      license: inherited.license,
      repository: inherited.repository,
      engines: inherited.engines,
      os: [os],
      cpu: [cpu],
      libc: os === 'linux' ? ['glibc'] : undefined,
      // Yarn would keep it in a zip file, from which no addon loads.
      preferUnplugged: true,
      nativeDigest: digestSources(source),
    };
  });
}
