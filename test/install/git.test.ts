// The repository itself, installed from a git URL as the package `cuda-ts`.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { projectFiles } from '../../scripts/lib/commands.js';
import { printed, root } from '../support.js';
import {
  computeJob,
  computeJobResult,
  driver,
  jobResult,
  kernelJob,
  kernelJobResult,
  kernelsRun,
  mainJob,
  mathFakes,
  mathJob,
  mathJobResult,
  ncclFakes,
  ncclJob,
  ncclJobResult,
  programText,
  typeErrors,
} from './job.js';
import { newProject } from './project.js';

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
  write('job.mjs', renamed(mainJob));
  for (const name of ['services.mjs', 'worker.mjs', 'bindings-only.mjs']) {
    write(name, renamed(programText(name)));
  }
});

test('is installed as cuda-ts', () => {
  const { dependencies } = JSON.parse(readFileSync(join(project.folder, 'package.json'), 'utf8'));
  expect(Object.keys(dependencies)).toEqual(['cuda-ts']);
});

test.each(['job.mjs', 'bindings-only.mjs'])('runs %s', async (program) => {
  expect(await run(['node', ...driver(), program])).toEqual(jobResult);
});

test('runs the array algorithms', async () => {
  write('compute.mjs', renamed(computeJob));
  expect(await run(['node', ...driver(), 'compute.mjs'])).toEqual(computeJobResult);
});

test('multiplies matrices', async () => {
  write('math.mjs', renamed(mathJob));
  expect(await run(['node', ...mathFakes, 'math.mjs'])).toEqual(mathJobResult);
});

test('reduces with NCCL', async () => {
  write('nccl.mjs', renamed(ncclJob));
  expect(await run(['node', ...ncclFakes(), 'nccl.mjs'])).toEqual(ncclJobResult);
});

test('runs a kernel that is a function, with one copy of core', async () => {
  write('kernel.mjs', renamed(kernelJob));
  expect(await run(['node', ...driver(), 'kernel.mjs'])).toEqual(kernelJobResult);
  const files = readdirSync(project.folder, { recursive: true, encoding: 'utf8' });
  expect(files.filter((file) => file.endsWith('core/package.json'))).toEqual([
    'node_modules/cuda-ts/node_modules/@cuda-ts/core/package.json',
  ]);
});

test('serves the rest of core', async () => {
  const result = await run(['node', ...driver(), 'services.mjs'], kernelsRun);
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
  write('job.mts', renamed(mainJob));
  write('wrong.mts', `import { Device } from 'cuda-ts';\nDevice.get().noSuchThing();`);
  write('kernel.mts', renamed(kernelJob));
  const files = ['job.mts', 'kernel.mts', 'wrong.mts'];
  const errors = await typeErrors(project, ['--module', 'nodenext', ...files]);
  expect(errors).toEqual(['wrong.mts:2']);
});

test('has the command, whose modules the project can import', async () => {
  write('saxpy.cu', /`([^]*)`/.exec(mainJob)[1]);
  const compile = ['compile', 'saxpy.cu', '--arch', 'sm_90', '--quiet', '--out', 'kernels.mjs'];
  expect(await run(['npm', 'exec', '--no', '--', 'cuda-ts', ...compile])).toEqual(printed(''));
  const show = `console.log(require('./kernels.mjs').saxpy.parameters.length)`;
  expect(await run(['node', '-e', show])).toEqual(printed('4'));
});
