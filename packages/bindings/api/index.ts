import { cublas } from './cublas.js';
import { cublaslt } from './cublaslt.js';
import { cufft } from './cufft.js';
import { cufile } from './cufile.js';
import { cupti } from './cupti.js';
import { curand } from './curand.js';
import { cusolver } from './cusolver.js';
import { cusparse } from './cusparse.js';
import type { LibraryDescription } from './description.js';
import { driver } from './driver.js';
import { nccl } from './nccl.js';
import { nvfatbin } from './nvfatbin.js';
import { nvjitlink } from './nvjitlink.js';
import { nvml } from './nvml.js';
import { nvrtc } from './nvrtc.js';
import { nvtx } from './nvtx.js';
import { nvvm } from './nvvm.js';
import { runtime } from './runtime.js';

/** The toolkit whose headers define each major's entry points. */
export const releases = { 12: '12.9', 13: '13.2' } as const;

export type Major = keyof typeof releases;

export const majors: readonly Major[] = [12, 13];

/** The major whose signatures the plain entry points have. It never changes. */
export const plainMajor: Major = 13;

export const libraries: readonly LibraryDescription[] = [
  driver,
  runtime,
  nvrtc,
  nvjitlink,
  nvvm,
  nvfatbin,
  nvml,
  cufile,
  nvtx,
  cupti,
  cublas,
  cublaslt,
  cufft,
  curand,
  cusolver,
  cusparse,
  nccl,
];

/** The conda-forge packages with the headers that `installToolkit` does not bring. */
export const headerPackages = (release: string): string[] => [
  `cuda-version=${release}`,
  `libnvfatbin-dev=${release}`,
  'cuda-nvml-dev',
  'libcufile-dev',
  'cuda-profiler-api',
  'cuda-nvtx-dev',
  'cuda-cupti-dev',
];

/** The libraries' own `devPackage`s. They are installed without the gigabyte that they depend on. */
export const devPackages = (release: string): string[] => [
  `cuda-version=${release}`,
  ...new Set(libraries.flatMap(({ devPackage }) => devPackage ?? [])),
];

/** The libraries' own `productPackage`s, which are installed in the same way. */
export const productPackages = (release: string): string[] => [
  `cuda-version=${release}`,
  // The tests load these libraries, which may need a newer C++ library than the host has.
  'libstdcxx',
  ...libraries.flatMap(({ productPackage }) => productPackage ?? []),
];
