import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { nvrtcCompileProgram, nvrtcCreateProgram, nvrtcGetPTX } from '@cuda-ts/bindings/nvrtc';
import { Program } from '@cuda-ts/core';
import { describe, expect, test } from 'vitest';
import { folderWith, printed, runScript, thrownBy } from '../../../../test/support.js';
import { runSync } from '../../dist/common/steps.js';
import { scanHeaders } from '../../dist/compiler/headers/scan.js';
import { searchOf } from '../../dist/compiler/headers/search.js';

const arch = 'sm_90';
const store = (value) => `__global__ void k(int* p) { *p = ${value}; }`;
const compile = (source, options = {}) =>
  new Program(source, { arch, ...options }).compileSync('ptx');
const including = (...names) => names.map((name) => `#include <${name}>\n`).join('');
const stored = (code) => Number(/mov\.[bu]32\s+%r\d+, (\d+);/.exec(code.text)?.[1]);

const toolkitHeaders = including(
  'cuda_fp16.h',
  'cooperative_groups.h',
  'cuda/std/cmath',
  'cub/block/block_reduce.cuh',
);

describe('real code compiles as it is', () => {
  const names = [
    'assert',
    'float',
    'limits',
    'math',
    'stddef',
    'stdint',
    'stdio',
    'stdlib',
    'string',
  ];
  const cHeaders = including(...names.map((name) => `${name}.h`));
  const uses = `struct S { char a; int64_t b; };
    static_assert(sizeof(uint8_t) == 1 && sizeof(int16_t) == 2 && sizeof(uintptr_t) == 8, "");
    static_assert(int8_t(-1) < 0 && UINT32_MAX == 0xffffffff && INT64_MIN < 0 && offsetof(S, b) == 8, "");
    static_assert(FLT_EPSILON == 0x1p-23f && DBL_EPSILON == 0x1p-52 && FLT_MIN == 0x1p-126f, "");
    __global__ void k(float* p, uint64_t n) {
      assert(n < SIZE_MAX);
      printf("%f", fminf(*p, INFINITY) * M_PI + FLT_MAX + INT_MAX + NAN);
    }`;

  test("with the C library's headers", () => {
    const code = compile(cHeaders + uses);
    expect([code.getKernel('k').toString(), code.log]).toEqual(['k(float32*, uint64)', '']);
    expect(code.text).toMatch(/vprintf[^]*__assertfail|__assertfail[^]*vprintf/);
    expect(compile(`#define NDEBUG\n${cHeaders}${uses}`).text).not.toContain('__assertfail');
  });

  test('with their C++ forms', () => {
    const code = compile(`${including(...names.map((name) => `c${name}`))}
      __global__ void k(float* p, std::uint16_t a, std::size_t n) {
        std::printf("%f", std::sqrt(*p) + std::abs(*p) + std::isnan(*p));
        std::memset(p, a, n);
      }`);
    expect(code.getKernel('k').toString()).toBe('k(float32*, uint16, uint64)');
    expect(code.text).toContain('sqrt.rn.f32');
  });

  test("with the toolkit's between them, which define the same names", () => {
    const code = compile(`${including('stdint.h', 'math.h')}${toolkitHeaders}${cHeaders}
      __global__ void k(__half* p) {
        using Reduce = cub::BlockReduce<int32_t, 32>;
        __shared__ Reduce::TempStorage storage;
        *p = Reduce(storage).Sum(cooperative_groups::this_thread_block().thread_rank());
      }`);
    expect([code.getKernel('k').toString(), code.log]).toEqual(['k(float16*)', '']);
  });

  test("and a header of the user's comes before ours", () => {
    const includePath = folderWith({ 'stdint.h': '#define N 41' });
    expect(stored(compile(including('stdint.h') + store('N'), { includePath }))).toBe(41);
  });
});

