// Installs that a registry serves. They use the real compilers and no fake, so they run on Windows too.
import { copyFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { publicPackages } from '../../ci/lib/packages.js';
import { checkTarballs } from '../../ci/lib/tarballs.js';
import { addonPlatforms, hostPlatform } from '../../packages/bindings/src/addon-platforms.js';
import { printed, root } from '../support.js';
import { newProject, packageNames, platforms, runtimes, tarball } from './project.js';
import { serveRelease } from './registry.js';

const release = newProject().folder;
let registry: Awaited<ReturnType<typeof serveRelease>>;

beforeAll(async () => void (registry = await serveRelease(release)));
beforeEach(() => void (registry.requests.length = 0));
afterAll(() => registry.close());

const job = `
  import { Linker, Program } from '@cuda-ts/core';
  const source = '__global__ void scale(float a, float* x) { x[threadIdx.x] *= a; }';
  const unit = await new Program(source, { arch: 'sm_90' }).compile('ltoir');
  const code = await new Linker([unit], { arch: 'sm_90' }).link();
  console.log(code.getKernel('scale').parameters.length + ' parameters');`;
const jobResult = printed('2 parameters');

const otherPlatform = addonPlatforms.find((platform) => platform !== hostPlatform);

function flagsFor(platform: string) {
  const [os, cpu] = platform.split('-');
  return [`--os=${os}`, `--cpu=${cpu}`, ...(os === 'linux' ? ['--libc=glibc'] : [])];
}

/** A project that takes our packages from that registry. */
function registryProject() {
  const project = newProject();
  project.write('job.mjs', job);
  const npm = async (...args: string[]) => {
    project.write('.npmrc', `@cuda-ts:registry=${registry.url}\nnoproxy=127.0.0.1\n`);
    const command = ['npm', ...args, '--prefer-offline', '--no-audit', '--no-fund'];
    const { status, stderr } = await project.run(command, { PATH: project.bareTools });
    if (status !== 0) throw new Error(`npm failed:\n${stderr}`);
  };
  return {
    ...project,
    npm,
    /** With an empty cache, npm asks the registry for all that it installs. */
    installBindings: (flags: string[]) =>
      npm('install', '@cuda-ts/bindings', `--cache=${join(project.parent, 'cache')}`, ...flags),
    runJob: (runtime = ['node'], env = {}) => project.run([...runtime, 'job.mjs'], env),
    installed: () => readdirSync(join(project.folder, 'node_modules/@cuda-ts')),
  };
}

test("what was packed passes the release's checks", () => {
  for (const each of publicPackages(root)) expect(() => checkTarballs(release, each)).not.toThrow();
});

describe.each(addonPlatforms)('an install for %s', (platform) => {
  const { folder, installBindings, installed } = registryProject();

  test("fetches that platform's addons and no others", async () => {
    await installBindings(flagsFor(platform));
    const expected = ['bindings', `bindings-${platform}`, 'pathfinder'];
    expect([registry.fetched(), installed()]).toEqual([expected, expected]);
    const files = readdirSync(join(folder, 'node_modules'), { recursive: true, encoding: 'utf8' });
    expect(files.filter((file) => file.endsWith('.node')).sort()).toEqual(
      [12, 13].map((major) => join(`@cuda-ts/bindings-${platform}/cuda${major}.node`)),
    );
  });
});

describe.each([
  ['macOS', ['--os=darwin', '--cpu=arm64']],
  ['musl', ['--os=linux', '--cpu=x64', '--libc=musl']],
])('an install for %s', (_, flags) => {
  const { installBindings } = registryProject();

  test('fetches no addons', async () => {
    await installBindings(flags);
    expect(registry.fetched()).toEqual(['bindings', 'pathfinder']);
  });
});

describe('a plain install', () => {
  const { npm, runJob } = registryProject();
  beforeAll(() => npm('install', '@cuda-ts/core'));

  test.each(Object.entries(platforms.toolkits))(
    'compiles and links on CUDA %s',
    async (_, path) => {
      expect(await runJob(['node'], { CUDA_TS_TOOLKIT: path })).toEqual(jobResult);
    },
  );

  test.each(runtimes)('finds its addons on $name', async ({ command }) => {
    expect(await runJob(command)).toEqual(jobResult);
  });
});

describe.each([
  ['without optional packages', ['--omit=optional'], '--omit=optional'],
  ['for another platform', flagsFor(otherPlatform), `was installed for ${otherPlatform}`],
])('an install %s', (_, flags, why) => {
  const { npm, runJob } = registryProject();

  test("is mended by the load error's command", async () => {
    await npm('install', '@cuda-ts/core', ...flags);
    const { stderr } = await runJob();
    expect(stderr).toContain(why);
    const [, command] = /^ {2}npm (install .*)/m.exec(stderr);
    await npm(...command.split(' '));
    expect(await runJob()).toEqual(jobResult);
  });
});

describe('a lockfile from another platform', () => {
  const [there, here] = [registryProject(), registryProject()];

  test("brings this platform's addons", async () => {
    await there.npm('install', '@cuda-ts/core', ...flagsFor(otherPlatform));
    for (const file of ['package.json', 'package-lock.json']) {
      copyFileSync(join(there.folder, file), join(here.folder, file));
    }
    await here.npm('ci');
    expect(here.installed()).toEqual([
      'bindings',
      `bindings-${hostPlatform}`,
      'core',
      'pathfinder',
    ]);
    expect(await here.runJob()).toEqual(jobResult);
  });
});

describe('the tarballs that are installed by path', () => {
  const { folder, npm, runJob } = registryProject();

  test('have their addons, and do not ask the registry for any', async () => {
    await npm('install', ...packageNames.map(tarball));
    rmSync(join(folder, 'node_modules'), { recursive: true });
    await npm('ci');
    expect(registry.requests.filter((path) => path.includes('bindings-'))).toEqual([]);
    expect(await runJob()).toEqual(jobResult);
  });
});
