// A small library. It uses only what core exports, and never asks whether its target is a stream.
import { cuMemsetD32Async } from '@cuda-ts/bindings/driver';
import {
  type Device,
  type DeviceArray,
  type ObjectCode,
  Program,
  type StridedMemoryView,
  type WorkTarget,
} from '@cuda-ts/core';

const source = `
  __global__ void addSquares(const float* x, double* sum, size_t n) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i < n) atomicAdd(sum, double{x[i]} * x[i]);
  }

  __global__ void divide(const float* x, const double* sum, float* y, size_t n) {
    const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (i < n) y[i] = x[i] / sqrt(*sum);
  }`;

export class Normalizer {
  private constructor(private readonly code: ObjectCode) {}

  /** Compiling and loading take a while, and so come before any work or capture. */
  static async create(device: Device): Promise<Normalizer> {
    const code = await new Program(source, { arch: device.arch }).compile();
    await code.load(device);
    return new Normalizer(code);
  }

  /** Adds the work of scaling `x` to a length of 1, and returns the result at once. */
  normalize(target: WorkTarget, x: StridedMemoryView<'float32'>): DeviceArray<'float32'> {
    const config = { grid: Math.ceil(x.size / 256), block: 256 };
    const y = target.empty(x.shape, 'float32');
    try {
      target.enqueue(({ handle, scratch }) => {
        // Calls on the handle and calls of the target run in the order in which they are made.
        const sum = scratch(8);
        cuMemsetD32Async(sum, 0, 2, handle);
        target.launch(this.code.getKernel('addSquares'), config, x, sum, x.size);
        target.launch(this.code.getKernel('divide'), config, x, sum, y, x.size);
      });
    } catch (error) {
      y.close();
      throw error;
    }
    return y;
  }

  /** Work that is queued, and graphs that were captured, go on. */
  close(): void {
    this.code.close();
  }
}
