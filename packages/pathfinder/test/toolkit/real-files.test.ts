// What is found in real installs must load, and NVIDIA's real stubs must never be taken.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folderWith, runScript } from '../../../../test/support.js';
import { findDriver, findLibrary } from '../../src/index.js';

const LOADER = `#include <dlfcn.h>
#include <cstdio>
int main(int count, char** paths) {
  for (int i = 1; i < count; ++i) {
    if (!dlopen(paths[i], RTLD_NOW | RTLD_GLOBAL)) return puts(dlerror()), 1;
  }
}`;

function ask(expression, env) {
  const script = `import * as p from '@cuda-ts/pathfinder'; console.log(JSON.stringify(${expression}))`;
  const { stdout, stderr } = runScript(script, env);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

/** Opens each of the selected toolkit's libraries in a process that can find no other. */
function loadAll(env) {
  const folder = folderWith({ 'load.cc': LOADER });
  execFileSync('c++', ['load.cc', '-o', 'load', '-ldl'], { cwd: folder });
  const names = `p.selectToolkit().components.filter((name) => !name.includes(':'))`;
  const libraries = ask(`${names}.map((name) => p.findLibrary(name))`, env);
  const failures = libraries
    .map(({ dependencies, path }) =>
      spawnSync(join(folder, 'load'), [...dependencies, path], { env: {}, encoding: 'utf8' }),
    )
    .filter(({ status }) => status !== 0)
    .map(({ stdout }) => stdout)
    // A few need the driver's libraries too.
    .filter((message) => !/^lib(cuda|nvidia-ml)\.so/.test(message));
  return { libraries, failures };
}

it("the toolkit's libraries load after their dependencies", () => {
  const { libraries, failures } = loadAll({});
  expect(libraries.map(({ name }) => name)).toContain('nvrtc');
  expect(failures).toEqual([]);
});

const python = spawnSync(
  'python3',
  [
    '-c',
    `import importlib.metadata as m, json
print(json.dumps({d.name: [d.version, str(d.locate_file(''))] for d in m.distributions()}))`,
  ],
  { encoding: 'utf8' },
);
const wheels = python.status === 0 ? JSON.parse(python.stdout) : {};

describe.runIf('nvidia-cuda-nvrtc' in wheels)("Python's CUDA 13 wheels, as PyTorch has", () => {
  const root = () => join(wheels['nvidia-cuda-nvrtc'][1], 'nvidia/cu13');

  it('are found with nothing activated', () => {
    const roots = ask('p.findToolkits().map(({ root }) => root)', {
      CUDA_TS_TOOLKIT: '',
      VIRTUAL_ENV: '',
      CONDA_PREFIX: '',
    });
    expect(roots).toContain(realpathSync(root()));
  });

  it('load, and have the versions that pip gives', () => {
    const { libraries, failures } = loadAll({ CUDA_TS_TOOLKIT: root(), CUDA_TS_MAJOR: '13' });
    expect(failures).toEqual([]);
    const versions = Object.fromEntries(libraries.map(({ name, version }) => [name, version]));
    for (const [name, wheel] of [
      ['nvrtc', 'nvidia-cuda-nvrtc'],
      ['cublas', 'nvidia-cublas'],
      ['cusolver', 'nvidia-cusolver'],
      ['cudnn', 'nvidia-cudnn-cu13'],
      ['nccl', 'nvidia-nccl-cu13'],
    ]) {
      expect(versions[name], name).toBe(wheels[wheel]?.[0]);
    }
  });
});

const stubs = [
  join(dirname(findLibrary('nvrtc').path), 'stubs'),
  ...(process.env.CUDA_TS_TEST_HEADERS ?? '')
    .split(delimiter)
    .map((include) => join(include, '../lib/stubs')),
]
  .filter((folder) => existsSync(folder))
  .flatMap((folder) => readdirSync(folder).map((name) => [name, join(folder, name)]));

it.for([
  ['cuda', 'libcuda.so', 1],
  ['nvml', 'libnvidia-ml.so', 1],
  ['nvrtc', 'libnvrtc.so', `${process.env.CUDA_TS_MAJOR}.0.1`],
])("a copy of %s's stub is passed over", ([name, file, number], { skip }) => {
  const [, stub] = stubs.find(([each]) => each === file) ?? skip('This toolkit has no such stub');
  const folder = folderWith({ [`${file}.${number}`]: readFileSync(stub) });
  const copy = join(folder, `${file}.${number}`);
  const attempt = `(() => { try { return p.findLibrary('${name}').path } catch (e) { return e.problems } })()`;
  const env = { LD_LIBRARY_PATH: folder, ...(name === 'nvrtc' && { CUDA_TS_TOOLKIT: folder }) };
  const real = name !== 'nvrtc' && findDriver() ? findLibrary(name).path : undefined;
  const passedOver = [expect.objectContaining({ kind: 'copied-stub', path: copy })];
  expect(ask(attempt, env)).toEqual(real ?? passedOver);
});
