import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nvrtcCompileProgram, nvrtcCreateProgram, nvrtcGetCUBIN } from '@cuda-ts/bindings/nvrtc';
import {
  array,
  cppType,
  Linker,
  ObjectCode,
  parseDType,
  pointer,
  Program,
  struct,
} from '@cuda-ts/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  folderWith,
  root,
  runNode,
  sameBytes,
  seeded,
  thrownBy,
} from '../../../../test/support.js';
import { charType, projectWith, runCommand } from '../sources.js';

const arch = 'sm_90';
const compile = (source, options = {}, target = 'cubin') =>
  new Program(source, { arch, ...options }).compileSync(target);
const namesOf = (code, kernel = 'k') => code.getKernel(kernel).parameters.map(({ name }) => name);

/** Each field as `name@offset:dtype[shape]`. */
function shown(dtype) {
  if (typeof dtype === 'string') return dtype;
  if (dtype.kind === 'pointer') return `${dtype.const ? 'const ' : ''}${shown(dtype.target)}*`;
  if (dtype.kind === 'array') return `${shown(dtype.element)}[${dtype.length}]`;
  const fields = dtype.fields.map(
    (each) =>
      `${each.name}@${each.offset}:${shown(each.dtype)}${each.shape.map((n) => `[${n}]`).join('')}`,
  );
  return `{${fields.join(' ')}}/${dtype.itemSize}/${dtype.alignment}`;
}

const pair = 'struct P { float scale; int count; }; __global__ void k(P p, const P* all) {}';
const P = '{scale@0:float32 count@4:int32}/8/4';

// From sm_100 on, NVRTC has another back end, which writes its own DWARF.
describe.each(['sm_80', 'sm_100'])('getType for %s', (each) => {
  const source = `#include <cuda_fp16.h>
    struct Base { int id; }; struct Empty {}; struct Tail { __device__ Tail() {} double d; char c; };
    enum class Kind : unsigned char { A }; enum Signed : short { N = -1 };
    namespace ns { template <class T, int N> struct Box { T v[N][2]; static const int n = N; }; }
    namespace a { struct Same { int i; }; } namespace b { struct Same { float f; }; struct Only { bool b; }; }
    struct alignas(32) Body : Base, Empty { float4 p; __half h; Kind k; Signed s; ns::Box<double, 3> box; };
    class Hides : Base, Tail { char id; enum Inner : int { I } inner; };
    struct __attribute__((packed)) Packed { char a; int b; };
    #pragma pack(push, 2)
    struct Pack2 { char a; double b; };
    #pragma pack(pop)
    typedef struct { Packed items[2]; } Typedef;
    using Alias = ns::Box<float, 1>;
    union Either { int i; double d; };
    struct Bits { char c; unsigned mode : 3, : 2, level : 7; short after; union { int i; float f; }; Either e; struct { short q; }; };
    struct __attribute__((packed)) Straddles { char a; unsigned b : 30, c : 30; char z; };
    struct Node { Node* next; const Base* base; float* values; void* any; };
    struct Virtual : virtual Base { int y; };
    __global__ void k(Body body, const Typedef* t, Either, Node** nodes, ns::Box<short, 2>*) {}`;
  let code;

  test.each([
    [
      'Body',
      '{id@0:int32 p@16:float32x4 h@32:float16 k@34:uint8 s@36:int16 box@40:{v@0:float64[3][2]}/48/8}/96/32',
    ],
    [
      'Hides',
      `{Base_id@0:int32 d@8:float64 c@16:${charType} id@17:${charType} inner@20:int32}/24/8`,
    ],
    ['Typedef', `{items@0:{a@0:${charType} b@1:int32}/5/1[2]}/10/1`],
    ['Pack2', `{a@0:${charType} b@2:float64}/10/2`],
    ['ns::Box<double, 3>', '{v@0:float64[3][2]}/48/8'],
    ['Box<short,2>', '{v@0:int16[2][2]}/8/2'],
    ['Alias', '{v@0:float32[1][2]}/8/4'],
    ['::a::Same', '{i@0:int32}/4/4'],
    ['Only', '{b@0:bool}/1/1'],
    ['Empty', '{}/1/1'],
    ['Either', '{bytes@0:|V8}/8/8'],
    ['Bits', `{c@0:${charType} mode_level@1:|V2 after@4:int16 i_f@8:|V4 e@16:|V8 q@24:int16}/32/8`],
    ['Straddles', `{a@0:${charType} b_c@1:|V8 z@9:${charType}}/10/1`],
    ['Node', '{next@0:|V32* base@8:const {id@0:int32}/4/4* values@16:float32* any@24:|V1*}/32/8'],
    ['Virtual', '{__vptr@0:|V8 y@8:int32 id@12:int32}/16/8'],
  ])('lays out %s', (name, expected) => {
    code ??= compile(source, { arch: each });
    expect(shown(code.getType(name))).toBe(expected);
  });

  test("gives the parameters' own dtypes, and refuses a name that is not one struct's", () => {
    code ??= compile(source, { arch: each });
    const [body, t, either] = code.getKernel('k').parameters;
    expect([body.name, t.name, either.name, code.log]).toEqual(['body', 't', undefined, '']);
    expect(body.dtype).toBe(code.getType('Body'));
    expect(t.dtype).toBe(code.getType('Typedef'));
    expect(thrownBy(() => code.getType('Same'))).toMatchObject({
      code: 'ERR_TYPE_NOT_FOUND',
      message: expect.stringContaining('stands for different structs'),
    });
    expect(() => code.getType('Kind')).toThrow(
      "There is no struct 'Kind'. The code has Alias, Base,",
    );
    expect(() => code.getType(1)).toThrow('name must be a string');
  });
});

