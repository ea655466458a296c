// One call for each way into a library. All are of float32, so that few kernels are compiled.
import * as math from '@cuda-ts/math';

const { fft, ifft, irfft, matmul, rfft, SparseMatrix } = math;

/** The identity's, of 16 rows. */
export const triplets = () => ({
  rows: Int32Array.from({ length: 16 }, (_, i) => i),
  columns: Int32Array.from({ length: 16 }, (_, i) => i),
  values: new Float32Array(16).fill(1),
  shape: [16, 16],
});

export function compressedRows() {
  const { rows, ...rest } = triplets();
  return { ...rest, rowOffsets: Int32Array.of(...rows, 16) };
}

/** What every call takes its operands from. Its products are too large for our own kernel. */
export const newInput = (stream) => stream.zeros([10, 16, 16], 'float32');

const complex = (x) => x.reinterpret('complex64');

/** Those that queue work: a title, the function, and its arguments after the target. */
export const queuing = [
  ['a product', matmul, (x) => [x, x]],
  ['a fused product', matmul, (x) => [x, x, { bias: x.slice(0, 0), activation: 'relu' }]],
  ['a product with a second pass', matmul, (x) => [x, x, { activation: 'gelu' }]],
  ['a product of a copy', matmul, (x) => [x.slice({}, { step: -1 }), x]],
  ['a sparse product with a vector', matmul, (x, sparse) => [sparse.transpose(), x.slice(0, 0)]],
  ['a sparse product with a matrix', matmul, (x, sparse) => [x.slice(0), sparse]],
  ['a sparse product with a batch', matmul, (x, sparse) => [sparse.transpose(), x]],
  ['fft', fft, (x) => [complex(x)]],
  ['ifft', ifft, (x) => [complex(x), { axes: [1] }]],
  ['rfft', rfft, (x) => [x, { length: 19 }]],
  ['irfft', irfft, (x) => [complex(x)]],
].map(([title, call, args]) => ({ title, call, args }));

const solvers = {
  solve: (a) => [a, a, {}],
  solveTriangular: (a) => [a, a, { lower: true }],
  lstsq: (a) => [a, a, {}],
  ...Object.fromEntries(
    ['inverse', 'cholesky', 'lu', 'qr', 'eigh', 'svd', 'svdvals'].map((name) => [
      name,
      (a) => [a, {}],
    ]),
  ),
};

function waitingCall(title, owner, name, args, hasLibrary = true) {
  return {
    title,
    hasLibrary,
    start: (stream, x, options = {}) => {
      const given = args(x);
      return owner[name](stream, ...given.with(-1, { ...given.at(-1), ...options }));
    },
    block: (stream, x) => owner[`${name}Sync`](stream, ...args(x)),
  };
}

/** Our own kernels take these up to 32 rows. */
const withOwnKernel = ['solve', 'inverse', 'eigh'];
const larger = (x) =>
  x
    .flatten()
    .slice({ stop: 2 * 33 * 33 })
    .reshape([2, 33, 33]);

/** Those that wait. A batch of small matrices goes to other routines than one matrix does. */
export const waiting = [
  ...Object.entries(solvers).flatMap(([name, args]) => {
    const batchOf = withOwnKernel.includes(name) ? larger : (x) => x;
    return [
      waitingCall(name, math, name, (x) => args(batchOf(x).slice(0))),
      waitingCall(`${name} of a batch`, math, name, (x) => args(batchOf(x))),
    ];
  }),
  ...withOwnKernel.map((name) => waitingCall(`a small ${name}`, math, name, solvers[name], false)),
  waitingCall('a polar svd', math, 'svd', (x) => [
    x.reinterpret('float64').slice(0, 0, 0).broadcastTo([130, 128]),
    {},
  ]),
  waitingCall('fromTriplets', SparseMatrix, 'fromTriplets', () => [triplets(), {}], false),
  waitingCall(
    'fromCsr',
    SparseMatrix,
    'fromCsr',
    (x) => [{ ...compressedRows(), values: x.slice(0, 0) }, {}],
    false,
  ),
];

export const titled = (calls, ...titles) =>
  titles.map((title) => calls.find((call) => call.title === title));
