import { struct } from '@cuda-ts/core';
import { arrayOf, kernel, KernelSyntaxError, translate } from '@cuda-ts/kernel';
import { describe, expect, test } from 'vitest';
import { rejectionOf, thrownBy } from '../../../test/support.js';
import { sourceOf } from './support.js';

const Body = struct({ x: 'float32', at: 'float32x2' });
const signature = ['float32[]', 'const int32[][]', 'int64[]', arrayOf(Body), 'int32'];
const textOf = (statements) => `(gpu, y, m, big, bodies, n) => {\n${statements}\n}`;

/** In each, § stands before what the caret must point at. */
function expectRefusal(marked, message) {
  const error = thrownBy(() => sourceOf(signature, textOf(marked.replace('§', ''))));
  expect(error).toBeInstanceOf(KernelSyntaxError);
  expect(error).toMatchObject({
    code: 'ERR_KERNEL_SYNTAX',
    line: 2,
    column: marked.indexOf('§') + 1,
  });
  expect(error.message.split('\n')[0]).toMatch(message);
}

describe('what has no meaning on a GPU', () => {
  test.each([
    ['y[0] = §scale', /scale is declared outside.*imports: \{ scale \}.*gpu\.imports\.scale/],
    ['y[§threadIdx.x] = 1', /Write gpu\.threadIdx/],
    ['y[0] = §gpu.warp.shuffleDown(y[0], 1, 16)', /no mask and no width/],
    ['§y.length = 0', /Only the elements/],
    ['§count++', /count is declared outside/],
    ['§console.log(n)', /gpu\.log/],
    ['const f = (k) => k < 1 ? 1 : §f(k - 1); y[0] = f(n)', /recursion.*loop/],
    ['function a() { b() } function b() { §a() } a()', /recursion/],
    ['const f = (g) => §g(g); f(f)', /recursion/],
    ['y[0] = §"a" + n', /no strings/],
    ['y[0] = "abc".§length', /no strings/],
    ['gpu.log(§`n is ${n}`)', /Give gpu\.log the parts/],
    ['const a = §new Float32Array(4)', /cannot allocate.*gpu\.local/],
    ['const a = [1]; a.§push(2)', /no push in a tuple/],
    ['y.§fill(0)', /no fill in the array y.*loop/],
    ['const a = [§...y]', /cannot be spread/],
    ['const p = { a: 1 }; §p.b = 2', /all its fields/],
    ['const t = [1, 2]; §t[n] = 2', /gpu\.local/],
    ['§throw 1', /cannot throw/],
    ['§try {} catch {}', /no exceptions/],
    ['§for (const k in y);', /for…of/],
    ['y[0] = §this.a', /no this/],
    ['y[0] = §null', /no null/],
    ['y[0] = §typeof n', /no typeof/],

    ['y[0] = Math.§erf(n)', /no Math\.erf/],
    ['y[0] = gpu.§thread.x', /gpu has threadIdx/],
    ['y[0] = gpu.imports.§k', /no imports\.k/],
    ['(§async () => {})()', /await/],
    ['§m[0][0] = 1', /m is read-only/],
    ['§gpu.atomic.add(m[0], 0, 1)', /m is read-only/],
    ['§gpu.atomic.or(y, 0, 1)', /integers/],
    ['const a = §gpu.shared("float32", n)', /known before the launch/],
    ['const a = §gpu.shared("float", 4)', /needs a dtype/],
    ['const a = §gpu.shared("float64", 6145)', /49160 bytes.*49152/],
    ['while (n) §gpu.shared("int32", 4)', /before the loop/],
  ])('%s', (marked, message) => expectRefusal(marked, message));
});

describe('what would mean something else than in JavaScript', () => {
  test.each([
    ['let a; if (n) a = 1; y[0] = §a', /a may be undefined/],
    ['let a; if (n) a = 1; y[0] = +(§a === undefined)', /a may be undefined/],
    ['const f = () => { if (n) return 1; }; y[0] = §f()', /may be undefined/],
    ['y[0] = §a; const a = 1', /before its declaration/],
    ['let a = 1; §a = n > 0', /a is a number, and cannot also be a boolean/],
    ['y[0] = §big[0] + 1', /Number\(\) or BigInt\(\)/],
    ['§big[0] = n', /Number\(\) or BigInt\(\)/],
    ['y[0] = +(§big[0] === 0)', /never equal/],
    ['big[0] = §BigInt(y[0])', /may not be an integer/],
    ['let p = 1n; for (const b of big) p *= b; y[0] = Number(§p)', /BigInt\.asIntN/],
    ['const a = §n ? y : gpu.local("float32", 2)', /has to know which/],
    ['const p = { v: 1 }, q = { v: 2 }; §(n ? p : q).v = 3', /Make a new object/],
    ['const old = bodies[0]; bodies[0] = bodies[1]; §bodies[1] = old', /Take a copy/],
    [
      'const b = bodies[0]; for (let i = 0; i < n; i++) { y[i] = b.§x; bodies[i] = bodies[1]; }',
      /Take a copy/,
    ],
  ])('%s', (marked, message) => expectRefusal(marked, message));
});

