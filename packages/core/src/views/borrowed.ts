// Memory that another library owns.
import type { Allocation } from '../allocation/allocation.js';
import { adopt, type ForeignMemory } from '../allocation/foreign.js';
import { watchOwner } from '../allocation/gc.js';
import { outOfRange } from '../common/errors.js';
import { closeWhenCollected } from '../common/lifetime.js';
import { RefCount } from '../common/ref-count.js';
import { type Layout, spanOf } from './layout.js';

export const legacyStream = 1n;

/** Host memory that another library owns. */
export class HostMemory extends RefCount {
  readonly address: bigint;
  readonly byteLength: number;

  constructor({ address, byteLength, release }: ForeignMemory) {
    super(release);
    this.address = address;
    this.byteLength = byteLength;
  }
}

/** Memory outside JavaScript's heap. */
export type Storage = Allocation | HostMemory;

/** A region's `Source` for borrowed memory. Closing or collecting its `owner` releases the memory. */
export interface BorrowedSource {
  readonly device: Allocation | undefined;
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
  const owner = { close: (): void => storage.close() };
  const device = side === 'cuda' ? adopt(described) : undefined;
  const storage = device ?? new HostMemory(described);
  if (device) watchOwner(owner, device);
  else closeWhenCollected(owner, storage);
  return {
    source: { device, host: undefined, foreign: device ? undefined : storage, owner },
    layout: { ...layout, byteOffset: layout.byteOffset - start },
  };
}
