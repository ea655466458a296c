import {
  cuCtxSetCurrent,
  type CUgraph,
  CUgraphChildGraphNodeOwnership,
  cuGraphDestroy,
  cuGraphGetNodes,
  cuGraphNodeGetType,
  type CUstream,
  CUstream_flags,
  cuStreamBeginCapture,
  CUstreamCaptureMode,
  CUstreamCaptureStatus,
  cuStreamCreate,
  cuStreamDestroy,
  cuStreamEndCapture,
  cuStreamGetCaptureInfo,
} from '@cuda-ts/bindings/driver';
import { hasCode, withAdvice } from '../common/errors.js';
import { quietly } from '../context/release.js';
import type { Definition } from './definition.js';
import type { Node } from './node.js';
import { nodeType, Work } from './work.js';

const move = CUgraphChildGraphNodeOwnership.CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE;

function hasMemoryNodes(graph: CUgraph): boolean {
  const types = [nodeType('MEM_ALLOC'), nodeType('MEM_FREE')];
  return cuGraphGetNodes(graph).some((node) => types.includes(cuGraphNodeGetType(node)));
}

/**
 * A private stream that the driver captures, for work that is queued by other means. That goes into
 * graphs of its own, which become nodes of ours. So a call that spoils the capture cannot harm our
 * graph, as it can crash the driver if it spoils the capture of a conditional body.
 */
export class ForeignWork {
  readonly handle: CUstream;
  readonly #definition: Definition;
  #isCapturing = false;

  constructor(definition: Definition) {
    const { context, nodeContext } = definition;
    this.#definition = definition;
    this.handle = context.run(() => {
      cuCtxSetCurrent(nodeContext);
      try {
        return cuStreamCreate(CUstream_flags.CU_STREAM_NON_BLOCKING);
      } finally {
        cuCtxSetCurrent(context.handle);
      }
    });
  }

  begin(): void {
    if (this.#isCapturing) return;
    // In the other modes, calls such as an allocation on another stream would be refused meanwhile.
    const mode = CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED;
    this.#definition.context.run(() => cuStreamBeginCapture(this.handle, mode));
    this.#isCapturing = true;
  }

  /** Adds what has been queued since the last time, if anything has, and goes on capturing. */
  collect(after: Iterable<Node>): Node | undefined {
    const { context, root } = this.#definition;
    if (!this.#isCapturing) return undefined;
    try {
      return context.run(() => this.#collect(after));
    } catch (cause) {
      root.failure ??= { cause };
      if (!hasCode(cause, 'CUDA_ERROR_STREAM_CAPTURE_INVALIDATED')) throw cause;
      throw withAdvice(cause, "A call on the builder's handle failed, or cannot be captured.");
    }
  }

  close(): void {
    quietly(this.#definition.context, () => {
      try {
        if (this.#isCapturing) cuGraphDestroy(this.#end());
      } catch (error) {
        // The driver has discarded the graph of a capture that was spoiled.
        if (!(error as { code?: string }).code?.startsWith('CUDA_ERROR_STREAM_CAPTURE'))
          throw error;
      } finally {
        cuStreamDestroy(this.handle);
      }
    });
  }

  #collect(after: Iterable<Node>): Node | undefined {
    const { captureStatus_out: status, graph_out } = cuStreamGetCaptureInfo(this.handle);
    const isActive = status === CUstreamCaptureStatus.CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (isActive && cuGraphGetNodes(graph_out).length === 0) return undefined;
    try {
      return this.#embed(this.#end(), after);
    } finally {
      // Even after a failure, since what is queued on the handle next must not run.
      this.begin();
    }
  }

  #end(): CUgraph {
    this.#isCapturing = false;
    return cuStreamEndCapture(this.handle);
  }

  #embed(graph: CUgraph, after: Iterable<Node>): Node {
    const { root } = this.#definition;
    let isMoved = false;
    try {
      // The driver cannot copy a graph that allocates, as one with a call of cuBLAS may.
      const moves = hasMemoryNodes(graph);
      const work = new Work(root, 'foreign', {});
      const child = moves ? { graph, ownership: move } : { graph };
      work.operations.push({ params: { type: nodeType('GRAPH'), graph: child } });
      const node = this.#definition.add(work, [...after]);
      if (moves) isMoved = root.hasMemory = root.isSingleUse = true;
      return node;
    } finally {
      if (!isMoved) cuGraphDestroy(graph);
    }
  }
}
