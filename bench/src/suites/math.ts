// The products, FFTs, solvers and sparse matrices of @cuda-ts/math.
import { dirname } from 'node:path';
import { findHeaders, findLibrary } from '@cuda-ts/pathfinder';
import type { Input, Problem, Variant } from '../contenders/math/problem.js';
import { startNode, startPython } from '../harness/processes.js';
import { type Case, type Contender, ours, type Suite, type Target } from '../harness/suite.js';
import { type Batches, nearBest, queued, warmed } from './on-arrays.js';
import { leaveOut, startWithNvcc, writeCubin } from './on-gpu.js';

type Timing = Batches & Pick<Problem, 'clock'>;

const hostTime: Timing = { ...queued, clock: 'host' };
const large: Timing = { clock: 'gpu', unit: 'µs', calls: 10, warmUpBatches: 1, timedBatches: 9 };
/** For cases in which some contender takes many milliseconds. */
const slow: Timing = { ...large, calls: 2, timedBatches: 5 };
const latency: Timing = {
  clock: 'end',
  unit: 'µs',
  calls: 50,
  warmUpBatches: 20,
  timedBatches: 11,
};
const awaited: Timing = { clock: 'end', unit: 'ms', calls: 1, warmUpBatches: 1, timedBatches: 5 };

const problems = new Map<string, Problem>();

function define(
  name: string,
  title: string,
  operation: Problem['operation'],
  inputs: readonly Input[],
  { clock, ...batches }: Timing = large,
  targets: readonly Target[] = [],
): Case {
  problems.set(name, { name, operation, clock, inputs });
  return { name, title, ...batches, targets };
}

/** An earlier case's inputs, with an operation that only some peer has. */
function variant(variantOf: string, operation: Variant, title: string, timing: Timing): Case {
  const { inputs } = problems.get(variantOf) as Problem;
  return { ...define(operation, title, operation, inputs, timing), variantOf };
}

const uniform = (dtype: Input['dtype'], ...shape: number[]): Input => ({
  content: 'uniform',
  dtype,
  shape,
});
const floats = (...shape: number[]): Input => uniform('float32', ...shape);
const signal = (...shape: number[]): Input => uniform('complex64', ...shape);
const symmetric = (...shape: number[]): Input => ({ ...floats(...shape), content: 'symmetric' });
const definite = (...shape: number[]): Input => ({ ...floats(...shape), content: 'definite' });
const squares = (dtype: Input['dtype'], side: number, length = 2): Input[] =>
  Array.from({ length }, () => uniform(dtype, side, side));

const layer = [
  uniform('float16', 8192, 4096),
  uniform('float16', 4096, 4096),
  uniform('float16', 4096),
];
const heads = uniform('float16', 8, 1024, 16, 64);
const side = 10 ** 6;
const triplets: Input[] = [
  { content: 'rows', dtype: 'int32', shape: [16 * side] },
  { content: 'columns', dtype: 'int32', shape: [16 * side] },
  floats(16 * side),
];

/** The only cases that C has, with the sides of their matrices. */
const sidesInC: Record<string, number> = { matmulHost: 16, matmulHostLibrary: 64 };

