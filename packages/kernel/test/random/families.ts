// The kinds of random program, packed many to a kernel. CUDA_TS_RANDOM_SEED gives other programs,
// and CUDA_TS_RANDOM_ROUNDS more of them.
import { KernelSyntaxError } from '@cuda-ts/kernel';
import { seeded } from '../../../../test/support.js';
import { sourceOf } from '../runner/case.js';
import { aliasesProgram } from './aliases.js';
import { bigintRangesProgram } from './bigint-ranges.js';
import { caseOf, functionOf } from './frame.js';
import { indicesProgram } from './indices.js';
import { Random } from './random.js';
import { rangesProgram } from './ranges.js';
import { singlePrecisionProgram } from './single-precision.js';
import { statementsProgram } from './statements.js';
import { stencilsProgram } from './stencils.js';

const { CUDA_TS_RANDOM_SEED = seeded.seed, CUDA_TS_RANDOM_ROUNDS = 1 } = process.env;

export const seeds = Array.from(
  { length: Number(CUDA_TS_RANDOM_ROUNDS) },
  (_, i) => Number(CUDA_TS_RANDOM_SEED) + i,
);

const unchecked = { boundsChecks: false };

/** `size` programs go into a kernel, and at most the share `refused` is refused. */
export const families = [
  { name: 'statements', make: statementsProgram, kernels: 32, size: 10, refused: 0.03 },
  { name: 'ranges', make: rangesProgram, kernels: 18, size: 30, refused: 0, options: unchecked },
  {
    name: 'bigint ranges',
    make: bigintRangesProgram,
    kernels: 6,
    size: 25,
    refused: 0.02,
    options: unchecked,
  },
  { name: 'indices', make: indicesProgram, kernels: 4, size: 20, refused: 0 },
  { name: 'stencils', make: stencilsProgram, kernels: 4, size: 15, refused: 0 },
  {
    name: 'aliases',
    make: aliasesProgram,
    kernels: 4,
    size: 80,
    refused: 0.75,
    options: unchecked,
  },
  {
    name: 'single precision',
    make: singlePrecisionProgram,
    kernels: 8,
    size: 25,
    refused: 0,
    options: { precision: 'float32' },
  },
];

function refusalOf(program, options) {
  try {
    sourceOf(functionOf([program], options));
    return undefined;
  } catch (error) {
    if (error instanceof KernelSyntaxError) return error.message;
    throw new Error(`Translating this threw:\n${program.text}`, { cause: error });
  }
}

/** Gives the cases one by one, and adds the messages of the programs left out to `refusals`. */
export function* casesOf({ name, make, kernels, size, options }, seed, refusals = []) {
  for (let i = 0; i < kernels; i++) {
    const random = new Random(seed * 1000 + i);
    const programs = Array.from({ length: size }, () => make(random)).filter((program) => {
      const refusal = refusalOf(program, options);
      if (refusal) refusals.push(refusal);
      return !refusal;
    });
    yield caseOf(`Kernel ${i} of ${name} for seed ${seed}`, programs, options, random);
  }
}
