import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fatbin from '@cuda-ts/bindings/nvfatbin';
import { Linker, LinkError, ObjectCode, Program } from '@cuda-ts/core';
import { findStaticLibrary } from '@cuda-ts/pathfinder';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { onWindows } from '../../../../test/platform.mjs';
import { folderWith, pattern, rejectionOf, seeded, thrownBy } from '../../../../test/support.js';
import { callee, caller, hostFiles } from '../sources.js';

const arch = 'sm_80';
const source = `${callee} __device__ int g = 1; __global__ void other(int* p) { *p = g; }`;
const compile = (text, target, options = {}) =>
  new Program(text, { arch, relocatableDeviceCode: true, ...options }).compileSync(target);
const link = (inputs, options = {}) => new Linker(inputs, { arch, ...options }).link();

/** CUDA 12 compresses with LZ4, and 13 with Zstandard. */
function compressed() {
  const handle = fatbin.nvFatbinCreate(['-compress-all']);
  fatbin.nvFatbinAddCubin(handle, compile(source, 'cubin').bytes, '80', null);
  fatbin.nvFatbinAddPTX(handle, compile(source, 'ptx').bytes, '80', null, null);
  const bytes = fatbin.nvFatbinGet(handle);
  fatbin.nvFatbinDestroy(handle);
  return bytes;
}

const makers = {
  cubin: () => compile(source, 'cubin').bytes,
  ltoir: () => compile(source, 'ltoir').bytes,
  fatbin: compressed,
  object: () => hostFiles(compressed()).object,
  library: () => hostFiles(compressed()).library,
};

function codeOrError(bytes, type) {
  try {
    return ObjectCode.from(bytes, { type });
  } catch (error) {
    return error;
  }
}

const types = Object.keys(makers).filter((type) => !onWindows || !/object|library/.test(type));

describe.each(types)('a foreign %s', (type) => {
  test('is recognized, and links', async () => {
    const code = ObjectCode.from(makers[type]());
    expect([code.type, code.kernelNames]).toEqual([type, type === 'ltoir' ? [] : ['other']]);
    const own = compile(caller, type === 'ltoir' ? 'ltoir' : 'cubin');
    const linked = await link([own, ObjectCode.deserialize(code.serialize())]);
    expect(linked.kernelNames).toEqual(['k', 'other']);
    expect(linked.getKernel('k').toString()).toBe('k(int32*)');
  });

  test('is refused if it is cut short', () => {
    const bytes = makers[type]();
    // LTO-IR does not say how long it is.
    const most = type === 'ltoir' ? 40 : bytes.length - 1;
    fc.assert(
      fc.property(fc.nat(most), (length) => {
        expect(codeOrError(bytes.subarray(0, length), type).code).toBe('ERR_INVALID_CODE');
      }),
      seeded,
    );
  });

  test('with any bytes changed is read or refused, and nothing else', () => {
    const bytes = makers[type]();
    const change = fc.tuple(fc.nat(bytes.length - 1), fc.nat(255));
    fc.assert(
      fc.property(fc.array(change, { minLength: 1, maxLength: 4 }), (changes) => {
        const damaged = Uint8Array.from(bytes);
        for (const [at, value] of changes) damaged[at] = value;
        const result = codeOrError(damaged, type);
        expect([type, 'ERR_INVALID_CODE', 'ERR_OUT_OF_RANGE']).toContain(
          result.type ?? result.code,
        );
      }),
      { ...seeded, numRuns: 300 },
    );
  });
});

describe('a cubin', () => {
  const { bytes } = compile(source, 'cubin');
  const file = Buffer.from(bytes);
  const sectionRows = Array.from(
    { length: file.readUInt16LE(60) },
    (_, i) => Number(file.readBigUInt64LE(40)) + 64 * i,
  );
  const bodyOf = (type) =>
    Number(
      file.readBigUInt64LE(sectionRows.find((row) => file.readUInt32LE(row + 4) === type) + 24),
    );

  test.each([
    ["a section's name", sectionRows[4] + 2],
    ["a section's link", sectionRows[4] + 41],
    ["a section's alignment", sectionRows[4] + 53],
    ["a symbol's section", bodyOf(2) + 24 + 7],
    ["a relocation's symbol", bodyOf(9) + 14],
    ["an attribute's symbol", bodyOf(0x70000000) + 6],
    ['the call graph', bodyOf(0x70000001) + 2],
  ])('is refused before any link if %s is out of range', (_, at) => {
    expect(thrownBy(() => ObjectCode.from(bytes.with(at, 0x7f)))).toMatchObject({
      code: 'ERR_INVALID_CODE',
      message: expect.stringContaining('damaged'),
    });
  });

  test('is refused with a random body, or without its last 8 or 64 bytes', () => {
    const random = Buffer.concat([bytes.subarray(0, 64), pattern(bytes.length - 64)]);
    for (const damaged of [random, bytes.subarray(0, -8), bytes.subarray(0, -64)]) {
      expect(codeOrError(damaged).code).toBe('ERR_INVALID_CODE');
    }
  });

  test('with damage that cannot be seen fails its link, and spares the process', async () => {
    // A relocation of no known type passes every check of ours, and crashes nvJitLink.
    const damaged = ObjectCode.from(bytes.with(bodyOf(4) + 24 + 11, 0x7f), { name: 'bad.cubin' });
    const blocking = thrownBy(() => new Linker([damaged], { arch }).linkSync());
    for (const error of [blocking, await rejectionOf(link([damaged]))]) {
      expect(error).toBeInstanceOf(LinkError);
      expect(error.message).toMatch(/nvJitLink crashed \((SIGSEGV|exit code \d+)\) on bad\.cubin/);
    }
  });

  test('takes more names for its kernels', () => {
    const code = ObjectCode.from(bytes, { symbolMapping: { mine: '_Z5otherPi' } });
    expect(code.getKernel('mine').name).toBe('other');
    expect(() => ObjectCode.from(bytes, { symbolMapping: { mine: 'absent' } })).toThrow(
      'symbolMapping.mine',
    );
  });
});