test("a struct in a namespace is not taken for CUDA's vector of that name", () => {
  const code = compile(`namespace my { struct float2 { float x, y; }; }
    struct S { int i; my::float2 own; float2 cuda; }; __global__ void k(S) {}`);
  const own = '{x@0:float32 y@4:float32}/8/4';
  expect(shown(code.getType('my::float2'))).toBe(own);
  expect(shown(code.getType('S'))).toBe(`{i@0:int32 own@4:${own} cuda@16:float32x2}/24/8`);
});

test("a template's instance is not taken for that of another with its name", () => {
  const code = compile(`template <class T> struct Box { T outer; };
    namespace ns { template <class T> struct Box { T inner; }; }
    struct S { ns::Box<int> a; ns::Box<char> b; Box<char> c; }; __global__ void k(S) {}
    using Inner = ns::Box<char>; using Outer = Box<char>;`);
  expect(shown(code.getType('ns::Box<char>'))).toBe(`{inner@0:${charType}}/1/1`);
  expect(shown(code.getType('Box<char>'))).toBe(`{outer@0:${charType}}/1/1`);
  // CUDA 12 tells the namespace, which a name may then leave out.
  if (process.env.CUDA_TS_MAJOR === '12') return;
  expect(thrownBy(() => code.getType('Box<int>')).code).toBe('ERR_TYPE_NOT_FOUND');
});

test.each(['nvrtc', 'nvcc'])('any dtype that cppType spells comes back from %s', (backend) => {
  const leaves = [
    'bool',
    'int8',
    'uint16',
    'int64',
    'float16',
    'bfloat16x2',
    'float32',
    'float64',
    'uint8x3',
    'int16x4',
    'float32x3',
    'uint64x2',
    pointer('int32', { const: true }),
    pointer(array('float32', 3)),
    pointer(pointer('int8'), { const: true }),
  ];
  const { record } = fc.letrec((tie) => ({
    member: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...leaves),
      fc.tuple(tie('member'), fc.integer({ min: 1, max: 3 })).map(([each, n]) => array(each, n)),
      tie('record'),
    ),
    record: fc
      .tuple(
        fc.array(tie('member'), { minLength: 1, maxLength: 4 }),
        fc.boolean(),
        fc.constantFrom(1, 1, 2, 32),
      )
      .map(([members, packed, align]) =>
        struct(Object.fromEntries(members.map((each, i) => [`m${i}`, each])), { packed, align }),
      ),
  }));
  const gaps = parseDType({
    typestr: '|V24',
    descr: [
      ['', '|V3'],
      ['a', '<i4'],
      ['', '|V9'],
      ['b', '<f2'],
      ['', '|V6'],
    ],
  });
  const dtypes = [gaps, ...fc.sample(record, { ...seeded, numRuns: 100 })];
  const source = `#include <cuda_fp16.h>
    #include <cuda_bf16.h>
    ${dtypes.map((dtype, i) => `using S${i} = ${cppType(dtype)};`).join('\n')}
    __global__ void k(${dtypes.map((_, i) => `S${i}*`).join()}) {}`;
  const code = new Program(source, { arch: 'sm_90', backend }).compileSync();
  // The alignment of an inner struct that has no name is inferred.
  const outline = (dtype) => shown(dtype).replaceAll(/(}\/\d+)\/\d+(?=\D)/g, '$1');
  expect(code.getKernel('k').parameters.map(({ dtype }) => outline(dtype))).toEqual(
    dtypes.map(outline),
  );
  expect(code.log).toBe('');
});

