// `cuda-ts compile` on a module that exports kernels.
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith, printed, root, runNode } from '../../../../test/support.js';
import { runCommand } from '../sources.js';

const script = `import { array, pointer, Program, struct } from '@cuda-ts/core';
  export const Step = struct({ seconds: 'float32', times: 'int32' });
  export const Row = array(struct({ tag: 'uint8', mass: 'float64' }, { packed: true }), 2);
  export const block = 256, title = "it's", nothing = null, large = 2n ** 60n;
  const code = await new Program(\`#include <cuda_ts/checks.h>
    #include <cuda_ts/view.h>
    #include "real.h"
    struct P { float dt; int n; };
    __global__ void saxpy(real a, cuda_ts::view<const real> x, cuda_ts::checks checks) {}
    namespace { __global__ void step(P p, const P* all, P declared) {} }\`,
    { headers: { 'real.h': 'typedef REAL real;' }, defineMacro: { REAL: 'float' }, disableWarnings: true }).compile();
  export const saxpy = code.getKernel('saxpy');
  export const advance = code.getKernel('step', [Step, pointer(Step, { const: true }), 'struct']);
  const scale = new Program('template <class T> __global__ void scale(T*) {}')
    .compileSync('cubin', { nameExpressions: ['scale<short>'] }).getKernel('scale<short>');
  export { scale as default, scale as 'scale it' };`;
const simple = (options = '{}') => `import { Program } from '@cuda-ts/core';
  export const k = (await new Program('__global__ void k(int*) {}', ${options}).compile()).getKernel('k');`;

/** A project that has our packages and `others`, on a machine with no GPU. */
function project(files, others: string[] = []) {
  const cwd = folderWith({ 'package.json': '{ "type": "module" }', ...files });
  mkdirSync(join(cwd, 'node_modules'));
  for (const name of ['@cuda-ts', ...others]) {
    symlinkSync(join(root, 'node_modules', name), join(cwd, 'node_modules', name));
  }
  const env = { CUDA_VISIBLE_DEVICES: '' };
  return { cwd, compile: (...args) => runCommand(['compile', ...args], { cwd, env }) };
}

function evaluate(cwd, text, env = {}) {
  return runNode(['--input-type=module', '-e', text], { cwd, env });
}

test('the output has the same exports, and needs no toolkit', () => {
  const { cwd, compile } = project({ 'k.mjs': script });
  const { status, stdout, stderr } = compile('k.mjs', '--arch', 'sm_80,sm_90', '-o', 'out.js');
  expect([status, stderr]).toEqual([0, '']);
  for (const row of [/^saxpy +sm_80 /m, /^step +sm_90 /m, /^scale<short> +sm_90 /m]) {
    expect(stdout).toMatch(row);
  }
  const text = readFileSync(join(cwd, 'out.js'), 'utf8');
  expect(text.match(/^import .*/gm)).toEqual([expect.stringMatching(/ from '@cuda-ts\/core';$/)]);

  const list = `const all = await import('./out.js');
    const fields = ({ fields }) => fields.map(({ name, offset }) => name + '@' + offset).join();
    const { Step, Row, advance, ...rest } = all;
    console.log(fields(Step), fields(Row.element), Row.length);
    console.log(advance.parameters.map(({ dtype }) => fields(dtype)).join(' '));
    for (const [name, value] of Object.entries(rest)) console.log(name + ':', value);`;
  expect(evaluate(cwd, list, { CUDA_TS_TOOLKIT: folderWith() }).stdout.split('\n')).toEqual([
    'seconds@0,times@4 tag@0,mass@1 2',
    'seconds@0,times@4 seconds@0,times@4 dt@0,n@4',
    'block: 256',
    'default: Kernel scale<short>(int16*)',
    'large: 1152921504606846976n',
    'nothing: null',
    'saxpy: Kernel saxpy(float32, view<const float32, 1>)',
    'scale it: Kernel scale<short>(int16*)',
    "title: it's",
  ]);
});

test.each([
  ['sm_80', 'cubin'],
  ['compute_80', 'ptx'],
  ['sm_80,compute_90', 'fatbin'],
])('--arch %s gives a %s', (archs, type) => {
  const { cwd, compile } = project({ 'k.js': simple() });
  expect(compile('k.js', '--arch', archs, '-o', 'out.mjs', '-q')).toEqual(printed(''));
  const read = `import { readFileSync } from 'node:fs'; import { ObjectCode } from '@cuda-ts/core';
    console.log(ObjectCode.deserialize(/^  '(.*)',$/m.exec(readFileSync('out.mjs', 'utf8'))[1]).type);`;
  expect(evaluate(cwd, read)).toEqual(printed(type));
});

