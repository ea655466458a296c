// Launches a graph, and updates its kernel arguments. Each runs in the given context, and restores the caller's.
import type { GraphCalls } from '../addon-types.js';
import type { CUDA_KERNEL_NODE_PARAMS_v3 } from '../generated/driver.js';
import { driverAddon } from './ownership.js';

let calls: GraphCalls | undefined;

function createCalls(): GraphCalls {
  return driverAddon().createGraphCalls();
}

export function launchGraph(context: bigint, graph: bigint, stream: bigint): void {
  const { handles, launch } = (calls ??= createCalls());
  handles[0] = context;
  handles[1] = graph;
  handles[2] = stream;
  launch();
}

// The layout of `KernelNode` in native/support/graph_calls.cc.
const shapeAt = 48;
const valuesLengthAt = 80;
const offsetsAt = 88;

/**
 * Describes a kernel node of an executable graph, of which only the arguments' values will change.
 * `offsets` says where each starts, in `byteLength` bytes. It is all one object, since with many
 * nodes each further one is a miss in the processor's caches.
 */
export function describeKernelNode(
  handles: readonly [context: bigint, graph: bigint, node: bigint],
  kernel: CUDA_KERNEL_NODE_PARAMS_v3.Init,
  offsets: Uint16Array,
  byteLength: number,
): ArrayBuffer {
  const description = new ArrayBuffer(offsetsAt + offsets.byteLength + byteLength);
  const header = new DataView(description);
  const { func, kern, ctx, sharedMemBytes } = kernel;
  const grid = [kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ];
  const block = [kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ];
  [...handles, func, kern, ctx].forEach((each, i) => header.setBigUint64(8 * i, each ?? 0n, true));
  [...grid, ...block, sharedMemBytes, offsets.length].forEach((each, i) =>
    header.setUint32(shapeAt + 4 * i, Number(each ?? 0), true),
  );
  header.setUint32(valuesLengthAt, byteLength, true);
  new Uint16Array(description, offsetsAt, offsets.length).set(offsets);
  return description;
}

/** Where to write the values for the next {@link setKernelNode}. */
export function nextKernelValues(): DataView {
  return (calls ??= createCalls()).values;
}

export function setKernelNode(description: ArrayBuffer): void {
  (calls ??= createCalls()).setKernelNode(description);
}

/** The values of the last {@link setKernelNode} that succeeded. */
export function kernelValuesOf(description: ArrayBuffer): DataView {
  const byteLength = new DataView(description).getUint32(valuesLengthAt, true);
  return new DataView(description, description.byteLength - byteLength);
}
