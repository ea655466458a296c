// Memory that another library owns, and the streams on which it is handed over.
import { outOfRange, wrongType } from '../common/errors.js';
import { Held } from '../common/held.js';
import { closeWhenCollected, warnOfCleanUp } from '../common/lifetime.js';
import { type Layout, spanOf } from './layout.js';
import { type DeviceStorage, foreignMemory, type ForeignMemory, type Storage } from './storage.js';

/** A `Stream`, or the handle of any CUDA stream. 1 and 2 are CUDA's default streams. */
export type AnyStream =
  | {
      /** A `CUstream`. */
      readonly handle: bigint;
    }
  | bigint
  | number;

export const legacyStream = 1n;

/** For a finalizer or a deleter, which has no caller to catch an error. */
export function releaseOrWarn(release: (() => void) | undefined): void {
  try {
    release?.();
  } catch (error) {
    warnOfCleanUp(error);
  }
}

/** Python's addresses and handles come as numbers through JSON. */
export function checkAddress(what: string, value: unknown): bigint {
  if (typeof value !== 'bigint' && typeof value !== 'number') {
    throw wrongType(what, 'a bigint or a number', value);
  }
  const isExact = typeof value === 'bigint' || Number.isSafeInteger(value);
  if (!isExact || value < 0 || value >= 2n ** 64n) {
    throw outOfRange(what, 'an exact integer from 0 to 2^64 - 1', value);
  }
  return BigInt(value);
}

/** Our other classes with a `handle`, which would crash the driver if taken for a `CUstream`. */
export const notStreams: { readonly prototype: object }[] = [];

/** The `CUstream` of an {@link AnyStream}, or undefined if none is given. */
export function handleOf(stream: unknown): bigint | undefined {
  if (stream === undefined || stream === null) return undefined;
  if (notStreams.some(({ prototype }) => Object.prototype.isPrototypeOf.call(prototype, stream))) {
    throw wrongType('stream', 'a Stream or the handle of one', stream);
  }
  const handle = checkAddress('stream', (stream as { handle?: unknown }).handle ?? stream);
  if (handle !== 0n) return handle;
  const advice = 'The legacy default stream is 1, and the per-thread one 2';
  throw outOfRange('stream', 'other than 0, which is ambiguous', stream, advice);
}

class HostStorage extends Held implements Storage {
  readonly address: bigint;
  readonly byteLength: number;
  readonly #release: (() => void) | undefined;

  constructor({ address, byteLength, release }: ForeignMemory) {
    super();
    [this.address, this.byteLength, this.#release] = [address, byteLength, release];
  }

  protected end(): void {
    this.#release?.();
  }
}

/** A region's `Source` for borrowed memory. Closing or collecting its `owner` releases the memory. */
export interface BorrowedSource {
  readonly device: DeviceStorage | undefined;
  readonly host: undefined;
  readonly foreign: Storage | undefined;
  readonly owner: { close(): void };
}

/** Wraps the bytes that `layout` covers from `memory.address`, and gives the layout within them. */
export function borrow(
  side: 'host' | 'cuda',
  memory: Omit<ForeignMemory, 'byteLength'>,
  layout: Layout,
  itemSize: number,
): { source: BorrowedSource; layout: Layout } {
  const { start, end } = spanOf(layout, itemSize);
  const byteLength = end - start;
  if (!Number.isSafeInteger(byteLength)) {
    throw outOfRange('The reach of the strides', 'under 2^53 bytes', byteLength);
  }
  const address = memory.address + BigInt(start);
  const isNull = byteLength > 0 && (memory.address === 0n || address <= 0n);
  if (isNull || address + BigInt(byteLength) > 2n ** 64n) {
    throw outOfRange('The address of the data', 'one that can hold it', memory.address);
  }
  const described = { ...memory, address, byteLength };
  const { adopt } = foreignMemory as Required<typeof foreignMemory>;
  const owner = { close: (): void => storage.close() };
  const device = side === 'cuda' ? adopt(described, owner) : undefined;
  const storage = device ?? new HostStorage(described);
  if (!device) closeWhenCollected(owner, storage);
  return {
    source: { device, host: undefined, foreign: device ? undefined : storage, owner },
    layout: { ...layout, byteOffset: layout.byteOffset - start },
  };
}