test('cppType spells numbers, and refuses what C++ cannot hold', () => {
  const dtypes = [
    'int8',
    'uint64',
    'float16x2',
    'complex128',
    '|S4',
    pointer('float32', { const: true }),
    array('int32', 2),
  ];
  expect(dtypes.map(cppType)).toEqual([
    'signed char',
    'unsigned long long',
    '__half2',
    'double2',
    'char[4]',
    'const float*',
    'int[2]',
  ]);
  expect(() => cppType('>i4')).toThrow('little-endian');
  expect(() => cppType(struct({ 'a; } x; struct {': 'int8' }))).toThrow('identifiers');
  expect(() => cppType('float')).toThrow('dtype must be');
});

describe("a signature's record", () => {
  const code = compile(`
    struct P { float scale; int count; }; struct Two { float x, y; }; struct Gap { double d; int i; };
    struct Mixed { float3 at; Two two[2]; char c; enum : unsigned char { A } e; unsigned bits : 3; union { int i; float f; }; };
    __global__ void p(P value) {} __global__ void two(const Two*) {} __global__ void gap(Gap) {} __global__ void mixed(Mixed*) {}`);
  const Two = struct({ x: 'float32', y: 'float32' });

  test.each([
    [
      'p',
      struct({ count: 'int32', scale: 'float32' }),
      'count: int32 at byte 0, where C++ has scale: float32',
    ],
    ['p', struct({ scale: 'float32', count: 'uint32' }), 'count: uint32 at byte 4'],
    ['p', struct({ scale: '>f4', count: 'int32' }), 'scale: >f4 at byte 0'],
    ['p', 'float32x2', 'where C++ has count: int32'],
    ['p', struct({ scale: 'float32' }, { align: 8 }), 'nothing at byte 4'],
    [
      'two',
      pointer(struct({ y: 'float32', x: 'float32' })),
      'y at byte 0, and C++ has it at byte 4',
    ],
    ['gap', struct({ d: 'float64', i: 'int32', more: 'int32' }), 'padding at byte 12'],
    [
      'mixed',
      pointer(
        struct(
          { at: 'float32x3', two: array(Two, 2), c: 'int8', e: 'uint8', bits: 'uint8' },
          { align: 4 },
        ),
      ),
      'in parameter 1',
    ],
    [
      'mixed',
      pointer(
        struct({
          at: 'float32x3',
          a: Two,
          b: struct({ y: 'float32', x: 'float32' }),
          c: 'int8',
          e: 'uint8',
          bits: 'uint8',
          f: 'float32',
        }),
      ),
      'x at byte 24',
    ],
  ])('is refused for %s if it differs (%#)', (kernel, given, message) => {
    expect(thrownBy(() => code.getKernel(kernel, [given]))).toMatchObject({
      code: 'ERR_SIGNATURE_MISMATCH',
      message: expect.stringContaining(message),
    });
  });

  test("is refused if a field is only where an inner struct's field of that name is", () => {
    const nested = compile(`struct Two { float x, y; }; struct S { Two velocity; float x, y; };
      __global__ void k(S) {}`);
    const flat = (...names) => [struct(Object.fromEntries(names.map((each) => [each, 'float32'])))];
    expect(thrownBy(() => nested.getKernel('k', flat('x', 'y', 'vx', 'vy'))).message).toContain(
      'x at byte 0, and C++ has it at byte 8',
    );
    expect(nested.getKernel('k', flat('vx', 'vy', 'x', 'y')).parameters[0].size).toBe(16);
  });

  test("is refused if it swaps a vector's components", () => {
    const vector = compile('struct S { float2 at; }; __global__ void k(S) {}');
    const flat = (a, b) => [struct({ [a]: 'float32', [b]: 'float32' }, { align: 8 })];
    expect(thrownBy(() => vector.getKernel('k', flat('y', 'x'))).message).toContain('y at byte 0');
    expect(vector.getKernel('k', flat('x', 'y')).parameters[0].size).toBe(8);
  });

  test.each([
    ['p', struct({ factor: 'float32', count: 'int32' })],
    ['two', pointer(struct({ both: 'float32x2' }), { const: true })],
    ['two', pointer(array(Two, 3))],
    ['gap', struct({ d: 'float64', i: 'int32', padding: '|V4' })],
    [
      'mixed',
      pointer(
        struct({ all: array('float32', 7), c: 'uint8', e: 'int8', bits: 'uint16', f: 'float32' }),
      ),
    ],
  ])('is taken for %s if it has the same numbers (%#)', (kernel, given) => {
    expect(code.getKernel(kernel, [given]).parameters[0].dtype.kind).toBe('struct');
  });
});

