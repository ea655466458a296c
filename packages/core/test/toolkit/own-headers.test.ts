// <cuda_ts/view.h> and <cuda_ts/checks.h>, as the compilers see them.
import { inspect } from 'node:util';
import { cppType, Linker, ObjectCode, Program, struct } from '@cuda-ts/core';
import { describe, expect, test } from 'vitest';
import { thrownBy } from '../../../../test/support.js';

const arch = 'sm_80';
const includes =
  '#include <cuda_ts/view.h>\n#include <cuda_ts/checks.h>\nusing namespace cuda_ts;\n';
const Body = struct({ mass: 'float32', id: 'int16' });
const Packed = struct({ tag: 'uint8', mass: 'float64' }, { packed: true });
const source = `${includes} using Body = ${cppType(Body)}; using Packed = ${cppType(Packed)};
  extern "C" __global__ void weigh(view<const Body, 2> in, view<Packed> out, int n, checks checks) {
    for (int i = 0; i < n; i++) {
      if (i < out.shape[0]) out(i).mass = in(i, 1).mass;
      else checks.fail("ERR_OUT_OF_BOUNDS {} is past {}", i, out.shape[0]);
    }
  }`;
const shown = 'weigh(view<const struct, 2>, view<struct, 1>, int32)';

describe.each(['nvrtc', 'nvcc'])('with %s', (backend) => {
  test('views are described, and the checks are left out', () => {
    const code = new Program(source, { arch, backend }).compileSync();
    const kernel = code.getKernel('weigh');
    expect([kernel.toString(), code.log]).toEqual([shown, '']);
    const [bodies, packed] = kernel.parameters;
    expect([bodies.name, bodies.size, packed.size]).toEqual(['in', 40, 24]);
    expect([cppType(bodies.dtype), cppType(packed.dtype)]).toEqual([Body, Packed].map(cppType));
  });
});

test('a view may be of any number or vector', () => {
  const dtypes = ['bool', 'int8', 'uint64', 'float16', 'bfloat16', 'float64x2', 'uint8x3'];
  const parameters = dtypes.map((dtype) => `view<const ${cppType(dtype)}, 3>`);
  const halves = '#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n';
  const text = `${halves}${includes} __global__ void k(${parameters.join()}) {}`;
  const kernel = new Program(text, { arch }).compileSync().getKernel('k');
  expect(kernel.parameters.map(({ type }) => type)).toEqual(
    dtypes.map((dtype) => `view<const ${dtype}, 3>`),
  );
});

test('the checks stay hidden once stored or linked, and from a signature', () => {
  const program = new Program(source, { arch, relocatableDeviceCode: true });
  const signature = ['view<const struct, 2>', 'view<struct, 1>', 'int32'];
  for (const code of [
    ObjectCode.deserialize(program.compileSync('fatbin').serialize()),
    new Linker([program.compileSync()], { arch }).linkSync(),
    new Linker([program.compileSync('ltoir')], { arch }).linkSync(),
  ]) {
    expect(code.getKernel('weigh', signature).toString()).toBe(shown);
    expect(() => code.getKernel('weigh', [...signature, 'uint64x2'])).toThrow('differs in length');
  }
});

test('the checks need no local memory', () => {
  const { log } = new Program(source, { arch, ptxasOptions: ['-v'] }).compileSync();
  expect(new Set(log.match(/\d+ bytes stack frame/g))).toEqual(new Set(['0 bytes stack frame']));
});

test('the checks must come last', () => {
  const program = new Program(`${includes} __global__ void k(checks, int) {}`, { arch });
  expect(thrownBy(() => program.compileSync())).toMatchObject({
    code: 'ERR_COMPILE',
    message: expect.stringContaining('cuda_ts::checks must be the last parameter of k'),
  });
});

test('a kernel has its source until it is stored or linked', () => {
  const text = '__global__ void k(int*) {}';
  const program = new Program(text, { arch, relocatableDeviceCode: true });
  const [code, hit] = [1, 2].map(() => program.compileSync('cubin', { cache: true }));
  expect([code.getKernel('k').source, hit.getKernel('k', ['int32*']).source]).toEqual([text, text]);
  expect(inspect(code.getKernel('k'))).toBe('Kernel k(int32*)');
  for (const other of [
    ObjectCode.deserialize(code.serialize()),
    new Linker([code], { arch }).linkSync(),
    new Program(program.compileSync('ptx').text, { arch, language: 'ptx' }).compileSync(),
  ]) {
    expect(other.getKernel('k').source).toBeUndefined();
  }
});
