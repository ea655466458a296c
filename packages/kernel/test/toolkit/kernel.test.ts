// The real compiler takes what is emitted, whatever the source calls things.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kernel, MemoryCache, ObjectCode, Program, struct } from '@cuda-ts/core';
import { arrayOf, kernel, kernelSync } from '@cuda-ts/kernel';
import { findHeaders } from '@cuda-ts/pathfinder';
import { describe, expect, test } from 'vitest';
import { rejectionOf } from '../../../../test/support.js';
import { parse } from '../support.js';

const arch = 'sm_90';
const signature = ['float32', 'const float32[]', 'float32[]'];

function saxpy(gpu, a, x, y) {
  const i = gpu.index;
  if (i < x.length) y[i] += a * x[i];
}

describe('kernel', () => {
  test('gives an ordinary Kernel, with its source, and needs no GPU', async () => {
    const made = await kernel(signature, saxpy, { arch });
    expect(made).toBeInstanceOf(Kernel);
    expect(String(made)).toBe('saxpy(float32, view<const float32, 1>, view<float32, 1>)');
    expect(made.parameters.map(({ name }) => name)).toEqual(['a', 'x', 'y']);
    const code = await new Program(made.source, { arch }).compile();
    expect(String(ObjectCode.deserialize(code.serialize()).getKernel('saxpy'))).toBe(String(made));
  });

  test.each([['compute_80'], [['sm_80', 'sm_90']]])('compiles for %s', (each) => {
    expect(kernelSync(signature, saxpy, { arch: each }).name).toBe('saxpy');
  });

  test('uses the cache that it is given', async () => {
    const [store, calls] = [new MemoryCache(), []];
    const cache = {
      get: (key) => store.get(key),
      set: (key, value) => (calls.push(key), store.set(key, value)),
    };
    await kernel(signature, saxpy, { arch, cache });
    const once = calls.length;
    await kernel(signature, saxpy, { arch, cache });
    expect([once > 0, calls.length]).toEqual([true, once]);
  });

  test.each(['float64', 'float32'])('compiles Math.random in %s', (precision) => {
    const draw = (gpu, x) => void (x[0] = Math.random() - Math.random());
    expect(
      kernelSync(['float32[]'], draw, { arch, precision }).source.match(/= js::random</g),
    ).toHaveLength(2);
  });

  test('can be aborted', async () => {
    const signal = AbortSignal.abort('stop');
    expect(await rejectionOf(kernel(signature, saxpy, { arch, signal }))).toBe('stop');
  });
});

describe('a name from the source', () => {
  const awkward =
    'int float asm template threadIdx blockDim warpSize js checks cuda_ts printf main NULL linux half float4 dim3 size_t __syncthreads _Bool $ $$ π é i_2 value stored done outside_y';

  test('can be a parameter, a variable, a label or a field', async () => {
    const names = awkward.split(' ');
    const Item = struct(Object.fromEntries(names.map((name) => [name, 'float16'])));
    const uses = names.map(
      (name) =>
        `{ let ${name} = items[0].${name}; ${name}: for (;;) for (;;) { if (++${name} > y[0]) break ${name}; } y[1] = ${name} + given.${name}; }`,
    );
    const body = parse(
      `(gpu, y, items, given, ${names.join()}) => { y[2] = ${names.join('*')}; ${uses.join('')} gpu.log(gpu.threadIdx.x); gpu.syncThreads(); }`,
    );
    const made = await kernel(
      ['float32[]', arrayOf(Item), Item, ...names.map(() => 'int32')],
      body,
      { arch },
    );
    expect(new Set(made.parameters.map(({ name }) => name)).size).toBe(names.length + 3);
  });

  test("can be any macro of CUDA's that the source includes", async () => {
    const { path } = findHeaders('cudart');
    const files = readdirSync(path).filter((file) =>
      /^(cuda_(fp16|bf16)|vector_\w+|(driver|library|surface|texture)_types)\.h(pp)?$/.test(file),
    );
    const macros = files.flatMap((file) =>
      [...readFileSync(join(path, file), 'utf8').matchAll(/^\s*#\s*define\s+(\w+)/gm)].map(
        ([, name]) => name,
      ),
    );
    expect(macros.length).toBeGreaterThan(100);
    const body = parse(
      `(gpu, y, z) => { ${[...new Set(macros)].map((name) => `const ${name} = gpu.index; y[0] = ${name};`).join('')} }`,
    );
    expect(
      (await kernel(['float16[]', 'bfloat16[]'], body, { arch, boundsChecks: false })).name,
    ).toBe('kernel');
  });

  test.each([
    ['max', 'max'],
    ['exp', 'exp'],
    ['main', 'main_'],
    ['float4', 'float4_'],
    ['my kernel', 'my_kernel'],
    ['', 'v'],
    ['a(){} __global__ void b', 'a_global_void_b'],
  ])('of a kernel, %j, becomes %s', async (name, expected) => {
    expect((await kernel(signature, saxpy, { arch, name })).name).toBe(expected);
  });

  test('and any text stay text', async () => {
    const text = '"); asm("trap;"); //\\\n*/ ??/ \0 %n {} \u2028';
    const imports = { text, [text]: [1, 2] };
    const made = await kernel(
      ['int32[]'],
      (gpu, y) => gpu.log(gpu.imports.text, gpu.imports[gpu.imports.text][y[0]]),
      { arch, imports },
    );
    const ptx = (await new Program(made.source, { arch }).compile('ptx')).text;
    expect(ptx).not.toMatch(/\btrap\b/);
    expect(made.source).toContain('%%n');
  });
});