// Small cases come first, so that V8 has optimized the calls before the large ones make a few.
const cases = [
  define(
    'matmulHost',
    'Host time of `matmul` into an array, 16 x 16',
    'matmulInto',
    squares('float32', 16, 3),
    hostTime,
    nearBest(0.8),
  ),
  define(
    'matmulHostLibrary',
    'The same through cuBLASLt, 64 x 64',
    'matmulInto',
    squares('float32', 64, 3),
    hostTime,
  ),
  define(
    'fftHost',
    'Host time of `fft` into an array, 256',
    'fftInto',
    [signal(256), signal(256)],
    hostTime,
  ),
  define(
    'matmulFloat16',
    '`matmul`, 8192² `float16`',
    'matmul',
    squares('float16', 8192),
    large,
    nearBest(1.03),
  ),
  define(
    'matmulFloat32',
    '`matmul`, 8192²',
    'matmul',
    squares('float32', 8192),
    slow,
    nearBest(1.03),
  ),
  define('matmulTiny', '`matmul`, 10^6 of 4 x 4', 'matmul', [
    floats(10 ** 6, 4, 4),
    floats(10 ** 6, 4, 4),
  ]),
  define('matmulBfloat16', '`matmul`, 4096² `bfloat16`', 'matmul', squares('bfloat16', 4096)),
  define('matmulTf32', '`matmul` with `tf32`, 4096²', 'matmulTf32', squares('float32', 4096)),
  define('matmulFloat64', '`matmul`, 4096² `float64`', 'matmul', squares('float64', 4096), slow),
  define(
    'matmulComplex64',
    '`matmul`, 4096² `complex64`',
    'matmul',
    squares('complex64', 4096),
    slow,
  ),
  define(
    'matmulInt8',
    '`matmul`, 4096² `int8`, `b` transposed',
    'matmulInt8',
    squares('int8', 4096),
  ),
  define(
    'linearRelu',
    'Linear layer with bias and relu, 8192 x 4096 `float16`',
    'linearRelu',
    layer,
  ),
  define('linearGelu', 'The same with exact gelu', 'linearGelu', layer),
  variant('linearGelu', 'linearGeluWide', 'The same, if PyTorch too rounds only the result', large),
  define(
    'attention',
    'Attention scores of permuted views, 8 x 16 heads of 1024 x 64 `float16`',
    'attention',
    [heads, heads],
  ),
  define('matvec', 'Matrix times vector, 8192²', 'matmul', [floats(8192, 8192), floats(8192)]),
  define(
    'fftRows',
    '`fft`, 2^26 `complex64` in rows of 4096',
    'fft',
    [signal(2 ** 14, 4096)],
    large,
    nearBest(1.03),
  ),
  define('rfftRows', '`rfft`, 2^26 in rows of 4096', 'rfft', [floats(2 ** 14, 4096)]),
  define('irfftRows', '`irfft`, back to those rows', 'irfft', [
    { ...signal(2 ** 14, 2049), content: 'spectrum' },
  ]),
  define('fft2d', '`fft` of both axes, 4096² `complex64`', 'fft2', [signal(4096, 4096)]),
  define('fftPrime', '`fft` of a prime length, 4096 rows of 4099 `complex64`', 'fft', [
    signal(4096, 4099),
  ]),
  define('solveSmall', '`solve`, 16 x 16', 'solve', [definite(16, 16), floats(16, 1)], latency),
  define('solveLarge', '`solve`, 4096²', 'solve', [definite(4096, 4096), floats(4096, 1)], awaited),
  define('cholesky', '`cholesky`, 4096²', 'cholesky', [definite(4096, 4096)], awaited),
  define(
    'solveBatch',
    '`solve`, 10,000 of 16 x 16',
    'solve',
    [definite(10_000, 16, 16), floats(10_000, 16, 1)],
    { ...awaited, calls: 10 },
  ),
  define('eighBatch', '`eigh`, 10,000 of 16 x 16', 'eigh', [symmetric(10_000, 16, 16)], awaited),
  define('eigh', '`eigh`, 1024²', 'eigh', [symmetric(1024, 1024)], awaited),
  define('qr', '`qr`, 1024²', 'qr', [floats(1024, 1024)], awaited),
  define('svd', '`svd`, 1024²', 'svd', [floats(1024, 1024)], awaited),
  variant('svd', 'svdPrecise', "The same, with PyTorch's more precise `driver='gesvd'`", awaited),
  define('sparseVector', 'Sparse matrix of 10^6 rows, 16 in each, times a vector', 'sparse', [
    ...triplets,
    floats(side),
  ]),
  define('sparseTransposed', 'Its transpose times a vector', 'sparseTransposed', [
    ...triplets,
    floats(side),
  ]),
  define(
    'sparseColumns',
    'That matrix times 32 columns',
    'sparse',
    [...triplets, floats(side, 32)],
    slow,
  ),
  define(
    'sparseBuild',
    'Building it from triplets on the device',
    'sparseBuild',
    [...triplets, floats(side)],
    awaited,
  ),
];

async function startCublasLt(args: string[]): Promise<Contender | undefined> {
  const { path } = findLibrary('cublasLt');
  const linking = [path, '-rpath', dirname(path)].flatMap((each) => ['-Xlinker', each]);
  const flags = ['-I', findHeaders('cublas').path, ...linking];
  return startWithNvcc('C', ['math/main.cu'], args, flags);
}

export const math: Suite = {
  name: 'math',
  title: 'Products, FFTs, solvers and sparse matrices',
  needsGpu: true,
  cases,
  start(chosen) {
    const names = new Set(chosen.flatMap(({ name, variantOf = name }) => [variantOf, name]));
    const described = [...names].map((name) => JSON.stringify(problems.get(name)));
    const cubin = writeCubin('kernels');
    const forC = Object.entries(sidesInC)
      .filter(([name]) => names.has(name))
      .flat()
      .map(String);
    return [
      ...(forC.length > 0 ? [startCublasLt([cubin, ...forC]).catch(leaveOut)] : []),
      startNode(ours, 'math/main', described),
      startPython('CuPy', 'math_cupy.py', [cubin, ...described]).catch(leaveOut),
      startPython('PyTorch', 'math_torch.py', [cubin, ...described]).catch(leaveOut),
    ].map(warmed);
  },
};
