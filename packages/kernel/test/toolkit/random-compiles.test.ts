import { expect, test } from 'vitest';
import { casesOf, families, seeds } from '../random/families.js';
import { compile } from '../runner/on-gpu.js';

test.concurrent.each(seeds.flatMap((seed) => families.map((each) => [each.name, seed, each])))(
  'NVRTC compiles random programs of %s, for seed %i',
  async (_, seed, family) => {
    const [first] = casesOf(family, seed);
    expect((await compile(first, 'sm_90')).source).toContain('__global__ void run(');
  },
);
