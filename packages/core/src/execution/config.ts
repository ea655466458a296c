import { checkInteger, unknownOption } from '../common/checks.js';
import { outOfRange, wrongType } from '../common/errors.js';
import type { DeviceProperties } from '../context/gpu.js';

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

/** A checked configuration. */
export interface LaunchShape {
  readonly gridX: number;
  readonly gridY: number;
  readonly gridZ: number;
  readonly blockX: number;
  readonly blockY: number;
  readonly blockZ: number;
  readonly sharedMemory: number;
}

function sizeAlong(
  axis: number,
  what: string,
  value: unknown,
  lowest: number,
  most: number,
): number {
  let size: unknown = axis === 0 ? value : 1;
  if (typeof value !== 'number') {
    if (!Array.isArray(value) || value.length < 1 || value.length > 3) {
      throw wrongType(what, 'a number or an array of 1 to 3', value);
    }
    size = axis < value.length ? value[axis] : 1;
  }
  if (typeof size === 'number' && Number.isInteger(size) && size >= lowest && size <= most)
    return size;
  throw badSize(typeof value === 'number' ? what : `${what}[${axis}]`, size, lowest, most);
}

function badSize(what: string, size: unknown, lowest: number, most: number): Error {
  if (typeof size !== 'number') return wrongType(what, 'a number', size);
  const advice = size > most || size % 1 === 0 ? undefined : 'Round up with Math.ceil()';
  return outOfRange(
    what,
    `an integer from ${lowest} to this device's limit, ${most}`,
    size,
    advice,
  );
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
  const { grid, block, sharedMemory = 0 } = config;
  const { maxGridDim, maxBlockDim } = limits;
  return {
    gridX: sizeAlong(0, 'grid', grid, 0, maxGridDim[0]),
    gridY: sizeAlong(1, 'grid', grid, 0, maxGridDim[1]),
    gridZ: sizeAlong(2, 'grid', grid, 0, maxGridDim[2]),
    blockX: sizeAlong(0, 'block', block, 1, maxBlockDim[0]),
    blockY: sizeAlong(1, 'block', block, 1, maxBlockDim[1]),
    blockZ: sizeAlong(2, 'block', block, 1, maxBlockDim[2]),
    sharedMemory: checkInteger('sharedMemory', sharedMemory),
  };
}
