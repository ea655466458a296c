import {
  type CUdevResource,
  CUdevResourceType,
  type CUdevWorkqueueConfigResource,
  type CUdevWorkqueueConfigScope,
} from '@cuda-ts/bindings/driver';
import { checkInteger, checkOneOf, checkOptions } from '../../common/checks.js';
import { hasCode, notSupported } from '../../common/errors.js';
import type { Partition } from '../driver-stream.js';
import { type Gpu, isTooNew } from '../gpu.js';
import { devResourceOf } from './partition.js';

/** How streams share the hardware's queues. Two streams on one queue can hold each other up. */
export interface WorkQueues {
  /** With `'balanced'`, green contexts that all ask for that keep off each other's queues. */
  readonly sharingScope: 'device' | 'balanced';
  /** How many streams are expected to have work at once. */
  readonly concurrencyLimit: number;
}

/** What a green context asks of the hardware's queues. What is left out is as for the device. */
export type WorkQueueOptions = { readonly [Key in keyof WorkQueues]?: WorkQueues[Key] | undefined };

/** In the order of the driver's numbers. */
const scopes = ['device', 'balanced'] as const;

function configurationOf(
  gpu: Gpu,
  partition?: Partition,
): CUdevResource & { wqConfig: CUdevWorkqueueConfigResource } {
  let cause: unknown;
  try {
    const type = CUdevResourceType.CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG;
    const { wqConfig, ...rest } = devResourceOf(gpu, partition, type);
    if (wqConfig) return { ...rest, wqConfig } as ReturnType<typeof configurationOf>;
  } catch (error) {
    const unknown = hasCode(error, 'CUDA_ERROR_INVALID_RESOURCE_TYPE', 'CUDA_ERROR_INVALID_VALUE');
    if (!unknown && !isTooNew(error)) throw error;
    cause = error;
  }
  throw notSupported('Work queues need a driver for CUDA 13.1, and the CUDA 13 bindings', cause);
}

export function workQueuesOf(gpu: Gpu, partition?: Partition): WorkQueues {
  const { sharingScope, wqConcurrencyLimit } = configurationOf(gpu, partition).wqConfig;
  return { sharingScope: scopes[sharingScope], concurrencyLimit: wqConcurrencyLimit };
}

export function configureWorkQueues(gpu: Gpu, options: WorkQueueOptions): CUdevResource {
  checkOptions('workQueues', options, ['sharingScope', 'concurrencyLimit']);
  const { sharingScope: scope, concurrencyLimit: limit } = options;
  const changes: Partial<CUdevWorkqueueConfigResource> = {};
  if (scope !== undefined) {
    const index = scopes.indexOf(checkOneOf('workQueues.sharingScope', scope, scopes));
    changes.sharingScope = index as CUdevWorkqueueConfigScope;
  }
  if (limit !== undefined) {
    changes.wqConcurrencyLimit = checkInteger('workQueues.concurrencyLimit', limit, 1, 2 ** 32 - 1);
  }
  const usual = configurationOf(gpu);
  return { ...usual, wqConfig: { ...usual.wqConfig, ...changes } };
}
