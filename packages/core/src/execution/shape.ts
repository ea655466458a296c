import {
  cuOccupancyMaxActiveBlocksPerMultiprocessor,
  cuOccupancyMaxActiveClusters,
  cuOccupancyMaxPotentialClusterSize,
} from '@cuda-ts/bindings/driver';
import { checkInteger } from '../common/checks.js';
import { outOfRange, show, wrongValue } from '../common/errors.js';
import type { Context } from '../context/context.js';
import type { Triple } from '../context/gpu.js';
import type { Partition } from '../context/queue.js';
import { sizeOf } from '../views/layout.js';
import { type Attributes, clusterAttribute, readAttributes } from './attributes.js';
import { type LaunchConfig, readExtent } from './config.js';
import type { EntryPoint } from './entry-point.js';

/** A launch configuration that has been read, so that using it runs no user code. */
export interface Shape {
  readonly grid: Triple;
  readonly block: Triple;
  readonly sharedMemory: number;
  readonly attributes: Attributes;
}

type DriverShape = Record<`${'grid' | 'block'}Dim${'X' | 'Y' | 'Z'}` | 'sharedMemBytes', number>;

const portableCluster = 8;

/** The limits for a kernel's last block size. The driver takes microseconds to work them out. */
const remembered = new WeakMap<EntryPoint, Record<string, { key: string; limit: number }>>();

function limitOf(entryPoint: EntryPoint, name: string, key: string, ask: () => number): number {
  const limits = remembered.get(entryPoint) ?? {};
  remembered.set(entryPoint, limits);
  if (limits[name]?.key !== key) limits[name] = { key, limit: entryPoint.context.run(ask) };
  return limits[name].limit;
}

export function readShape(context: Context, config: LaunchConfig, attributes?: Attributes): Shape {
  const { maxGridDim, maxBlockDim } = context.gpu.properties;
  const { grid, block, sharedMemory = 0 } = config;
  return {
    block: readExtent('block', block, 1, maxBlockDim),
    sharedMemory: checkInteger('sharedMemory', sharedMemory),
    grid: readExtent('grid', grid, 0, maxGridDim),
    attributes: attributes ?? readAttributes(context, config),
  };
}

export function driverShape({ grid, block, sharedMemory }: Omit<Shape, 'attributes'>): DriverShape {
  return {
    gridDimX: grid[0],
    gridDimY: grid[1],
    gridDimZ: grid[2],
    blockDimX: block[0],
    blockDimY: block[1],
    blockDimZ: block[2],
    sharedMemBytes: sharedMemory,
  };
}

function checkMultiple(what: string, value: Triple, unit: string, of: Triple): void {
  if (value.every((size, axis) => size % (of[axis] as number) === 0)) return;
  const advice = what === 'grid' ? 'It counts blocks, and not clusters' : undefined;
  throw wrongValue(what, `a multiple of ${unit}, ${show(of)}, along each axis`, value, advice);
}

/** Returns the cluster that the launch has, by its own word or by its kernel's. */
function checkCluster(entryPoint: EntryPoint, shape: Shape): Triple | undefined {
  const { cluster: given, preferredCluster } = shape.attributes;
  const { requiredCluster } = entryPoint;
  const cluster = given ?? requiredCluster;
  if (!cluster) {
    if (!preferredCluster && !entryPoint.needsCluster) return undefined;
    const reason = preferredCluster ? 'preferredCluster' : "the kernel's __cluster_dims__";
    throw wrongValue('cluster', `given, because of ${reason}`, given);
  }
  if (requiredCluster && requiredCluster.join() !== cluster.join()) {
    throw wrongValue('cluster', `the kernel's __cluster_dims__, ${show(requiredCluster)}`, given);
  }
  const largest = preferredCluster ?? cluster;
  const isLarge = sizeOf(largest) > portableCluster;
  const key = [sizeOf(shape.block), shape.sharedMemory, isLarge].join();
  const most = limitOf(entryPoint, 'cluster', key, () => {
    if (isLarge) entryPoint.allowLargeClusters();
    const config = driverShape({ ...shape, grid: cluster });
    return cuOccupancyMaxPotentialClusterSize(entryPoint.function, config);
  });
  if (sizeOf(largest) > most) {
    const limit = `at most ${most} for this kernel and block on this device`;
    throw outOfRange('The number of blocks in a cluster', limit, sizeOf(largest));
  }
  checkMultiple('preferredCluster', largest, 'cluster', cluster);
  checkMultiple('grid', shape.grid, 'the cluster', largest);
  return cluster;
}

function checkResident(
  entryPoint: EntryPoint,
  shape: Shape,
  cluster: Triple | undefined,
  multiprocessors: number,
): void {
  const [threads, { sharedMemory }] = [sizeOf(shape.block), shape];
  const key = [threads, sharedMemory, cluster, multiprocessors].join();
  const most = limitOf(entryPoint, 'resident', key, () => {
    const { function: kernel } = entryPoint;
    const blocks =
      multiprocessors * cuOccupancyMaxActiveBlocksPerMultiprocessor(kernel, threads, sharedMemory);
    if (!cluster) return blocks;
    const attrs = [clusterAttribute(cluster)];
    const config = { ...driverShape({ ...shape, grid: cluster }), attrs };
    return Math.min(blocks, sizeOf(cluster) * cuOccupancyMaxActiveClusters(kernel, config));
  });
  if (sizeOf(shape.grid) <= most) return;
  const limit = `at most the ${most} that ${multiprocessors} multiprocessors can run at once`;
  throw outOfRange('The number of blocks in a cooperative launch', limit, sizeOf(shape.grid));
}

/** Throws unless the kernel can run in this shape, and raises those of its limits that allow that. */
export function checkShape(
  entryPoint: EntryPoint,
  shape: Shape,
  partition: Partition | undefined,
): void {
  entryPoint.allowBlock(sizeOf(shape.block), shape.sharedMemory);
  const cluster = checkCluster(entryPoint, shape);
  if (!shape.attributes.cooperative) return;
  const { multiprocessorCount } = partition ?? entryPoint.context.gpu.properties;
  checkResident(entryPoint, shape, cluster, multiprocessorCount);
}