// The GPU bundle has no TypeScript.
const tsc = join(root, 'node_modules/typescript/bin/tsc');
test.runIf(existsSync(tsc))('a wrong launch fails in tsc, and nothing else', () => {
  const { cwd, compile } = project({ 'k.mjs': script }, ['@types']);
  compile('k.mjs', '--arch', 'sm_80', '-o', 'out.ts');
  const lines = [
    `import type { Stream } from '@cuda-ts/core'; import { advance, block, saxpy, Step } from './out.js';`,
    `declare const stream: Stream; const one = { grid: 1, block }, steps = stream.zeros(1, Step);`,
    `const step: Step = { seconds: 1, times: 2 };`,
    `stream.launch(saxpy, one, 2, stream.zeros(1, 'float32'));`,
    `stream.launch(advance, one, step, steps, { dt: 1, n: 2 });`,
    `stream.launch(saxpy, one, 2, steps); // wrong`,
    `stream.launch(advance, one, { dt: 1, n: 2 }, steps, { dt: 1, n: 2 }); // wrong`,
  ];
  writeFileSync(join(cwd, 'main.ts'), lines.join('\n'));
  const flags = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--types',
    'node',
  ];
  const { stdout } = runNode([tsc, ...flags, 'main.ts'], { cwd });
  expect(stdout.match(/^\S+?\(\d+/gm), stdout).toEqual(['main.ts(6', 'main.ts(7']);
});

test('it warns of the exports that it leaves out, and ends though a timer is left', () => {
  const text = `${simple("{ arch: 'sm_80' }")} export function helper() {} setInterval(helper, 1000);`;
  expect(project({ 'k.js': text }).compile('k.js', '--arch', 'sm_80', '-q')).toEqual({
    status: 0,
    stdout: '',
    stderr: expect.stringMatching(/^warning: the output leaves out helper\./),
  });
});

describe('TypeScript', () => {
  const typed = `${simple()} export const block: number = 32;`;
  const args = ['k.ts', '--arch', 'sm_80', '-o', 'out.js', '-q'];
  const hasTsx = existsSync(join(root, 'node_modules/tsx'));
  const strips = Boolean(process.features.typescript);

  test.runIf(hasTsx)("is loaded by the project's tsx", () => {
    const files = { 'k.ts': "export * from './inner.js';", 'inner.ts': `${typed} enum E {}` };
    const { cwd, compile } = project(files, ['tsx']);
    expect(compile(...args)).toEqual(printed(''));
    const use = "import { k, block } from './out.js'; console.log(k, block)";
    expect(evaluate(cwd, use)).toEqual(printed('Kernel k(int32*) 32'));
  });

  test.runIf(hasTsx)('that tsx takes for CommonJS gets a cure', () => {
    const { stderr } = project({ 'k.ts': typed, 'package.json': '{}' }, ['tsx']).compile(...args);
    expect(stderr).toContain('Name it .mts');
  });

  test.runIf(strips)('is loaded by Node, as far as Node can', () => {
    expect(project({ 'k.ts': typed }).compile(...args).status).toBe(0);
    const { stderr } = project({ 'k.ts': `${typed} enum E {}` }).compile(...args);
    expect(stderr).toContain('npm install --save-dev tsx');
  });

  test.skipIf(strips)('gets a cure where nothing loads it', () => {
    expect(project({ 'k.ts': typed }).compile(...args)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/does not run TypeScript.*npm install --save-dev tsx$/),
    });
  });
});

describe('it refuses', () => {
  const refusal =
    "Object.assign(new SyntaxError('k.js:3: no closures'), { code: 'ERR_KERNEL_SYNTAX' })";
  test.each([
    ['no kernels', 'export const k = Promise.resolve();', [], /^k\.js exports no kernel/],
    [
      'a refused kernel',
      `setInterval(() => {}, 1000); throw ${refusal};`,
      [],
      /failed:\nk\.js:3: no closures$/,
    ],
    ['a mistake', '\nnull.x;', [], /failed:\nTypeError: .*\n +at .*k\.js:2:\d+$/],
    ['an endless await', 'await new Promise(() => {});', [], /awaits what never settles$/],
    ['another arch', simple("{ arch: 'sm_90' }"), [], /^--arch must be sm_90, which k asks for/],
    ['a macro', simple(), ['-DA=1'], /^--define-macro does not apply to k\.js/],
    ['a negated flag', simple(), ['--no-fma'], /^--no-fma does not apply/],
    ['an instance', simple(), ['--instantiate', 'k<int>'], /^--instantiate does not apply/],
    ['plain code', simple(), ['-o', 'out.cubin'], /^--out must be a module/],
    ['to overwrite its input', simple(), ['-o', 'here/k.js'], /^--out must be another file/],
  ])('%s', (_, text, args, message) => {
    const { cwd, compile } = project({ 'k.js': text });
    symlinkSync(cwd, join(cwd, 'here'));
    expect(compile('k.js', '--arch', 'sm_80', '-o', 'out.js', ...args)).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
    expect(readFileSync(join(cwd, 'k.js'), 'utf8')).toBe(text);
    expect(existsSync(join(cwd, 'out.js'))).toBe(false);
  });

  test.each(['{}', "{ arch: 'sm_80' }"])('a module with its own copy of core (%s)', (options) => {
    const { cwd, compile } = project({ 'inner/k.js': simple(options) });
    for (const part of ['package.json', 'dist', 'include']) {
      const copy = join(cwd, 'inner/node_modules/@cuda-ts/core', part);
      cpSync(join(root, 'packages/core', part), copy, { recursive: true });
    }
    symlinkSync(join(root, 'node_modules/@exodus'), join(cwd, 'node_modules/@exodus'));
    expect(compile('inner/k.js', '--arch', 'sm_80').stderr).toContain('imports another copy');
  });
});
