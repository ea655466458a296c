// The driver's descriptions of what a green context can be given.
import {
  cuDeviceGetDevResource,
  type CUdevResource,
  type CUdevResourceType,
  cuGreenCtxGetDevResource,
} from '@cuda-ts/bindings/driver';
import type { Gpu } from '../../context/gpu.js';
import type { Green } from '../../context/green.js';

/** Of a green context, or without one of the whole device. */
export function resourceOf(
  gpu: Gpu,
  green: Green | undefined,
  type: CUdevResourceType,
): CUdevResource {
  return green
    ? green.context.run(() => cuGreenCtxGetDevResource(green.green, type))
    : cuDeviceGetDevResource(gpu.ordinal, type);
}

export function countOf(resources: readonly CUdevResource[]): number {
  return resources.reduce((count, { sm }) => count + (sm?.smCount ?? 0), 0);
}