describe('LTO-IR', () => {
  const { bytes } = compile(source, 'ltoir');

  test('that is cut short or scrambled fails its link', async () => {
    const scrambled = Buffer.concat([bytes.subarray(0, 64), pattern(bytes.length - 64)]);
    for (const damaged of [bytes.subarray(0, bytes.length / 2), scrambled]) {
      expect(await rejectionOf(link([ObjectCode.from(damaged)]))).toBeInstanceOf(LinkError);
    }
  });

  test('that is newer than the linker names both versions', async () => {
    const error = await rejectionOf(
      link([ObjectCode.from(bytes.with(7, 200), { name: 'new.ltoir' })]),
    );
    expect(error.message).toMatch(/new\.ltoir is LTO-IR 2\.200, .* nvJitLink of CUDA 1[23]\.\d/);
  });

  test('can have its link aborted', async () => {
    const controller = new AbortController();
    const linking = new Linker([ObjectCode.from(bytes)], { arch }).link('cubin', {
      signal: controller.signal,
    });
    controller.abort('enough');
    await expect(linking).rejects.toBe('enough');
  });
});

test.skipIf(onWindows)(
  'a second definition in an archive, which nvJitLink only prints, is an error',
  async () => {
    const inputs = [compile(source, 'cubin'), ObjectCode.from(makers.library())];
    expect((await rejectionOf(link(inputs))).message).toContain("Multiple definition of 'g'");
  },
);

test.skipIf(onWindows)(
  'finished code in a fatbin or an object is refused, since its kernels would be dropped',
  async () => {
    const { bytes } = compile(source, 'fatbin', { relocatableDeviceCode: false });
    for (const input of [bytes, hostFiles(compressed(), '.nv_fatbin').object]) {
      expect((await rejectionOf(link([ObjectCode.from(input)]))).message).toContain(
        'is a finished',
      );
    }
  },
);

test.skipIf(onWindows)('an archive may have members that are of no use to the link', async () => {
  const [useful, finished] = ['__nv_relfatbin', '.nv_fatbin'].map(
    (section) => hostFiles(compressed(), section).object,
  );
  const cwd = folderWith({ 'a.o': useful, 'b.o': finished });
  execFileSync('ar', ['rcs', 'lib.a', 'a.o', 'b.o'], { cwd });
  const code = await link([compile(caller, 'cubin'), ObjectCode.fromFile(join(cwd, 'lib.a'))]);
  expect(code.kernelNames).toEqual(['k', 'other']);
});

test.skipIf(onWindows)('an object with no device code is refused', () => {
  expect(() => ObjectCode.from(hostFiles(compressed(), '.other').object)).toThrow(
    'holds no device code',
  );
});

test('a fatbin that claims to expand past the limit is refused', () => {
  const bytes = Buffer.from(compressed());
  bytes.writeBigUInt64LE(2n ** 40n, 16 + 56);
  expect(thrownBy(() => ObjectCode.from(bytes)).code).toBe('ERR_OUT_OF_RANGE');
});

test("NVIDIA's own archive is read, for every architecture in it", () => {
  const code = ObjectCode.from(readFileSync(findStaticLibrary('cudadevrt').path));
  expect(code.type).toBe('library');
  expect(code.kernelNames).toContainEqual(expect.stringContaining('memset_3d_device'));
});

test.each(['d\x86', '\0\0\xff\xff\x02\0d\x86'])("Windows' objects and archives say so", (start) => {
  const object = start.padEnd(64, '\0');
  const archive = `!<arch>\n${'a.obj/'.padEnd(48)}${'64'.padEnd(10)}\`\n${object}`;
  for (const text of [object, archive]) {
    expect(codeOrError(Buffer.from(text, 'latin1'))).toMatchObject({
      code: 'ERR_NOT_SUPPORTED',
      message: expect.stringContaining('-fatbin'),
    });
  }
});
