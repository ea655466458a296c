// What the tarballs hold.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { cacheDirectory } from '@cuda-ts/pathfinder';
import { beforeAll, describe, expect, test } from 'vitest';
import { hostPlatform } from '../../packages/bindings/src/addon-platforms.js';
import { oldestGlibc } from '../../scripts/lib/portable.js';
import { printed, root } from '../support.js';
import { linksIn } from './links.js';
import { newProject, packageNames, platforms, tarball, tool } from './project.js';

const { folder, run } = newProject();

beforeAll(() => {
  for (const name of packageNames) {
    mkdirSync(join(folder, name));
    execFileSync('tar', ['-xzf', tarball(name), '--strip-components=1', '-C', join(folder, name)]);
  }
});

const filesOf = (name: string) =>
  execFileSync('tar', ['-tzf', tarball(name)], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((file) => file.replace('package/', ''));

describe.each(packageNames)('%s', (name) => {
  test('has its front page, changelog and licence, and nothing of the development', () => {
    const files = filesOf(name);
    expect(files).toEqual(expect.arrayContaining(['README.md', 'CHANGELOG.md', 'LICENSE']));
    const changelog = readFileSync(join(folder, name, 'CHANGELOG.md'), 'utf8');
    expect(changelog).toMatch(new RegExp(`^# @cuda-ts/${name}\n\n## .+\n\n\\S`));
    const stray = /^(src|test|api|codegen|build)\/|tsconfig|\.tsbuildinfo$|\.[jt]s\.map$/;
    expect(files.filter((file) => stray.test(file))).toEqual([]);
  });

  test('has all that its pages and comments link to', () => {
    const { all, dead } = linksIn(join(folder, name));
    expect(all).toContain('README.md: docs/installing.md');
    expect(dead).toEqual([]);
  });

  test('runs nothing when it is installed', () => {
    const { scripts } = JSON.parse(readFileSync(join(folder, name, 'package.json'), 'utf8'));
    expect(scripts).toBeUndefined();
    // npm takes this file for an install script.
    expect(filesOf(name)).not.toContain('binding.gyp');
  });

  test('holds no path of the machine that built it', () => {
    const paths = [root, cacheDirectory(), `${homedir()}/.`];
    const holdsOne = (file: string) => {
      const bytes = readFileSync(join(folder, name, file));
      return paths.some((path) => bytes.includes(path));
    };
    expect(filesOf(name).filter(holdsOne)).toEqual([]);
  });

  test('passes publint', async () => {
    const result = await run([...tool('publint'), '--strict', tarball(name)]);
    expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining('All good') });
  });

  test('has the right types for each entry point', async () => {
    const patterns = name === 'bindings' ? ['--include-entrypoints', '12/driver', '13/nvrtc'] : [];
    const options = ['--profile', 'esm-only', '--no-definitely-typed', ...patterns];
    // `require` has the declarations of `import`, which nodenext accepts. tarballs.test.ts checks that.
    const ignored = ['--ignore-rules', 'false-esm'];
    const result = await run([...tool('attw'), tarball(name), ...options, ...ignored]);
    expect(result.status, result.stdout + result.stderr).toBe(0);
  });
});

test("core has the timeline's page", () => {
  const page = ['dist/profiler/timeline-page.html', 'dist/profiler/timeline-page.js'];
  expect(filesOf('core')).toEqual(expect.arrayContaining(page));
});

test('bindings has an addon for each major', () => {
  const prebuilds = readdirSync(join(folder, 'bindings/prebuilds'), { recursive: true });
  expect(prebuilds.map(String).sort()).toEqual([
    hostPlatform,
    `${hostPlatform}/cuda12.node`,
    `${hostPlatform}/cuda13.node`,
  ]);
});

test("the registry's copy of bindings differs only in that it has no addons", () => {
  const listed = (file: string) =>
    execFileSync('tar', ['-tzf', file], { encoding: 'utf8' }).split('\n').sort();
  const own = tarball('bindings');
  expect(listed(join(dirname(own), 'registry', basename(own)))).toEqual(
    listed(own).filter((file) => !file.startsWith('package/prebuilds/')),
  );
});

describe.each([12, 13])('the addon for CUDA %i', (major) => {
  const addon = join(folder, `bindings/prebuilds/${hostPlatform}/cuda${major}.node`);
  const readelf = (...args: string[]) =>
    execFileSync('readelf', ['--wide', ...args, addon], { encoding: 'utf8' });

  test('needs only the C library, and looks for it nowhere special', () => {
    const section = readelf('--dynamic');
    const needed = [...section.matchAll(/\(NEEDED\).*\[(.+)\]/g)].map(([, library]) => library);
    expect(needed).toContain('libc.so.6');
    expect(needed.filter((each) => !/^(lib(c|m|dl|rt|pthread)\.so|ld-linux)/.test(each))).toEqual(
      [],
    );
    expect(section).not.toMatch(/RPATH|RUNPATH/);
  });

  test("exports only Node-API's entry points", () => {
    const defined = [...readelf('--dyn-syms').matchAll(/(?:GLOBAL|WEAK|UNIQUE) +\w+ +\d+ (\S+)/g)];
    expect(defined.map(([, symbol]) => symbol).sort()).toEqual([
      'napi_register_module_v1',
      'node_api_module_get_api_version_v1',
    ]);
  });

  test(`is bound in full by the loader of glibc ${oldestGlibc}`, async () => {
    const libraries = join(platforms.sysroot, 'lib64');
    const loader = join(libraries, `ld-${oldestGlibc}.so`);
    // As `ldd -r` asks.
    const asking = ['LD_TRACE_LOADED_OBJECTS=1', 'LD_WARN=1', 'LD_BIND_NOW=1'];
    const result = await run(['env', ...asking, loader, '--library-path', libraries, addon]);
    expect(result.stdout).toContain(`libc.so.6 => ${libraries}/libc.so.6`);
    expect(result.stdout).not.toContain('not found');
    const stderr = result.stderr.replaceAll(/^undefined symbol: (napi|node_api)_.*\n?/gm, '');
    expect({ ...result, stdout: '', stderr }).toEqual(printed(''));
  });
});
