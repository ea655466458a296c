// What an update cannot change.
import { isDeepStrictEqual } from 'node:util';
import { CudaError } from '@cuda-ts/bindings';
import { CUgraphExecUpdateResult } from '@cuda-ts/bindings/driver';
import { hasCode, withCode } from '../common/errors.js';
import type { GraphBlock } from './graph-block.js';
import type { Work } from './work.js';

export function mismatch(message: string, cause?: unknown): TypeError {
  return withCode('ERR_GRAPH_MISMATCH', new TypeError(message, cause ? { cause } : {}));
}

/** The driver can change the values in its nodes, but not their number, kinds or attributes. */
export function checkSameForm(before: Work, after: Work): void {
  const formOf = ({ operations }: Work): string =>
    operations.map(({ params }) => params.type).join();
  if (formOf(before) !== formOf(after)) {
    throw mismatch(
      `The ${after.type} node cannot be updated to this, because it takes other operations of the driver's: ` +
        'one of the two is empty or strided, overlaps or has a wider value. Make a new node for it',
    );
  }
}

export function checkReplaces(
  before: Work,
  after: Work,
  graphMemory: ReadonlySet<GraphBlock>,
): void {
  const attributesOf = ({ call }: Work): unknown => {
    const { list, overlapsPrevious, window } = call?.setup.attributes ?? {};
    return [list, overlapsPrevious, window?.policy, window?.region.address];
  };
  if (before.call?.setup.attributes !== after.call?.setup.attributes) {
    if (!isDeepStrictEqual(attributesOf(before), attributesOf(after))) {
      throw mismatch(
        "Of a kernel node's configuration, only grid, block and sharedMemory can change",
      );
    }
  }
  for (const block of after.graphMemory) {
    if (before.graphMemory.has(block) || graphMemory.has(block)) continue;
    throw mismatch('An update cannot give a node graph memory that its edges were not made for');
  }
}

export function explainRefusal(error: unknown): unknown {
  if (!(error instanceof CudaError) || !hasCode(error, 'CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE')) {
    return error;
  }
  const { result } = (error.outputs?.resultInfo ?? {}) as { result?: number };
  const [name = ''] = Object.entries(CUgraphExecUpdateResult).find(([, is]) => is === result) ?? [];
  const reason = name.replace('CU_GRAPH_EXEC_UPDATE_', '').toLowerCase().replaceAll('_', ' ');
  return mismatch(`The driver cannot update the graph from this definition (${reason})`, error);
}

export function explainNodeRefusal(error: unknown, { type }: Work): unknown {
  if (!hasCode(error, 'CUDA_ERROR_INVALID_VALUE')) return error;
  const rule = type === 'child' ? 'its structure must stay the same' : 'make a new graph for it';
  return mismatch(`The driver cannot update the graph's ${type} node to this: ${rule}`, error);
}
