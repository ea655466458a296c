// Reduces arrays with one kernel template, for any element type and operator.
//
// `nameExpressions` says which instances to compile, and each has its own checked signature. A
// first launch leaves one value for each block, and a second reduces those. With no atomics, a
// float sum comes out the same on every run.
import assert from 'node:assert/strict';
import { Device, Program } from '@cuda-ts/core';

const source = `
  struct Sum {
    template <typename T> __device__ T operator()(T a, T b) const { return a + b; }
  };
  struct Max {
    template <typename T> __device__ T operator()(T a, T b) const { return a < b ? b : a; }
  };

  // Lane 0 gets the result.
  template <typename T, typename Op>
  __device__ T reduceWarp(T value, Op op) {
    for (int distance = 16; distance > 0; distance /= 2) {
      value = op(value, __shfl_down_sync(0xffffffff, value, distance));
    }
    return value;
  }

  // A block must be whole warps.
  template <typename T, typename Op>
  __global__ void reduce(const T* values, size_t n, T identity, T* ofBlock) {
    __shared__ T ofWarp[32];
    const Op op{};
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const size_t threads = gridDim.x * size_t{blockDim.x};

    T value = identity;
    for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < n; i += threads) {
      value = op(value, values[i]);
    }
    value = reduceWarp(value, op);
    if (lane == 0) ofWarp[warp] = value;
    __syncthreads();

    if (warp != 0) return;
    value = reduceWarp(lane < blockDim.x / 32 ? ofWarp[lane] : identity, op);
    if (lane == 0) ofBlock[blockIdx.x] = value;
  }`;

const nameExpressions = ['reduce<float, Sum>', 'reduce<int, Sum>', 'reduce<int, Max>'];
using code = await new Program(source).compile('cubin', { nameExpressions });
using stream = Device.get().createStream();
const [grid, block] = [120, 256];

async function reduce(
  name: string,
  values: Float32Array | Int32Array,
  identity: number,
): Promise<number> {
  const kernel = code.getKernel(name);
  using input = await stream.upload(values);
  using partial = stream.empty(grid, input.dtype);
  using output = stream.empty(1, input.dtype);
  stream.launch(kernel, { grid, block }, input, input.size, identity, partial);
  stream.launch(kernel, { grid: 1, block }, partial, partial.size, identity, output);
  const [result = NaN] = await stream.download(output);
  return result;
}

function check(what: string, actual: number, expected: number, tolerance = 0): void {
  const isClose = Math.abs(actual - expected) <= tolerance;
  assert(isClose, `Mismatch: the ${what} is ${actual}, and ${expected} on the CPU`);
}

const n = 100_003;
const floats = new Float32Array(n).map((_, i) => 2 + Math.sin(i));
const ints = new Int32Array(n).map((_, i) => -5000 + 4000 * Math.sin(i));

const [floatSum, intSum, intMax] = await Promise.all([
  reduce('reduce<float, Sum>', floats, 0),
  reduce('reduce<int, Sum>', ints, 0),
  reduce('reduce<int, Max>', ints, -(2 ** 31)),
]);

const floatSumOnCpu = floats.reduce((a, b) => a + b);
const intSumOnCpu = ints.reduce((a, b) => a + b);
const intMaxOnCpu = ints.reduce((a, b) => Math.max(a, b));

// A value passes through its thread's loop and four warp reductions of five steps. Each addition
// on the way rounds by at most 2^-24, which in all is less than any one of the values.
const additions = Math.ceil(n / (grid * block)) + 4 * 5;
check('float sum', floatSum, floatSumOnCpu, additions * 2 ** -24 * floatSumOnCpu);
check('integer sum', intSum, intSumOnCpu);
check('maximum', intMax, intMaxOnCpu);
console.log(`Checked two sums and a maximum of ${n} values: all match the CPU's.`);
