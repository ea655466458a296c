// The repository itself, installed from a git URL as the package `cuda-ts`.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { projectFiles } from '../../scripts/lib/commands.js';
import { printed, root } from '../support.js';
import {
  commandOf,
  driver,
  jobs,
  kernelsRun,
  precompile,
  programText,
  resultOf,
  runJob,
  typeErrors,
} from './job.js';
import { linksIn } from './links.js';
import { buns, denos, newProject, nodes, ownNode, packageNames } from './project.js';

const project = newProject();
const { run, write } = project;

const renamed = (program: string) =>
  program.replaceAll('@cuda-ts/core', 'cuda-ts').replaceAll('@cuda-ts/', 'cuda-ts/');

/** A repository of the checkout as it is now, with what is not committed. */
function snapshot() {
  const folder = join(project.parent, 'repository');
  for (const file of projectFiles()) cpSync(join(root, file), join(folder, file));
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  for (const args of [['init'], ['add', '--all'], ['commit', '--no-gpg-sign', '-m', 'Snapshot']]) {
    execFileSync('git', [...identity, ...args], { cwd: folder, stdio: 'pipe' });
  }
  return `git+${pathToFileURL(folder).href}`;
}

beforeAll(async () => {
  // The same sources have just been built for the tarballs, so the build takes what it can from there.
  const shared = ['rev-parse', '--path-format=absolute', '--git-common-dir'];
  const gitFolder = execFileSync('git', shared, { cwd: root, encoding: 'utf8' }).trim();
  const env = { TURBO_CACHE_DIR: join(gitFolder, '../.turbo/cache'), CUDA_TS_PORTABLE: '1' };
  await project.install([snapshot()], env);
  for (const name of packageNames) write(`${name}.mjs`, renamed(jobs[name].text));
  for (const name of ['services.mjs', 'worker.mjs']) {
    write(name, renamed(programText(name)));
  }
});

test('is installed as cuda-ts', () => {
  const { dependencies } = JSON.parse(readFileSync(join(project.folder, 'package.json'), 'utf8'));
  expect(Object.keys(dependencies)).toEqual(['cuda-ts']);
});

describe.each([nodes[0], nodes.at(-1), buns.at(-1), denos.at(-1)])('on $name', (runtime) => {
  test.each(packageNames)('runs the job of %s', async (name) => {
    expect(await runJob(project, name, runtime)).toEqual(resultOf(name));
  });
});

test('has the manual, with all that it links to, and every changelog', () => {
  const folder = join(project.folder, 'node_modules/cuda-ts');
  const { all, dead } = linksIn(folder);
  expect(all).toContain('README.md: docs/getting-started.md');
  expect(dead).toEqual([]);
  const changelog = readFileSync(join(folder, 'CHANGELOG.md'), 'utf8');
  expect(changelog.match(/(?<=^# @cuda-ts\/)\w+/gm)).toEqual(packageNames);
});

test('has one copy of core', () => {
  const files = readdirSync(project.folder, { recursive: true, encoding: 'utf8' });
  expect(files.filter((file) => file.endsWith('core/package.json'))).toEqual([
    'node_modules/cuda-ts/node_modules/@cuda-ts/core/package.json',
  ]);
});

test('serves the rest of core', async () => {
  const result = await run(commandOf(ownNode, driver, 'services.mjs'), kernelsRun);
  expect(result).toMatchObject({ status: 0, stderr: '' });
});

test('has the other entry points, also for CommonJS', async () => {
  const program = `console.log(
    typeof require('cuda-ts/system').versions,
    typeof require('cuda-ts/profiler').profile,
    typeof require('cuda-ts/pathfinder').findLibrary,
    typeof require('cuda-ts/bindings/12/nvrtc').nvrtcVersion,
    require('cuda-ts/bindings').CudaError === require('cuda-ts').CudaError)`;
  expect(await run(['node', '-e', program])).toEqual(
    printed('function function function function true'),
  );
});

test('has its types', async () => {
  write('job.mts', renamed(jobs.core.text));
  write('wrong.mts', `import { Device } from 'cuda-ts';\nDevice.get().noSuchThing();`);
  write('kernel.mts', renamed(jobs.kernel.text));
  const files = ['job.mts', 'kernel.mts', 'wrong.mts'];
  const errors = await typeErrors(project, ['--module', 'nodenext', ...files]);
  expect(errors).toEqual(['wrong.mts:2']);
});

test('has the command, whose modules the project can import', async () => {
  expect(await precompile(project)).toEqual([printed(''), printed('4')]);
});
