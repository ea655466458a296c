// The two calls of a graph's loop. Each runs in the given context, and restores the caller's.
import type { GraphCalls } from '../addon.js';
import type { CUDA_KERNEL_NODE_PARAMS_v3 } from '../generated/driver.js';
import { driverIdentity } from '../generated/driver-identity.js';
import { OpenedLibrary } from '../opened-library.js';

let calls: GraphCalls | undefined;

function createCalls(): GraphCalls {
  return OpenedLibrary.of(driverIdentity).addon.createGraphCalls();
}

export function launchGraph(context: bigint, graph: bigint, stream: bigint): void {
  const { handles, launch } = (calls ??= createCalls());
  handles[0] = context;
  handles[1] = graph;
  handles[2] = stream;
  launch();
}

// The layout of `KernelNode` in native/support/graph_calls.cc.
const [shapeAt, valuesStartAt, offsetsAt] = [48, 80, 88];
/** The last value, however narrow, may be written as 8 bytes. */
const slack = 8;

/** A kernel node of an executable graph, of which only the arguments' values change. */
export class KernelNodeWriter {
  /** Where to write the values for the next {@link send}. */
  next: DataView;
  /** What the last `send` that succeeded gave the driver. */
  sent: DataView;
  readonly #buffer: ArrayBuffer;
  readonly #header: DataView;
  /** Which of the two halves `next` is. A view's own offset takes a call to read. */
  #nextStart: number;
  #sentStart: number;

  /** `offsets` says where each value starts, in `byteLength` bytes. */
  constructor(
    handles: readonly [context: bigint, graph: bigint, node: bigint],
    kernel: CUDA_KERNEL_NODE_PARAMS_v3.Init,
    offsets: Uint16Array,
    byteLength: number,
  ) {
    const room = byteLength + slack;
    this.#nextStart = offsetsAt + offsets.byteLength;
    this.#sentStart = this.#nextStart + room;
    const buffer = (this.#buffer = new ArrayBuffer(this.#sentStart + room));
    const { func, kern, ctx, sharedMemBytes } = kernel;
    const grid = [kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ];
    const block = [kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ];
    const header = (this.#header = new DataView(buffer));
    [...handles, func, kern, ctx].forEach((each, i) =>
      header.setBigUint64(8 * i, each ?? 0n, true),
    );
    [...grid, ...block, sharedMemBytes, offsets.length].forEach((each, i) =>
      header.setUint32(shapeAt + 4 * i, Number(each ?? 0), true),
    );
    new Uint16Array(buffer, offsetsAt, offsets.length).set(offsets);
    this.next = new DataView(buffer, this.#nextStart, room);
    this.sent = new DataView(buffer, this.#sentStart, room);
  }

  send(): void {
    const { next } = this;
    const start = this.#nextStart;
    this.#header.setUint32(valuesStartAt, start, true);
    (calls ??= createCalls()).setKernelNode(this.#buffer);
    this.next = this.sent;
    this.#nextStart = this.#sentStart;
    this.sent = next;
    this.#sentStart = start;
  }
}