describe('a header on disk', () => {
  const inner = '#pragma once\n// Größe\nenum { N = 617 };\n';
  const load = (saved) => {
    const folder = folderWith({
      'my files/k.cu': `#include "a/common.h"\n#include "b/outer.h"\n#define NAME "a/common.h"\n#include NAME\n${store('N + M')}`,
      'my files/a/common.h': saved,
      'my files/b/outer.h': '#include "common.h"\n#include "../a/common.h"',
      'my files/b/common.h': '\uFEFF#define M 1000',
    });
    return Program.fromFile(join(folder, 'my files/k.cu'), { arch });
  };

  test.each([
    ['with a byte order mark', `\uFEFF${inner}`],
    ['with CRLF', inner.replaceAll('\n', '\r\n')],
    ['with CR', inner.replaceAll('\n', '\r')],
    ['as Latin-1, with a ÿ', Buffer.from(`// ÿ\n${inner}`, 'latin1')],
  ])('saved %s gives the same kernel', async (_, saved) => {
    expect(stored(await load(saved).compile('ptx'))).toBe(1617);
  });

  test('needs that cleaning: NVRTC alone refuses a byte order mark, and misreads CR', () => {
    const source = `#include "n.h"\n${store('N')}`;
    const alone = (includePath) => {
      const program = nvrtcCreateProgram(source, 'k.cu', [], []);
      nvrtcCompileProgram(program, [`--include-path=${includePath}`]);
      return { text: nvrtcGetPTX(program) };
    };
    expect(() => alone(folderWith({ 'n.h': '\uFEFF#define N 2' }))).toThrow('COMPILATION');
    const includePath = folderWith({ 'n.h': '#define N 1 // first\r#undef N\r#define N 2\r' });
    expect([alone(includePath), compile(source, { includePath })].map(stored)).toEqual([1, 2]);
  });

  test('saved as UTF-16 with no byte order mark is refused by that name', () => {
    const error = thrownBy(() => load(Buffer.from(inner, 'utf16le')).compileSync());
    expect(error.message).toMatch(/a\/common\.h.*UTF-16/);
  });

  test('that had to be cleaned is still named in its errors', () => {
    const { diagnostics } = thrownBy(() => load(`\uFEFF${inner}wrong x;`).compileSync());
    expect(diagnostics[0]).toMatchObject({
      file: expect.stringMatching(/my files\/a\/common\.h$/),
      line: 4,
    });
  });

  test('that is pre-included is cleaned too', () => {
    const includePath = folderWith({ 'n.h': '\uFEFF#define N 5' });
    expect(stored(compile(store('N'), { includePath, preInclude: 'n.h' }))).toBe(5);
  });
});

test.each([undefined, 'other.cu'])('only quotes look beside a file, whose name is %s', (name) => {
  const folder = folderWith({
    'src/k.cu': `#include <config.h>\n#include "math.h"\n${store('N + M')}`,
    'src/config.h': '#define N 100',
    'src/math.h': '#include <math.h>\n#define M int(M_PI)',
    'inc/config.h': '#define N 200',
  });
  const program = Program.fromFile(join(folder, 'src/k.cu'), {
    arch,
    name,
    includePath: join(folder, 'inc'),
  });
  expect(stored(program.compileSync('ptx'))).toBe(203);
});

test('a line of megabytes, or of many comments, is no obstacle', () => {
  const lines = [`// # ${'/**/'.repeat(100)}x`, `#define DATA "${'x'.repeat(12e6)}"`];
  expect(stored(compile([...lines, store(9)].join('\n')))).toBe(9);
});

test('a literal of four million escapes is no obstacle', () => {
  const source = `#include <climits>\n#if 0\n"${'\\n'.repeat(4e6)}" // \uFFFD\n#endif\n${store(9)}`;
  const code = new Program(source, { arch }).compileSync('ptx', { cache: new Map() });
  expect([stored(code), code.getKernel('k').toString()]).toEqual([9, 'k(int32*)']);
});

test('an #include in a raw string stays as it is when the headers are cleaned', () => {
  const text = '\n#include "n.h"\n';
  const includePath = folderWith({ 'n.h': '\uFEFF' });
  const source = `#include "n.h"\n${store(`sizeof(R"(${text})")`)}`;
  expect(stored(compile(source, { includePath }))).toBe(text.length + 1);
});

test('a header in memory finds another beside it', () => {
  const headers = {
    'lib/a.h': '#include "b.h"\n#include "../c.h"',
    'lib/b.h': '#define B 20',
    'c.h': '#define C 3',
  };
  expect(stored(compile(`#include "lib/a.h"\n${store('B + C')}`, { headers }))).toBe(23);
});

test('a folder of includePath that does not exist is named in the log', () => {
  expect(compile(store(1), { includePath: '/no/such/folder' }).log).toContain(
    resolve('/no/such/folder'),
  );
});

