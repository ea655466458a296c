// What the native code exports.
import type { Bytes } from './types.js';

declare const thread: unique symbol;

/** The thread of a `CallThread`. It ends when this is collected, if it has not been closed. */
export interface NativeThread {
  readonly [thread]: true;
}

export interface NativeFunction {
  (...args: unknown[]): unknown;
  /** Makes the call on the thread that is its `this`, or else on a pool's. */
  async: (this: NativeThread | undefined, ...args: unknown[]) => Promise<unknown>;
  /** Its number for fast-calls.ts, or -1. */
  readonly fastCall: number;
}

/** The calls of support/stream-calls.ts, which read their operands from its buffer. */
export interface StreamCalls {
  exchangeContext(): void;
  record(): void;
  spin(): boolean;
  upload(source: ArrayBufferView): void;
  download(): void;
  copyToArray(target: ArrayBufferView): void;
}

/** The reused buffer of a launch, and the call that reads it. */
export interface Launcher {
  /** The context, the stream and the function. */
  readonly handles: BigUint64Array;
  /**
   * The grid's x, y and z, the block's, the bytes of shared memory, the counts of `offsets` and of
   * `attributes`, and the length of `parameters` if they lie as the driver has them, or else 0.
   */
  readonly shape: Uint32Array;
  /** Up to 16 of `CUlaunchAttribute`. */
  readonly attributes: DataView;
  /** Where each parameter starts in `parameters`. */
  readonly offsets: Uint16Array;
  readonly parameters: DataView;
  /** Launches in the given context, and restores the caller's. */
  readonly launch: () => void;
}

/** What support/graphs.ts is built on. */
export interface GraphCalls {
  /** The context, the graph and the stream of the next launch. */
  readonly handles: BigUint64Array;
  readonly values: DataView;
  readonly launch: () => void;
  readonly setKernelNode: (description: ArrayBuffer) => void;
}

/** What a recording has seen, besides its rows. Times are nanoseconds. */
export interface RecordingSummary {
  /** `kind` is 0 for kernels, 1 for copies, 2 for fills and 3 for ranges. A kernel's name is its symbol. */
  readonly totals: readonly {
    readonly kind: 0 | 1 | 2 | 3;
    readonly name: string;
    readonly calls: number;
    readonly duration: number;
    readonly byteLength: number;
  }[];
  /** A device and CUPTI's number for its stream, or -1 and a JavaScript thread's id. */
  readonly tracks: readonly { readonly device: number; readonly id: number }[];
  readonly start: number;
  readonly end: number;
  /** These are in the totals, but have no row. */
  readonly droppedSpans: number;
  /** These are in neither. */
  readonly droppedRecords: number;
}

/** What support/profiler.ts is built on. The last three are for when it has stopped. */
export interface NativeRecording {
  start(inBackground: boolean): Promise<void> | undefined;
  stop(inBackground: boolean): Promise<void> | undefined;
  summarize(): RecordingSummary;
  takeChunk(): Uint8Array | undefined;
  freeChunks(): void;
}

type ChunkArguments = [
  staging: bigint,
  memory: ArrayBufferView | bigint,
  layout: BigInt64Array,
  first: number,
  count: number,
  threads: number,
];

/** The exports of native/addon.cc. */
export interface Addon {
  setErrorFactory(
    factory: (
      library: string,
      call: string,
      status: number,
      detail: number,
      outputs?: Record<string, unknown>,
    ) => Error,
  ): void;
  open(library: string, path: string, dependencies: readonly string[]): void;
  /** Null if this major has no such function, and undefined if the opened library lacks it. */
  bind(library: string, name: string, isOwned: boolean): NativeFunction | null | undefined;
  /** An `.async` form that loads the library on its own thread, if the function can have one. */
  bindUnloaded(
    library: string,
    name: string,
    isOwned: boolean,
    path: string,
    dependencies: readonly string[],
  ): NativeFunction['async'] | undefined;
  createCallThread(): NativeThread;
  closeCallThread(thread: NativeThread): void;
  openFastCalls(buffer: ArrayBuffer): () => void;
  createStreamCalls(buffer: ArrayBuffer): StreamCalls;
  createLauncher(): Launcher;
  createGraphCalls(): GraphCalls;
  watchEvent(
    id: number,
    context: bigint,
    stream: bigint,
    order: number,
    event: bigint,
  ): Promise<void>;
  unwatchEvent(id: number): void;
  createHostFunction(callback: () => void): [address: bigint, userData: bigint];
  deleteHostFunction(userData: bigint): void;
  gather(...args: [...chunk: ChunkArguments, from: string, to: string]): number;
  scatter(...args: ChunkArguments): number;
  readHostMemory<Target extends Bytes>(address: bigint, target: Target): Target;
  writeHostMemory(address: bigint, source: Bytes): void;
  mapHostMemory(address: bigint, byteLength: number, onUnmap: () => void): ArrayBuffer | undefined;
  addressOf(array: ArrayBufferView): bigint;
  createTensor(
    contents: Uint8Array,
    onDelete: () => void,
    context: bigint | null,
    start: bigint,
    size: bigint,
  ): bigint;
  takeTensor(address: bigint, endsWithThread: boolean): boolean;
  deleteTensor(address: bigint): void;
  /** These seven give a failure as libuv's negative error number. */
  createMemoryFile(name: string, pool: bigint): number;
  openDescriptor(path: string): number;
  takeDescriptor(pid: number, fd: number): number;
  lockDescriptor(fd: number, exclusive: boolean): number;
  readByte(fd: number, position: number): number;
  writeByte(fd: number, position: number, value: number): number;
  closeDescriptor(fd: number): number;
  addOwned(kind: string, handle: bigint, context: bigint | null, start: bigint, size: bigint): void;
  removeOwned(kind: string, handle: bigint): void;
  ownedResources(): bigint;
  /** Takes the other addon's `ownedResources`. */
  listObjectsIn(resources: bigint): void;
  openImport(kind: string, key: string, context: bigint, open: () => bigint): bigint;
  closeImport(kind: string, handle: bigint, close: () => void): void;
  keepStaging(context: bigint, address: bigint, byteLength: number): void;
  takeSpareStaging(context: bigint, byteLength: number): bigint | undefined;
  flushEndedWorkers(evenIfBusy: boolean): number;
  adjustExternalMemory(change: number): void;
  referWeakly(object: object): bigint;
  isCollected(reference: bigint): boolean;
  deleteReference(reference: bigint): void;
  keepStderrLines(): void;
  lastStderrLine(): string;
  makeStdoutBlocking(): void;
  claimRecording(maxSpans: number): NativeRecording | undefined;
  beginRange(name: string, thread: number): number;
  endRange(id: number): void;
  demangle(symbol: string): string | undefined;
}
