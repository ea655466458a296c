import { CudaError } from '@cuda-ts/bindings';
import {
  type CUgraphExec,
  CUgraphInstantiate_flags as Flags,
  CUgraphInstantiateResult,
  cuGraphInstantiateWithParams,
} from '@cuda-ts/bindings/driver';
import { invalidState, withAdvice } from '../common/errors.js';
import type { Definition } from './definition.js';

export interface Instantiation {
  readonly deviceLaunch: boolean;
  readonly useNodePriority: boolean;
}

const reasons: Record<number, string> = {
  [CUgraphInstantiateResult.CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE]:
    'The graph has a structure that the driver does not take.',
  [CUgraphInstantiateResult.CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED]:
    'A body, and a graph for deviceLaunch, can have only kernels, copies and fills, also in its children.',
  [CUgraphInstantiateResult.CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED]:
    'A body, and a graph for deviceLaunch, must lie within one context.',
};

export function instantiate(definition: Definition, options: Instantiation): CUgraphExec {
  const { context, handle, hasMemory } = definition;
  definition.checkComplete();
  if (definition.isSingleUse && definition.instances > 0) {
    throw invalidState(
      'A definition with conditional nodes or graph memory can have one graph at a time. Close the other first',
    );
  }
  if (options.deviceLaunch && hasMemory) {
    throw invalidState('A graph that has graph memory cannot be made for deviceLaunch');
  }
  const flags =
    // Memory that no node frees would otherwise make the second launch fail.
    (hasMemory ? Flags.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH : 0) |
    (options.deviceLaunch ? Flags.CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH : 0) |
    (options.useNodePriority ? Flags.CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY : 0);
  try {
    return context.run(() => cuGraphInstantiateWithParams(handle, { flags }).phGraphExec);
  } catch (error) {
    if (!(error instanceof CudaError)) throw error;
    const outputs = error.outputs?.instantiateParams as { result_out: number } | undefined;
    const reason = outputs && reasons[outputs.result_out];
    throw reason ? withAdvice(error, reason) : error;
  }
}
