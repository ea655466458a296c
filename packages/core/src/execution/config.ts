import { checkInteger, unknownOption } from '../common/checks.js';
import { outOfRange, wrongType } from '../common/errors.js';
import type { DeviceProperties, Triple } from '../context/gpu.js';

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

/** Sizes along x, y and z. */
interface Extent {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** A checked configuration. */
export interface LaunchShape {
  readonly grid: Extent;
  readonly block: Extent;
  readonly sharedMemory: number;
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

function readExtent(what: string, value: unknown, lowest: number, most: Triple): Extent {
  if (typeof value === 'number') return { x: checkSize(what, value, lowest, most[0]), y: 1, z: 1 };
  if (!Array.isArray(value) || value.length < 1 || value.length > 3) {
    throw wrongType(what, 'a number or an array of 1 to 3', value);
  }
  return {
    x: checkSize(what, value[0], lowest, most[0]),
    y: value.length > 1 ? checkSize(what, value[1], lowest, most[1]) : 1,
    z: value.length > 2 ? checkSize(what, value[2], lowest, most[2]) : 1,
  };
}

/** Reads each property once, so a getter cannot change what was checked. */
export function readConfig(config: LaunchConfig, limits: DeviceProperties): LaunchShape {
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
  const { grid, block, sharedMemory } = config;
  return {
    grid: readExtent('grid', grid, 0, limits.maxGridDim),
    block: readExtent('block', block, 1, limits.maxBlockDim),
    sharedMemory: sharedMemory === undefined ? 0 : checkInteger('sharedMemory', sharedMemory),
  };
}
