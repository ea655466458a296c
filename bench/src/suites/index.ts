import type { Suite } from '../harness/suite.js';
import { calls } from './calls.js';
import { compiling } from './compiling.js';
import { files } from './files.js';
import { compute } from './compute.js';
import { graphs } from './graphs.js';
import { importing } from './importing.js';
import { kernels } from './kernels.js';
import { math } from './math.js';
import { nccl } from './nccl.js';
import { scaling } from './scaling.js';
import { searching } from './searching.js';
import { starting } from './starting.js';
import { transfers } from './transfers.js';
import { translating } from './translating.js';

export const suites: readonly Suite[] = [
  calls,
  transfers,
  files,
  graphs,
  kernels,
  compute,
  math,
  nccl,
  scaling,
  starting,
  compiling,
  translating,
  importing,
  searching,
];