test('single precision refuses an index that it would round', () => {
  const text = textOf('y[gpu.index + y.length / 2] = 1');
  expect(() => sourceOf(signature, text, { precision: 'float32' })).toThrow('Math.floor(n / 2)');
  expect(sourceOf(signature, text)).toContain('js::within');
});

describe('a barrier', () => {
  const sync = 'gpu.syncThreads()';

  test.each([
    `if (gpu.index < n) §${sync}`,
    `if (Math.random() < 0.5) §${sync}`,
    `if (gpu.index >= n) return; §${sync}`,
    `gpu.threadIdx.y > 0 && §${sync}`,
    `if (y[gpu.index] > 0) §${sync}`,
    `for (let i = gpu.index; i < n; i += gpu.stride) §${sync}`,
    `for (let i = 0; i < n; i++) { §${sync}; if (i === gpu.index) break; }`,
    `for (let i = 0; i < n; i++) { if (i === gpu.index) continue; §${sync}; }`,
    `a: while (n) { §${sync}; while (n) if (gpu.index) break a; }`,
    `let k = 0; if (gpu.index) k = 1; if (k) §${sync}`,
    `let a = 0, b = 0; while (a < n) { §${sync}; a = b; b = gpu.index; }`,
    `let k = 0; for (; k < n; k++) if (y[gpu.index] > k) break; if (k) §${sync}`,
    `const f = () => { if (gpu.index) return; §${sync}; }; f()`,
    `switch (gpu.warp.index) { case 0: §${sync}; }`,
    `if (gpu.atomic.add(y, 0, 1) > 0) §${sync}`,
    `const own = gpu.local('int32', 1); own[0] = gpu.index; if (own[0]) §${sync}`,
  ])('is refused in %s', (marked) => expectRefusal(marked, /Not all threads of a block/));

  test.each([
    `if (gpu.index < n) y[0] = 1; ${sync}`,
    `if (gpu.blockIdx.x >= y.length) return; ${sync}`,
    `for (let s = gpu.blockDim.x >> 1; s > 0; s >>= 1) { if (gpu.index < s) y[s]++; ${sync}; }`,
    `for (let k = 0; k < m[gpu.blockIdx.x][0]; k++) ${sync}`,
    `for (let i = gpu.index; i < n; i++) if (y[i]) break; ${sync}`,
    `const f = () => { if (gpu.index) return; y[0] = 1; }; f(); ${sync}`,
    `for (let i = 0; i < n; i++) { ${sync}; if (gpu.index) continue; y[0] = 1; }`,
  ])('is taken in %s', (text) => {
    expect(sourceOf(signature, textOf(text)).match(/__syncthreads/g)).toHaveLength(1);
  });
});

describe('a warp operation', () => {
  const vote = 'gpu.warp.any(n > 0)';

  test.each([
    'gpu.index < n',
    'gpu.threadIdx.x < 16',
    'gpu.threadIdx.x <= 32',
    '32 >= gpu.threadIdx.x',
    'gpu.threadIdx.x >> 4',
    'gpu.warp.lane',
    '(gpu.threadIdx.x + 16) >> 5',
    '(gpu.threadIdx.x + n) >> 5',
    '(gpu.threadIdx.x * 33) >> 5',
    '(gpu.threadIdx.x + 32 * gpu.warp.lane) >> 5',
    '((i) => { for (; n < i; ) i += 8; return i >> 5; })(gpu.threadIdx.x)',
  ])('is refused under %s', (condition) =>
    expectRefusal(`if (${condition}) §${vote}`, /Not all threads of a warp/),
  );

  test.each([
    'gpu.warp.index === 0',
    'gpu.threadIdx.x < 32',
    '64 > gpu.index',
    'gpu.threadIdx.x > 31',
    'gpu.threadIdx.x >> 5',
    'Math.floor(gpu.index / 32) < n',
    'gpu.threadIdx.y',
    '(gpu.blockIdx.x * gpu.blockDim.x + gpu.threadIdx.x) >> 5',
    'gpu.threadIdx.y * gpu.blockDim.x + gpu.threadIdx.x < 32',
    '((i) => { for (; i >> 5 < n && i < 4096; ) i += gpu.stride; return i >> 5; })(gpu.index)',
    'gpu.warp.shuffle(gpu.index, 0)',
  ])('is taken under %s', (condition) =>
    expect(sourceOf(signature, textOf(`if (${condition}) ${vote}`))).toContain('__any_sync'),
  );
});