test('the scan finds every header that NVRTC reads', () => {
  const folder = realpathSync(
    folderWith({
      'first/a.h': '#include_next <a.h>\n# /* why */ include \\\n "sub/b.h"',
      'first/sub/b.h': '#if __has_include("c.h")\n#include CHOSEN\n#endif',
      'first/sub/c.h': '',
      'second/a.h': '',
      'second/chosen.h': '',
      'second/pre.h': '',
    }),
  );
  const extraFlags = [
    `-I${folder}/first`,
    '-I',
    `${folder}/second`,
    '-DCHOSEN=<chosen.h>',
    '-include=pre.h',
  ];
  const source = including('a.h', 'cstdint') + toolkitHeaders;
  // An option of NVRTC's front end prints them, though only to stderr.
  const options = { arch, fdeviceSyntaxOnly: true, extraFlags: [...extraFlags, '-Xcudafe=-H'] };
  const { stderr } = runScript(`import { Program } from '@cuda-ts/core';
    new Program(${JSON.stringify(source)}, ${JSON.stringify(options)}).compileSync();`);
  const read = stderr
    .split(/\n */)
    .filter((line) => line.startsWith('/'))
    .map((path) => realpathSync(path));

  const scan = runSync(
    scanHeaders({ source, name: 'k.cu', headers: {} }, searchOf(extraFlags), 'all'),
  );
  const found = new Set([...scan.headers.keys()].map((path) => realpathSync(path)));
  expect(read).toEqual(
    expect.arrayContaining([`${folder}/second/a.h`, `${folder}/second/chosen.h`]),
  );
  expect(read.filter((path) => !found.has(path))).toEqual([]);
  expect(scan.unknown).toBeUndefined();
});

describe("the toolkit's branches for the host", () => {
  const scanned = (source, flags = []) => {
    const sources = { source: source + including('cuda_bf16.h'), name: 'k.cu', headers: {} };
    const { headers } = runSync(scanHeaders(sources, searchOf(flags), 'all'));
    return [...headers.keys()].map((path) => basename(path));
  };

  test('are not scanned', () => {
    const halves = ['cuda_bf16.h', 'cuda_bf16.hpp', 'cuda_fp16.h', 'cuda_fp16.hpp'];
    expect(new Set(scanned(''))).toEqual(new Set(halves));
  });

  test.each([
    ['#undef __CUDACC_RTC__\n', []],
    ['#undef __CUDACC__\n', []],
    ['', ['-U__CUDACC_RTC__']],
  ])('are scanned after %j or the flags %j', (source, flags) => {
    expect(scanned(source, flags)).toEqual(expect.arrayContaining(['utility', 'cstring']));
  });
});

describe('precompiled headers', () => {
  const source = `#include "n.h"\n${store('N')}`;

  test('are made once, serve another source, and never outlast an edit', () => {
    const folder = folderWith({ 'n.h': '#define N 11' });
    const run = (text) => compile(text, { pch: true, includePath: folder });
    const results = [run(source), run(source.replace('= N', '= N + 1'))];
    writeFileSync(join(folder, 'n.h'), '#define N 22');
    results.push(run(source));
    expect(results.map((code) => [code.pchStatus, stored(code)])).toEqual([
      ['created', 11],
      ['notAttempted', 12],
      ['created', 22],
    ]);
    expect(results[1].log).toContain('using precompiled header');
    expect(results[1].getKernel('k').toString()).toBe('k(int32*)');
    expect(compile(store(1)).pchStatus).toBeUndefined();
  });

  test('in a file of the user are passed over, with a warning, once a header differs', () => {
    const file = join(folderWith(), 'n.pch');
    const withN = (n, options) =>
      compile(source, { headers: { 'n.h': `#define N ${n}` }, ...options });
    expect(withN(1, { createPch: file }).pchStatus).toBe('created');
    expect(withN(1, { usePch: file }).log).toContain('using precompiled header');
    const changed = withN(2, { usePch: file });
    expect([stored(changed), /warning/i.test(changed.log)]).toEqual([2, true]);
  });

  test('grow their heap when it is too small, and leave no file behind', () => {
    const folder = folderWith();
    const script = `import { nvrtcSetPCHHeapSize } from '@cuda-ts/bindings/nvrtc';
      import { Program } from '@cuda-ts/core';
      process.chdir(process.env.TMPDIR);
      nvrtcSetPCHHeapSize(4096);
      const program = new Program('#include <stdint.h>\\n__global__ void k() {}', { arch: 'sm_90', pch: true });
      console.log((await program.compile()).pchStatus);`;
    expect(runScript(script, { TMPDIR: folder, TEMP: folder })).toEqual(printed('created'));
    expect(readdirSync(folder)).toEqual([]);
  });
});

test('a debug build leaves its source where the debug information says', () => {
  const CUDA_TS_CACHE_DIR = folderWith();
  const script = `import { Program } from '@cuda-ts/core';
    const code = await new Program(${JSON.stringify(store(1))}, { arch: 'sm_90', debug: true }).compile('ptx');
    console.log(/\\.file\\s+1 "(.*?)"/.exec(code.text)[1]);`;
  const { stdout: path } = runScript(script, { CUDA_TS_CACHE_DIR });
  expect(path.startsWith(CUDA_TS_CACHE_DIR) && existsSync(path)).toBe(true);
  expect(readFileSync(path, 'utf8')).toBe(store(1));
});