describe('types', () => {
  test.each(['cubin', 'ptx', 'ltoir', 'fatbin'])(
    'are in a %s, its serialized form and its cache entry',
    async (target) => {
      const cache = new Map();
      const program = new Program(pair, {
        arch: target === 'fatbin' ? ['sm_80', 'compute_90'] : arch,
      });
      const made = await program.compile(target, { cache });
      for (const code of [
        made,
        ObjectCode.deserialize(made.serialize()),
        program.compileSync(target, { cache }),
      ]) {
        expect([shown(code.getType('P')), namesOf(code)]).toEqual([P, ['p', 'all']]);
        expect(code.getKernel('k').parameters[1].dtype).toBe(code.getType('P'));
      }
    },
  );

  test.each([
    ['ltoir', {}],
    ['cubin', { relocatableDeviceCode: true }],
  ])('survive a link of %s, where each kernel keeps its own', async (target, options) => {
    const other =
      'namespace { struct P { int count; float scale; }; } struct Q { P p; }; __global__ void j(Q) {}';
    const units = [pair, other].map((source) => compile(source, options, target));
    const code = await new Linker(units, { arch }).link();
    expect(shown(code.getKernel('k').parameters[0].dtype)).toBe(P);
    expect(shown(code.getType('Q'))).toBe('{p@0:{count@0:int32 scale@4:float32}/8/4}/8/4');
    expect(() => code.getType('P')).toThrow('different structs');
  });

  test('may not differ between the architectures of a fatbin', () => {
    const source = `struct S {
      #if __CUDA_ARCH__ >= 900
      int a;
      #else
      float a;
      #endif
      }; __global__ void k(S) {}`;
    expect(() => compile(source, { arch: ['sm_80', 'sm_90'] }, 'fatbin')).toThrow(
      'One fatbin cannot hold the kernel k',
    );
  });

  test.each([
    { lineinfo: true },
    { debug: true, name: 'k.cu' },
    { debug: true, deviceCodeOptimize: true, name: 'k.cu' },
    { ofastCompile: 'max' },
    { pch: true },
    { std: 'c++11' },
    { std: 'c++20' },
    { maxRegisterCount: 32, ptxasOptions: ['-O1'], useFastMath: true },
  ])('are read with %o', (options) => {
    expect(shown(compile(pair, options).getType('P'))).toBe(P);
  });

  test('are those of the optimized code, which is what is kept, with no path in it', () => {
    const source = `#include "p.cuh"
      __device__ float g; static __device__ int unused; __global__ void k(P* p) { p->scale *= g; }`;
    const header =
      'struct P {\n#ifdef __CUDACC_DEBUG__\nint count; float scale;\n#else\nfloat scale; int count;\n#endif\n};';
    const folder = folderWith({ 'p.cuh': header });
    const program = new Program(source, { arch, includePath: [folder] });
    const bare = nvrtcCreateProgram(source, program.name, [], []);
    nvrtcCompileProgram(bare, program.flags());
    const code = program.compileSync();
    expect(shown(code.getType('P'))).toBe(P);
    expect(sameBytes(code.bytes, nvrtcGetCUBIN(bare))).toBe(true);
    const text = Buffer.from(code.serialize()).toString('latin1');
    expect([folder, process.cwd()].filter((path) => text.includes(path))).toEqual([]);
  });

  test.each([
    [
      'a struct that is not compiled',
      '#if 0\nstruct Gone { struct In { int a; }; }; typedef int Also;\n#endif',
    ],
    ['a private struct', 'class C { struct In { int a; }; };'],
    [
      'an alias that cannot be completed',
      'template <class T> struct Box { T t; }; struct Open; using Bad = Box<Open>;',
    ],
    [
      'a kernel that cannot be probed',
      'template <class T> struct Box { T t; }; struct Open; __global__ void j(Box<Open>*) {}',
    ],
    [
      'aliases of other things',
      'typedef void Fn(int); using Ref = int&; using Nothing = void; typedef P Row[2];',
    ],
    ['a function with the name of a struct', 'struct both { int a; }; __device__ void both() {}'],
    [
      'macros with common names',
      '#define T 1\n#define p 2\n#define element_type 3\n#define value 4',
    ],
  ])('are read beside %s', (_, more) => {
    const code = compile(`${pair}\n${more}`);
    expect(shown(code.getKernel('k').parameters[1].dtype)).toBe(P);
  });

  test('that are too deep or too wide to spell out end in raw bytes', () => {
    const chain = (name, length, members) =>
      Array.from({ length }, (_, i) => `struct ${name}${i + 1} { ${name}${i} ${members}; };`).join(
        '',
      );
    const code = compile(`struct D0 { int a; }; ${chain('D', 2500, 'inner')}
      struct W0 { char a; }; ${chain('W', 26, 'a, b')}
      struct Many { W1 items[1 << 24]; };
      __global__ void k(D2500, W26*, Many*) {}`);
    const sizes = code.getKernel('k').parameters.map(({ dtype }) => dtype.itemSize);
    expect(sizes).toEqual([4, 2 ** 26, 2 ** 25]);
    const Other = struct({ bytes: array('int8', 2 ** 25) });
    expect(() => code.getKernel('k', ['struct', 'struct*', pointer(Other)])).toThrow(
      'too many fields',
    );
  });

  test('are read for each kind of kernel', () => {
    const source = `struct P { float scale; int count; };
      #define MAKE(name) extern "C" __global__ void name(P* made) {}
      MAKE(macro)
      namespace { __global__ void hidden(P* inner) {} }
      static __global__ void local(P* own) {}
      __global__ void over(P* first) {} __global__ void over(P second, int) {}
      template <class T> __global__ void generic(T* item) {}`;
    for (const relocatableDeviceCode of [false, true]) {
      const program = new Program(source, { arch, relocatableDeviceCode });
      const code = program.compileSync('cubin', { nameExpressions: ['generic<P>'] });
      const firsts = code.kernelNames.map((name) => code.getKernel(name).parameters[0]);
      expect(
        firsts
          .map(({ name }) => name)
          .sort((a, b) => a.localeCompare(b))
          .join(),
      ).toBe('first,inner,item,made,own,second');
      expect(firsts.map(({ dtype }) => shown(dtype))).toEqual(Array(6).fill(P));
    }
  });
});

