import { execFileSync } from 'node:child_process';
import {
  linkSync,
  mkdirSync,
  promises,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DiskCache, Linker, MemoryCache, Program } from '@cuda-ts/core';
import { findHeaders } from '@cuda-ts/pathfinder';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { onWindows } from '../../../../test/platform.mjs';
import { folderWith, printed, runScript, seeded, thrownBy } from '../../../../test/support.js';
import { arithmetic, irCalling } from '../sources.js';

const arch = 'sm_90';
const store = (value) => `__global__ void k(int* p) { *p = ${value}; }`;
const stored = (code) => Number(/mov\.[bu]32\s+%r\d+, (\d+);/.exec(code.text)?.[1]);

/** A compile writes to it exactly when it was a miss. */
class Counting extends Map {
  misses = 0;
  set(key, bytes) {
    this.misses++;
    return super.set(key, bytes);
  }
}

function catchWarnings() {
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test.each(['cubin', 'ltoir', 'fatbin'])(
  'a hit gives the same %s, names, signatures and log',
  async (target) => {
    const cache = new Counting();
    const source = 'template <class T> __global__ void t(T*) { int unused; }';
    const options = { cache, nameExpressions: ['t<size_t>'] };
    const first = await new Program(source, { arch, ftz: true, fma: false }).compile(
      target,
      options,
    );
    const second = new Program(source, { fma: false, ftz: true, arch }).compileSync(
      target,
      options,
    );
    expect(cache.misses).toBe(1);
    expect(second.serialize()).toEqual(first.serialize());
    expect(second.getKernel('t<size_t>').parameters[0].type).toBe('uint64*');
    expect(second.log).toContain('unused');
  },
);

test('LTO-IR from the cache still carries its settings', () => {
  const cache = new Map();
  const [, unit] = [1, 2].map(() =>
    new Program(arithmetic, { arch, ftz: true }).compileSync('ltoir', { cache }),
  );
  expect(new Linker([unit], { arch }).flags()).toContain('-ftz=1');
});

test('whatever bears on the code is in the key', () => {
  const cache = new Counting();
  const template = 'template <class T> __global__ void t() {}';
  const ir = { language: 'nvvm', useLibdevice: true };
  const builds = [
    [template, {}],
    [`${template} `, {}],
    [template, { arch: 'sm_80' }],
    [template, { name: 'other.cu' }],
    [template, { defineMacro: { A: 1n } }],
    [template, { headers: { a: '' } }],
    [template, { extraFlags: ['-DA'] }],
    [template, {}, 'cubin'],
    [template, {}, 'ptx', ['t<int>']],
    [irCalling('f'), ir],
    [irCalling('f'), { ...ir, extraSources: { a: irCalling('f').replaceAll('@k', '@j') } }],
  ];
  for (const [source, options, target = 'ptx', nameExpressions] of [...builds, ...builds]) {
    new Program(source, { arch, ...options }).compileSync(target, { cache, nameExpressions });
  }
  expect([cache.size, cache.misses]).toEqual([builds.length, builds.length]);
});

describe('a header', () => {
  const setUp = (files, options = {}) => {
    const [folder, cache] = [folderWith(files), new Counting()];
    const includePath = ['first', 'second'].map((name) => join(folder, name));
    const program = Program.fromFile(join(folder, 'k.cu'), { arch, includePath, ...options });
    const write = (name, text) => {
      mkdirSync(join(folder, name, '..'), { recursive: true });
      writeFileSync(join(folder, name), text);
    };
    const run = async () => [stored(await program.compile('ptx', { cache })), cache.misses];
    return { folder, cache, program, write, run };
  };

  test('that is edited, shadowed or removed is a miss, however deep it lies', async () => {
    const { folder, write, run } = setUp({
      'k.cu': `#include "a.h"\n${store('N')}`,
      'a.h': '#include <sub/b.h>',
      'second/sub/b.h': '#include "c.h"',
      'second/sub/c.h': '#define N 1',
    });
    expect([await run(), await run()]).toEqual([
      [1, 1],
      [1, 1],
    ]);
    write('second/sub/c.h', '#define N 2');
    expect(await run()).toEqual([2, 2]);
    write('first/sub/b.h', '#define N 3');
    expect(await run()).toEqual([3, 3]);
    rmSync(join(folder, 'first'), { recursive: true });
    write('unrelated.h', '');
    expect(await run()).toEqual([2, 3]);
  });

  test('that is only asked about is a miss once its folder has gone, and a hit when it is back', async () => {
    const source = `#if __has_include(<sub/a.h>)\n${store(1)}\n#else\n${store(2)}\n#endif`;
    const { folder, write, run } = setUp({ 'k.cu': source, 'first/sub/a.h': '' });
    expect(await run()).toEqual([1, 1]);
    rmSync(join(folder, 'first'), { recursive: true });
    expect(await run()).toEqual([2, 2]);
    write('first/sub/a.h', '');
    expect(await run()).toEqual([1, 2]);
  });

  test('in a linked folder is a miss once the link leads elsewhere', async () => {
    const { folder, run } = setUp({
      'k.cu': `#include <a.h>\n${store('N')}`,
      'v1/a.h': '#include "b.h"',
      'v1/b.h': '#define N 1',
      'v2/b.h': '#define N 2',
    });
    // As a package manager does, so that a.h is one file in both.
    linkSync(join(folder, 'v1/a.h'), join(folder, 'v2/a.h'));
    symlinkSync('v1', join(folder, 'first'));
    expect(await run()).toEqual([1, 1]);
    rmSync(join(folder, 'first'));
    symlinkSync('v2', join(folder, 'first'));
    expect(await run()).toEqual([2, 2]);
  });

  test("that takes the place of the toolkit's is a miss", async () => {
    const { write, run } = setUp({ 'k.cu': `#include <climits>\n${store('CHAR_BIT')}` });
    expect([await run(), await run()]).toEqual([
      [8, 1],
      [8, 1],
    ]);
    write('second/climits', '#define CHAR_BIT 9');
    expect(await run()).toEqual([9, 2]);
  });

  test.each([
    ['the toolkit', []],
    ['a copy of the header that includes it', ['iterator/detail/device_system_tag.h']],
    ['a copy of the header that defines the macro', ['detail/config/device_system.h']],
  ])('that Thrust names by a macro is never stale, with %s', async (_, copied) => {
    const original = (name) => readFileSync(join(findHeaders('cccl').path, 'thrust', name), 'utf8');
    const { write, run } = setUp({
      'k.cu': `#include <thrust/iterator/detail/device_system_tag.h>\n${store('PATCH')}`,
      ...Object.fromEntries(copied.map((name) => [`first/thrust/${name}`, original(name)])),
    });
    const patched = 'system/cuda/detail/execution_policy.h';
    for (const value of [1, 2]) {
      write(`first/thrust/${patched}`, `${original(patched)}\n#define PATCH ${value}\n`);
      expect((await run())[0]).toBe(value);
    }
  });

  test('that only a flag includes counts', async () => {
    const { write, run } = setUp(
      { 'k.cu': store('N'), 'first/a.h': '#define N 1' },
      { preInclude: 'a.h' },
    );
    await run();
    write('first/a.h', '#define N 2');
    expect(await run()).toEqual([2, 2]);
  });

  test('that a macro, a flag or __has_include names counts too', async () => {
    const source = `#include CONFIG\n#if __has_include("extra.h")\n#define C 100\n#else\n#define C 0\n#endif\n`;
    const { write, run } = setUp(
      { 'k.cu': source + store('A + B + C'), 'a.h': '#define A 1', 'first/b.h': '#define B 10' },
      { defineMacro: { CONFIG: '"a.h"' }, extraFlags: ['--pre-include', 'b.h'] },
    );
    expect([await run(), await run()]).toEqual([
      [11, 1],
      [11, 1],
    ]);
    write('a.h', '#define A 2');
    expect(await run()).toEqual([12, 2]);
    write('first/b.h', '#define B 20');
    expect(await run()).toEqual([22, 3]);
    write('extra.h', '');
    expect(await run()).toEqual([122, 4]);
  });

  test.each([
    '#define QUOTE(x) #x\n#include QUOTE(v1/a.h)',
    '#define DIR v1\n#define H <DIR/a.h>\n#include H',
    '#define NOTHING\n#include NOTHING "v1/a.h"',
  ])(
    'that cannot be told keeps the compile out of the cache, and the log says so: %j',
    async (text) => {
      const { cache, program } = setUp({
        'k.cu': `${text}\n${store('N')}`,
        'first/v1/a.h': '#define N 1',
      });
      expect((await program.compile('ptx', { cache })).log).toMatch(
        /not cached, since #include [A-Z]/,
      );
      expect(cache.size).toBe(0);
    },
  );

  test.each([
    '#define H "a.h"\n/* why */ #include H // this',
    '#include /* on two\nlines */ "a.h"',
    '%:include "a.h"\n/*\n# include the rest\n*/',
    '#inc\\\nlude "a.h"',
    '#if 0\nit\'s "/*"\n#endif\n#include "a.h"',
    '#if 0\nThe 90\'s had src/*.h\n#endif\n#include "a.h"\n/* the end */',
  ])('is followed in %j', async (text) => {
    const { write, run } = setUp({ 'k.cu': `${text}\n${store('N')}`, 'a.h': '#define N 1' });
    await run();
    write('a.h', '#define N 2');
    expect(await run()).toEqual([2, 2]);
  });

  test('that is edited during the compile leaves no entry', async () => {
    const { cache, program, write } = setUp({
      'k.cu': `#include "a.h"\n${store('N')}`,
      'a.h': '#define N 1',
    });
    // The edit comes after the header has been scanned, and before the compiler reads it.
    const { readFile } = promises;
    const spy = vi.spyOn(promises, 'readFile').mockImplementation(async (path) => {
      const bytes = await readFile(path);
      if (path.endsWith('/a.h')) write('a.h', '#define N 2');
      return bytes;
    });
    onTestFinished(() => spy.mockRestore());
    expect(stored(await program.compile('ptx', { cache }))).toBe(2);
    expect(cache.size).toBe(0);
  });
});

test('a damaged entry, or that of another key, is a miss and is replaced', () => {
  const cache = new Counting();
  const compile = (value) =>
    stored(new Program(store(value), { arch }).compileSync('ptx', { cache }));
  expect([compile(1), compile(2)]).toEqual([1, 2]);
  const [[key, entry], [, other]] = cache;
  const positions = [
    0,
    8,
    12,
    52,
    ...fc.sample(fc.nat(entry.length - 1), { ...seeded, numRuns: 4 }),
  ];
  const damaged = [
    other,
    entry.subarray(0, -1),
    new Uint8Array(),
    ...positions.map((at) => entry.with(at, entry[at] ^ 4)),
  ];
  for (const bytes of damaged) {
    cache.set(key, bytes);
    expect(compile(1)).toBe(1);
    expect(cache.get(key)).toEqual(entry);
  }
});

test.skipIf(onWindows)(
  'a source with headers is cached when the working directory has gone',
  () => {
    const script = `import { rmdirSync } from 'node:fs';
    import { Program } from '@cuda-ts/core';
    const [folder, cache] = [${JSON.stringify(folderWith())}, new Map()];
    process.chdir(folder);
    rmdirSync(folder);
    new Program('#include <climits>', { arch: '${arch}' }).compileSync('ptx', { cache });
    console.log(cache.size);`;
    expect(runScript(script)).toEqual(printed('1'));
  },
);

test.skipIf(onWindows)('a pipe in place of an entry holds up nothing, and is replaced', () => {
  const directory = folderWith();
  const program = new Program(store(7), { arch });
  program.compileSync('ptx', { cache: new DiskCache({ directory }) });
  const path = join(directory, readdirSync(directory)[0]);
  rmSync(path);
  execFileSync('mkfifo', [path]);
  const script = `import { DiskCache, Program } from '@cuda-ts/core';
    const cache = new DiskCache({ directory: ${JSON.stringify(directory)} });
    await new Program('${store(7)}', { arch: '${arch}' }).compile('ptx', { cache });`;
  expect(runScript(script).status).toBe(0);
  expect(statSync(path).isFile()).toBe(true);
});

describe('a MemoryCache', () => {
  const compile = (cache) => new Program(store(7), { arch }).compileSync('ptx', { cache });

  test('gives code that outlives the other hits, and whose bytes are its own', () => {
    const cache = new MemoryCache();
    const [, first, second] = [compile(cache), compile(cache), compile(cache)];
    first.bytes.fill(0);
    first.close();
    expect([stored(second), stored(compile(cache))]).toEqual([7, 7]);
  });

  test('is believed no longer once an entry that it served is replaced', () => {
    const [cache, copy] = [new MemoryCache(), new Map()];
    [copy, cache, cache].forEach(compile);
    const [[key, entry]] = copy;
    cache.set(key, entry.subarray(0, -1));
    expect(stored(compile(cache))).toBe(7);
    expect(cache.get(key)).toEqual(entry);
  });

  test('is asked through the get of a subclass', () => {
    const keys = [];
    const cache = new (class extends MemoryCache {
      get(key) {
        keys.push(key);
        return super.get(key);
      }
    })();
    [cache, cache].forEach(compile);
    expect(keys).toEqual([keys[0], expect.stringMatching(/^[0-9a-f]{64}$/)]);
  });
});

describe("a store of the user's", () => {
  const program = new Program(store(7), { arch });

  test('may be asynchronous, though not for compileSync', async () => {
    const map = new Counting();
    const cache = {
      get: async (key) => map.get(key) ?? null,
      set: async (key, bytes) => map.set(key, bytes),
    };
    for (let i = 0; i < 2; i++) await program.compile('ptx', { cache });
    expect(map.misses).toBe(1);
    expect(() => program.compileSync('ptx', { cache })).toThrow('gave a promise');
  });

  test('that fails gives warnings, and the compile goes on', async () => {
    const warnings = catchWarnings();
    const file = join(folderWith({ file: '' }), 'file');
    expect(
      stored(await program.compile('ptx', { cache: new DiskCache({ directory: file }) })),
    ).toBe(7);
    expect(stored(program.compileSync('ptx', { cache: { get: () => 'text', set() {} } }))).toBe(7);
    expect(warnings.mock.calls.map(([, { code }]) => code)).toEqual(
      // On Windows a path through a file is merely absent, so the read is a miss.
      Array(onWindows ? 2 : 3).fill('ERR_CUDA_CACHE'),
    );
  });

  test('is refused if it is none, or beside an option that reports on a run', () => {
    expect(() => program.compileSync('ptx', { cache: '/tmp' })).toThrow(
      'an object with get and set',
    );
    const timed = new Program(store(1), { arch, time: true });
    expect(thrownBy(() => timed.compileSync('ptx', { cache: true })).code).toBe(
      'ERR_UNSUPPORTED_OPTION',
    );
  });
});

test('cache: true serves another process, which never loads the compiler', () => {
  const CUDA_TS_CACHE_DIR = folderWith();
  const script = `import { loadedFiles } from './test/platform.mjs';
    import { Program } from '@cuda-ts/core';
    const source = ${JSON.stringify(`#include <cuda_fp16.h>\n${store(1)}`)};
    const code = await new Program(source, { arch: 'sm_90' }).compile('cubin', { cache: true });
    console.log(code.getKernel('k').toString(), loadedFiles().join().includes('nvrtc'));`;
  expect(runScript(script, { CUDA_TS_CACHE_DIR })).toEqual(printed('k(int32*) true'));
  expect(runScript(script, { CUDA_TS_CACHE_DIR })).toEqual(printed('k(int32*) false'));
  const folder = join(CUDA_TS_CACHE_DIR, 'compiled');
  const modes = ['', ...readdirSync(folder)].map(
    (name) => statSync(join(folder, name)).mode & 0o777,
  );
  // Windows has no modes. There the folder has the rights of the user's profile.
  expect(modes).toEqual(onWindows ? [0o666, 0o666] : [0o700, 0o600]);
});