describe('the message', () => {
  test('shows the line, with a caret under tabs too', () => {
    const { message } = thrownBy(() =>
      sourceOf([], '() => {\r\n\tlet a = 1;\r\n\ta += b;\r\n}', { name: 'add' }),
    );
    expect(message.split('\n').slice(1)).toEqual(['', 'In add:', '3 | \ta += b;', '  | \t     ^']);
  });

  test('shows part of a minified line', () => {
    const filler = 'a++;'.repeat(500);
    const { message } = thrownBy(() => sourceOf([], `()=>{let a=0;${filler}lost();${filler}}`));
    const [line, caret] = message.split('\n').slice(3);
    expect(line.length).toBeLessThan(110);
    expect(line.slice(caret.length - 1)).toMatch(/^lost\(\)/);
  });

  test('names an imported function', () => {
    const imports = { shapes: { area: (r) => r * Date.now() } };
    const { message } = thrownBy(() =>
      translate(['float32'], (r, gpu) => gpu.imports.shapes.area(r), { imports }),
    );
    expect(message).toContain('In imports.shapes.area:');
  });
});

describe('input past a limit', () => {
  test.each([
    [
      'calls that multiply',
      `const f0 = () => y[0]++; ${Array.from({ length: 40 }, (_, i) => `const f${i + 1} = () => { f${i}(); f${i}(); };`).join('')} f40()`,
      /more than 100000 parts/,
    ],
    [
      'objects that multiply',
      `const a0 = [n]; ${Array.from({ length: 40 }, (_, i) => `const a${i + 1} = [a${i}, a${i}];`).join('')} let b = a40; b = a40`,
      /more than 100000 parts/,
    ],
    ['a long chain', `y[0] = n${' + n'.repeat(20_000)}`, /nests too deeply|stack space/],
    ['a huge bigint', 'y[0] = Number(3n ** 1000000000000n)', /more than 128 bits/],
  ])('is refused: %s', (_, text, message) => {
    expect(thrownBy(() => sourceOf(signature, textOf(text)))).toMatchObject({
      code: 'ERR_KERNEL_SYNTAX',
      message: expect.stringMatching(message),
    });
  });
});

describe('a wrong argument', () => {
  const body = () => {};
  const cycle = {};
  cycle.self = cycle;

  test.each([
    [[body], /signature must be an array/],
    [[['float32*'], body], /signature\[0\] must be a dtype.*'float32\*'/],
    [[['int32', 'const float32'], body], /signature\[1\]/],
    [[['<M8[s]'], body], /signature\[0\]/],
    [[[], 'source'], /must be a function/],
    [[[], body, { boundChecks: false }], /no option 'boundChecks'.*boundsChecks/],
    [[[], body, { precision: 'float16' }], /precision must be/],
    [[[], body, { imports: { at: new Date() } }], /imports\.at must be a constant/],
    [[[], body, { imports: cycle }], /free of cycles/],
    [[[], body, { imports: { table: new Float32Array(1e6) } }], /at most 16384 values/],
    [[[], body.bind(null)], /bound or built-in/],
    [[[], (gpu, extra) => extra], /no type for this parameter/],
  ])('rejects, as %#', async (args, message) => {
    expect(await rejectionOf(kernel(...args))).toMatchObject({
      code: expect.stringMatching(/^ERR_/),
      message: expect.stringMatching(message),
    });
  });

  test('of arrayOf throws', () => {
    expect(() => arrayOf(Body, { rank: 0 })).toThrow('rank must be from 1 to 6, but got 0');
    expect(() => arrayOf({ x: 'float32' })).toThrow(/element must be a dtype/);
  });
});
