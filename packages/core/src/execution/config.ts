import { unknownOption } from '../common/checks.js';
import { outOfRange, wrongType } from '../common/errors.js';
import type { Triple } from '../context/gpu.js';

/** Sizes along x, and optionally y and z, which are otherwise 1. */
export type Dimensions = number | readonly number[];

/** The shape of a launch. */
export interface LaunchConfig {
  /** Blocks in the grid. A grid of 0 does nothing. */
  readonly grid: Dimensions;
  /** Threads in a block. */
  readonly block: Dimensions;
  /** Bytes of `extern __shared__` memory for each block. The kernel's limit is raised as needed. */
  readonly sharedMemory?: number | undefined;
}

function badSize(what: string, size: unknown, lowest: number, most: number): Error {
  if (typeof size !== 'number') return wrongType(what, 'a number', size);
  const advice = size % 1 > 0 ? 'Round up with Math.ceil()' : undefined;
  return outOfRange(
    what,
    `an integer from ${lowest} to this device's limit, ${most}`,
    size,
    advice,
  );
}

function checkSize(what: string, size: unknown, lowest: number, most: number): number {
  if (typeof size === 'number' && Number.isInteger(size) && size >= lowest && size <= most) {
    return size;
  }
  throw badSize(what, size, lowest, most);
}

export function readExtent(what: string, value: unknown, lowest: number, most: Triple): Triple {
  if (typeof value === 'number') return [checkSize(what, value, lowest, most[0]), 1, 1];
  if (!Array.isArray(value) || value.length < 1 || value.length > 3) {
    throw wrongType(what, 'a number or an array of 1 to 3', value);
  }
  return [
    checkSize(what, value[0], lowest, most[0]),
    value.length > 1 ? checkSize(what, value[1], lowest, most[1]) : 1,
    value.length > 2 ? checkSize(what, value[2], lowest, most[2]) : 1,
  ];
}

export function checkKeys(config: LaunchConfig): void {
  if (typeof config !== 'object' || config === null) {
    throw wrongType(
      'The launch configuration',
      'an object such as { grid: 1, block: 256 }',
      config,
    );
  }
  for (const key in config) {
    if (key !== 'grid' && key !== 'block' && key !== 'sharedMemory') {
      throw unknownOption('launch', key, ['grid', 'block', 'sharedMemory']);
    }
  }
}
