// The work of the suite `kernels`: what each of the six kernels is launched with.
import type { DeviceArray, Kernel, LaunchConfig, Stream } from '@cuda-ts/core';
import {
  compileDiffuse,
  compileSimpleDiffuse,
} from '@cuda-ts/examples/dist/13-typescript/diffuse.js';
import { Body, compileGravity } from '@cuda-ts/examples/dist/13-typescript/gravity.js';
import { compileMandelbrot } from '@cuda-ts/examples/dist/13-typescript/mandelbrot.js';
import { compileMultiply } from '@cuda-ts/examples/dist/13-typescript/multiply.js';
import { compileSaxpy } from '@cuda-ts/examples/dist/13-typescript/saxpy.js';
import { compileSum } from '@cuda-ts/examples/dist/13-typescript/sum.js';
import type { KernelOptions } from '@cuda-ts/kernel';

export interface Launch {
  readonly config: LaunchConfig;
  readonly args: readonly unknown[];
  /** What C++ takes after `args`. */
  readonly sizes: readonly number[];
  /** One of `args`. */
  readonly output: DeviceArray;
}

export interface Problem {
  readonly title: string;
  /** The most that it may cost over C++, in each variant that has a target. */
  readonly targets: { readonly Fastest?: number; readonly Default?: number };
  readonly compile: (options: KernelOptions) => Promise<Kernel<readonly unknown[]>>;
  readonly prepare: (stream: Stream) => Launch;
}

/** Multiples of 1/8 that repeat, so that no result depends on how it is rounded. */
function ramp(stream: Stream, shape: readonly number[]): DeviceArray<'float32'> {
  const array = stream.empty(shape, 'float32');
  stream.fill(
    array.buffer,
    Float32Array.from({ length: 64 }, (_, i) => ((i * 37) % 11) / 8),
  );
  return array;
}

const [length, side] = [2 ** 26, 8192];

const computeBound = { Fastest: 1.05 };
const memoryBound = { ...computeBound, Default: 1.15 };

function stencil(config: LaunchConfig): Problem['prepare'] {
  return (stream) => {
    const output = stream.empty([side, side], 'float32');
    return { config, args: [ramp(stream, [side, side]), output], sizes: [side, side], output };
  };
}

export const problems: Readonly<Record<string, Problem>> = {
  saxpy: {
    title: 'saxpy of 2^26',
    targets: memoryBound,
    compile: compileSaxpy,
    prepare(stream) {
      const output = stream.empty(length, 'float32');
      const config = { grid: length / 256, block: 256 };
      return { config, args: [2, ramp(stream, [length]), output], sizes: [length], output };
    },
  },
  sum: {
    title: 'Sum of 2^26',
    targets: memoryBound,
    compile: compileSum,
    prepare(stream) {
      const output = stream.empty(1, 'float32');
      const config = { grid: 8 * stream.device.properties.multiprocessorCount, block: 256 };
      return { config, args: [ramp(stream, [length]), output], sizes: [length], output };
    },
  },
  diffuse: {
    title: 'Stencil on 8192²',
    targets: memoryBound,
    compile: compileDiffuse,
    prepare: stencil({ grid: [side / 128, side / 4], block: 128 }),
  },
  simpleStencil: {
    title: 'Simple stencil on 8192²',
    targets: {},
    compile: compileSimpleDiffuse,
    prepare: stencil({ grid: [side / 64, side / 4], block: [64, 4] }),
  },
  multiply: {
    title: 'Matrix product of 2048²',
    targets: computeBound,
    compile: compileMultiply,
    prepare(stream) {
      const n = 2048;
      const output = stream.empty([n, n], 'float32');
      const args = [ramp(stream, [n, n]), ramp(stream, [n, n]), output];
      return {
        config: { grid: [n / 32, n / 32], block: [32, 32] },
        args,
        sizes: [n, n, n],
        output,
      };
    },
  },
  gravity: {
    title: '2^16 bodies',
    targets: computeBound,
    compile: compileGravity,
    prepare(stream) {
      const n = 2 ** 16;
      using values = ramp(stream, [4 * n]);
      const [bodies, output] = [stream.empty(n, Body), stream.empty(n, 'float32x3')];
      stream.copy(values.buffer, bodies.buffer);
      return { config: { grid: n / 256, block: 256 }, args: [bodies, output], sizes: [n], output };
    },
  },
  mandelbrot: {
    title: 'Mandelbrot on 4096²',
    targets: computeBound,
    compile: compileMandelbrot,
    prepare(stream) {
      const n = 4096;
      const output = stream.empty([n, n], 'int32');
      const args = [{ left: -2, top: -1.25, pixelSize: 2.5 / n, limit: 500 }, output];
      return { config: { grid: [n / 16, n / 16], block: [16, 16] }, args, sizes: [n, n], output };
    },
  },
};
