/** Where CUDA memory lies. JavaScript can reach the last two. */
export type MemoryKind = 'device' | 'pinned' | 'managed';

/** Memory outside JavaScript's heap. */
export interface Storage {
  readonly address: bigint;
  readonly byteLength: number;
  readonly closed: boolean;
  /**
   * Keeps the memory, even if it is closed, until the returned function is called once. Given a raw
   * stream that still exists, that keeps CUDA memory until the stream's work so far is over.
   */
  retain(): (after?: bigint) => void;
  /** Says that one of those holds is a window's, which only a collection ends. */
  noteWindow?(): void;
}

/** CUDA memory, as far as a view needs to know it. */
export interface DeviceStorage extends Storage {
  readonly kind: MemoryKind;
  /** The device whose context it belongs to. */
  readonly ordinal: number;
  /** Makes a raw CUDA stream wait for the work that has been queued with this memory. */
  orderBefore(stream: bigint): void;
}

/** CUDA memory that another library owns. */
export interface ForeignMemory {
  readonly address: bigint;
  readonly byteLength: number;
  /** These two are asked of the driver if the protocol does not tell. */
  readonly kind?: MemoryKind | undefined;
  readonly ordinal?: number | undefined;
  /** A raw stream, whose work so far comes before any use of ours. */
  readonly stream?: bigint | undefined;
  /** Called once: when it is closed, our work on it is over, and nothing retains it. */
  readonly release?: (() => void) | undefined;
}

/** The `memory` folder comes later than this one, and so fills this in when it is loaded. */
export const foreignMemory: {
  /** It is closed when `holder` is collected, if that is what a shortage needs. */
  adopt?: (memory: ForeignMemory, holder: object) => DeviceStorage & { close(): void };
} = {};