describe('a program of numbers', () => {
  /** A struct that nothing uses is known only after a second compile. */
  function compileOnce(source, options = {}) {
    const code = compile(`struct Witness { int a; };\n${source}`, options);
    expect(() => code.getType('Witness')).toThrow('none that are known');
    return code;
  }

  test('is compiled once, though it has checks', () => {
    const code = compileOnce(`#include <cuda_ts/checks.h>
      __global__ void k(int* x, cuda_ts::checks checks) {}`);
    expect(namesOf(code)).toEqual(['x']);
  });

  test('is compiled once despite its structs with describeStructs: false', () => {
    const source = `#include <cuda_ts/checks.h>
      struct P { float x; double y; };
      struct Derived : cuda_ts::checks {};
      __device__ P variable;
      __global__ void k(P p, const P* q, cuda_ts::checks* r, Derived s, cuda_ts::checks checks) {}`;
    const code = compileOnce(source, { describeStructs: false });
    const { parameters } = code.getKernel('k');
    expect(parameters.map(({ type, size, dtype }) => [type, size, dtype])).toEqual([
      ['struct', 16, undefined],
      ['const struct*', 8, undefined],
      ['struct*', 8, undefined],
      ['struct', 16, undefined],
    ]);
    expect(code.log).toBe('');
    expect(compile(source).getKernel('k').parameters[0].dtype.itemSize).toBe(16);
  });

  test('is compiled once, with its variables and constants', () => {
    const code = compileOnce(`#include <cuda/std/limits>
      struct Config { static constexpr int size = 4; }; constexpr float table[2] = { 1, 2 };
      typedef double real; __constant__ real weights[Config::size][2] = { { 1 } }, bias;
      namespace ns { static __device__ int count; namespace { __managed__ float* where; } }
      __global__ void k(float value, float4* out) { static int calls; out->x = table[calls++] + ns::count++ + *ns::where; }`);
    expect(namesOf(code)).toEqual(['value', 'out']);
    expect(
      compile('struct Witness { int a; }; __device__ Witness* w; __global__ void k() {}').getType(
        'Witness',
      ).itemSize,
    ).toBe(4);
  });

  test.each([
    [
      '__global__ void k(const float* __restrict__ x, unsigned n, float m[][4], int = 3, long d = 1 + 2) {}',
      ['x', 'n', 'm', undefined, 'd'],
    ],
    [
      'typedef int I; __global__ void k(const I, unsigned int, long long, I*, I i) {}',
      [undefined, undefined, undefined, undefined, 'i'],
    ],
    [
      '__global__ void k(int old); __global__ void __launch_bounds__(32) k(int /* a, */ now) {}',
      ['now'],
    ],
    [
      '#define REAL float\n#define NONE\n#define W int\ntypedef int I; __global__ void k(REAL r, NONE I, unsigned W) {}',
      ['r', undefined, undefined],
    ],
    ['#define a b\n__global__ void k(int a, int c) {}', [undefined, 'c']],
    ['__global__ void k(\n#if 0\nint no,\n#endif\nint yes) {}', [undefined]],
    [
      '#define K __global__\n#if 0\n__global__ void k(int no) {}\n#else\nK void k(int yes) {}\n#endif',
      [undefined],
    ],
    ['#if 0\n__global__ void k(int no) {}\n#else\n#include "k.cuh"\n#endif', [undefined]],
  ])('has only names that are certain, in %s', (source, expected) => {
    const includePath = [folderWith({ 'k.cuh': '__global__ void k(int yes) {}' })];
    expect(namesOf(compileOnce(source, { includePath }))).toEqual(expected);
  });
});

