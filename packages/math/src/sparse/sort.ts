// Launches kernels/sort.cu. cuSPARSE's own sort of triplets takes several times as long.
import type { DeviceArray } from '@cuda-ts/core';
import type { Steps } from '@cuda-ts/core/steps';
import type { Job } from '../engine/job.js';
import { loadKernels } from '../engine/kernels.js';

/** Each triplet's row and column as one number, and the position from which it came. */
export type Keyed = readonly [keys: DeviceArray<'uint64'>, positions: DeviceArray<'int32'>];

const digitBits = 8;
const digits = 2 ** digitBits;
const tile = 16 * digits;

/** Sorts by the keys' lowest `bits`, and keeps the order of equal ones. It overwrites `given`. */
export function* sortByKey(job: Job, given: Keyed, bits: number): Steps<Keyed> {
  const { size } = given[0];
  if (size < 2) return given;
  const kernels = yield* loadKernels(job.target.device, 'sort', {});
  const tiles = Math.ceil(size / tile);
  const launch = (name: string, grid: number, ...args: unknown[]): void =>
    job.target.launch(kernels.getKernel(name), { grid, block: digits }, ...args);
  const counts = job.temporary([digits, tiles], 'int32');
  const totals = job.temporary([digits], 'int32');
  let from = given;
  let to: Keyed = [job.temporary([size], 'uint64'), job.temporary([size], 'int32')];
  for (let shift = 0; shift < bits; shift += digitBits) {
    launch('count_digits', tiles, from[0], size, shift, counts);
    launch('scan_counts', digits, counts, tiles, totals);
    launch('scatter_by_digit', tiles, ...from, size, shift, counts, totals, ...to);
    [from, to] = [to, from];
  }
  for (const array of to) array.close();
  return from;
}
