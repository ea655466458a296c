// cuda-ts in suites/compiling.ts. Each call but that for the bytes ends with a kernel whose signature is known.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { DiskCache, Linker, MemoryCache, type ObjectCode, Program } from '@cuda-ts/core';
import { type Cases, serve, timed } from './serve.js';

const [folder = '', directory = ''] = process.argv.slice(2);
const arch = 'sm_90';
const nameExpressions = ['scale<float>', 'scale<__half>'];
const sourceOf = (name: string): string => readFileSync(`${folder}/${name}.cu`, 'utf8');
const [saxpy, layers] = [sourceOf('saxpy'), sourceOf('layers')];

const signatures = {
  saxpy: '(float32, const float32*, float32*, uint64)',
  'scale<__half>': '(float16*, float16, uint64)',
};

function building(
  name: keyof typeof signatures,
  build: () => ObjectCode | Promise<ObjectCode>,
): Cases[string] {
  const made: ObjectCode[] = [];
  const isReal = (code: ObjectCode): boolean => {
    const [kernel, bytes] = [code.getKernel(name), Buffer.from(code.bytes)];
    const isTyped = kernel.toString() === name + signatures[name];
    return isTyped && code.log === '' && bytes.includes(`.text.${kernel.symbol}`);
  };
  return timed(
    async (calls) => {
      for (let i = 0; i < calls; i++) {
        const code = await build();
        code.getKernel(name);
        made.push(code);
      }
    },
    () => made.splice(0).filter(isReal).length,
  );
}

function unitsAs(target: 'cubin' | 'ltoir'): ObjectCode[] {
  return ['caller', 'callee'].map((name) =>
    new Program(sourceOf(name), { arch, relocatableDeviceCode: true }).compileSync(target),
  );
}

const [memory, disk] = [new MemoryCache(), new DiskCache({ directory })];
const [cubins, ltoirs] = [unitsAs('cubin'), unitsAs('ltoir')];

/** As CuPy's hit does, it hashes the source for a name, reads that file and checks its SHA-1. */
function readingBytes(): Cases[string] {
  const bytes = new Program(saxpy, { arch }).compileSync('ltoir').bytes;
  const checksum = hash('sha1', bytes);
  disk.setSync(saxpy, bytes);
  let whole = 0;
  return timed(
    (calls) => {
      whole = 0;
      for (let i = 0; i < calls; i++) {
        if (hash('sha1', disk.getSync(saxpy) ?? '') === checksum) whole++;
      }
    },
    () => whole,
  );
}

await serve({
  compile: building('saxpy', () => new Program(saxpy, { arch }).compile('cubin', { cache: false })),
  compileWhole: building('saxpy', () =>
    new Program(saxpy, { arch, minimal: false }).compile('cubin', { cache: false }),
  ),
  compileLayers: building('scale<__half>', () =>
    new Program(layers, { arch }).compile('cubin', { nameExpressions, cache: false }),
  ),
  compileLayersBare: building('scale<__half>', () =>
    new Program(layers, { arch, minimal: false, describeStructs: false }).compile('cubin', {
      nameExpressions,
      cache: false,
    }),
  ),
  memoryHit: building('saxpy', () =>
    new Program(saxpy, { arch }).compile('cubin', { cache: memory }),
  ),
  // The peers block too.
  diskHit: building('saxpy', () =>
    new Program(saxpy, { arch }).compileSync('cubin', { cache: disk }),
  ),
  diskHitAwaited: building('saxpy', () =>
    new Program(saxpy, { arch }).compile('cubin', { cache: disk }),
  ),
  diskBytes: readingBytes(),
  headersHit: building('scale<__half>', () =>
    new Program(layers, { arch }).compile('cubin', { nameExpressions, cache: memory }),
  ),
  link: building('saxpy', () => new Linker(cubins, { arch }).link()),
  linkSync: building('saxpy', () => new Linker(cubins, { arch }).linkSync()),
  linkLto: building('saxpy', () => new Linker(ltoirs, { arch, noCache: true }).link()),
});