describe('a module', () => {
  const evaluate = (cwd, script) => runNode(['--input-type=module', '-e', script], { cwd }).stdout;

  // The GPU bundle has no TypeScript.
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  test.runIf(existsSync(tsc))('exports its structs, whose fields tsc checks', () => {
    const cwd = projectWith({
      'k.cu': `
        namespace ns { struct Inner { short s[2]; }; } struct Body { float mass; ns::Inner inner; float* p; };
        typedef Body function; struct step { bool on; };
        __global__ void step(const Body* bodies, Body one, struct step) {}`,
    });
    for (const out of ['a.ts', 'b.js'])
      expect(runCommand(['compile', 'k.cu', '--arch', arch, '-qo', out], { cwd }).stderr).toBe('');
    const script = `import * as all from './b.js'; console.log(Object.keys(all).join(), all.function === all.Body);`;
    expect(evaluate(cwd, script)).toBe('Body,default,function,ns_Inner,step,step_2 true');

    const body = '{ mass: 1, inner: { s: [1, 2] }, p: 0n }';
    const lines = ['a', 'b'].flatMap((m) => [
      `stream.launch(${m}.step, one, stream.zeros(1, ${m}.Body), ${body}, { on: true });`,
      `(await stream.download(stream.zeros(1, ${m}.Body))).get(0).inner.s satisfies readonly number[];`,
      `stream.launch(${m}.step, one, stream.zeros(1, ${m}.step_2), ${body}, { on: true }); // wrong`,
      `stream.launch(${m}.step, one, null, { mass: 1 }, { on: true }); // wrong`,
      `stream.launch(${m}.step, one, null, ${body}, { on: 1 }); // wrong`,
    ]);
    lines.push(`(${body}) satisfies a.Body;`, '({ s: true }) satisfies a.ns_Inner; // wrong');
    const setUp = `import type { Stream } from '@cuda-ts/core'; import * as a from './a.js'; import * as b from './b.js'; declare const stream: Stream; const one = { grid: 1, block: 1 };`;
    writeFileSync(join(cwd, 'main.ts'), [setUp, ...lines].join('\n'));
    const flags = [
      '--ignoreConfig',
      '--noEmit',
      '--strict',
      '--checkJs',
      '--skipLibCheck',
      '--module',
      'nodenext',
      '--types',
      'node',
    ];
    const { stdout } = runNode([tsc, ...flags, 'main.ts'], { cwd });
    expect(stdout.match(/^\S+?\(\d+/gm), stdout).toEqual(
      lines.flatMap((line, i) => (line.endsWith('wrong') ? `main.ts(${i + 2}` : [])),
    );
  });
});
