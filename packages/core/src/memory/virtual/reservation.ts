import {
  type CUmemAccessDesc,
  cuMemAddressFree,
  cuMemAddressReserve,
  cuMemMap,
  cuMemSetAccess,
  cuMemUnmap,
} from '@cuda-ts/bindings/driver';
import type { Chunk } from './chunk.js';

export interface Placing {
  readonly alignment?: number | undefined;
  readonly addressHint?: bigint | undefined;
}

/** A range of addresses, with chunks mapped end to end from its start. */
export class Reservation {
  readonly address: bigint;
  readonly chunks: Chunk[] = [];
  mapped = 0;
  #holders = 1;

  constructor(
    readonly capacity: number,
    { alignment = 0, addressHint = 0n }: Placing,
  ) {
    this.address = cuMemAddressReserve(capacity, alignment, addressHint, 0);
  }

  append(chunk: Chunk, access: readonly CUmemAccessDesc[]): void {
    const start = this.address + BigInt(this.mapped);
    cuMemMap(start, chunk.byteLength, 0, chunk.handle, 0);
    try {
      cuMemSetAccess(start, chunk.byteLength, access);
    } catch (error) {
      cuMemUnmap(start, chunk.byteLength);
      throw error;
    }
    chunk.retain();
    this.chunks.push(chunk);
    this.mapped += chunk.byteLength;
  }

  retain(): void {
    this.#holders++;
  }

  /** Unmapping does not wait for the GPU, so the caller must have. */
  release(): void {
    if (--this.#holders > 0) return;
    let start = this.address;
    for (const chunk of this.chunks) {
      cuMemUnmap(start, chunk.byteLength);
      start += BigInt(chunk.byteLength);
      chunk.release();
    }
    cuMemAddressFree(this.address, this.capacity);
  }
}
