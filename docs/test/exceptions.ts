// A block runs on the fake driver and on a GPU, unless it is named here.
import type { Block } from './blocks.js';

export type Driver = 'none' | 'fake' | 'real';

interface Exception {
  /** Text that the block contains. */
  has: string;
  runsOn: Driver[];
  why: string;
}

const isCuda13 = process.env.CUDA_TS_MAJOR === '13';

export const exceptions: Exception[] = [
  { has: "{ arch: 'sm_90' }", runsOn: ['none'], why: 'It shows that compiling needs no driver' },
  { has: "compile('fatbin')", runsOn: ['none'], why: 'It names its architectures' },
  { has: 'installToolkit(', runsOn: [], why: 'It would download a toolkit' },
  { has: 'blas.node', runsOn: [], why: "pathfinder's addon.test.ts builds its addon, and runs it" },
  { has: '.elapsedSince(', runsOn: ['real'], why: 'The fake driver cannot measure time' },
  { has: 'await profile(', runsOn: ['real'], why: 'CUPTI needs a real driver' },
  { has: '.occupancy(', runsOn: ['real'], why: 'The fake driver cannot tell occupancy' },
  { has: 'uniform(builder', runsOn: ['real'], why: "The fake cannot read its kernels' parameters" },
  { has: 'cuModuleLoadDataEx(', runsOn: ['real'], why: 'The fake driver has no compiler' },
  { has: 'error.batchIndex', runsOn: ['real'], why: 'The fake solvers find no matrix singular' },
  { has: 'new ImportedPool(', runsOn: [], why: 'Only a child has that file descriptor' },
  { has: 'fromGLBuffer(', runsOn: ['fake'], why: 'A real driver needs an OpenGL context' },
  { has: 'new CudaProcess(', runsOn: ['fake'], why: 'A checkpoint needs the GPU to itself' },
  { has: 'gpuMapping', runsOn: isCuda13 ? ['fake'] : [], why: 'It needs two GPUs, and CUDA 13' },
  {
    has: 'blas.cublasCreate',
    runsOn: [],
    why: "It needs cuBLAS. The bindings' GPU tests do the same",
  },
  {
    has: 'owned(cufftPlan1d)',
    runsOn: [],
    why: "It needs cuFFT. The bindings' GPU tests do the same",
  },
  {
    has: 'new CallThread(',
    runsOn: [],
    why: "It needs NCCL. The bindings' recorded tests do the same",
  },
  { has: 'watchDevices(', runsOn: ['fake'], why: 'It waits for a GPU to fail' },
];

export function runsOn(block: Block, driver: Driver) {
  const exception = exceptions.find(({ has }) => block.code.includes(has));
  return (exception?.runsOn ?? ['fake', 'real']).includes(driver);
}
