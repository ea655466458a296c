import {
  type CUmemAccessDesc,
  cuMemAddressFree,
  cuMemSetAccess,
  cuMemUnmap,
} from '@cuda-ts/bindings/driver';
import { owned } from '@cuda-ts/bindings/support';
import { releaseAll, undoOnError } from '../../common/lifetime.js';
import type { Chunk } from './chunk.js';

export interface ReserveOptions {
  readonly alignment?: number | undefined;
  readonly addressHint?: bigint | undefined;
}

/** A range of addresses, with chunks mapped end to end from its start. */
export class Reservation {
  readonly address: bigint;
  readonly chunks: Chunk[] = [];
  readonly #releaseChunks: (() => void)[] = [];
  mapped = 0;
  /** How many bytes from the start each holder needs. */
  readonly #holds: number[];

  constructor(
    readonly capacity: number,
    { alignment = 0, addressHint = 0n }: ReserveOptions,
    held: number,
    /** Shared by the reservations that begin with the same chunk. */
    readonly physical: object = {},
  ) {
    this.#holds = [held];
    this.address = owned.cuMemAddressReserve(capacity, alignment, addressHint, 0);
  }

  append(chunk: Chunk, access: readonly CUmemAccessDesc[]): void {
    const start = this.address + BigInt(this.mapped);
    owned.cuMemMap(start, chunk.byteLength, 0, chunk.handle, 0);
    undoOnError(
      () => cuMemUnmap(start, chunk.byteLength),
      () => cuMemSetAccess(start, chunk.byteLength, access),
    );
    this.#releaseChunks.push(chunk.retain());
    this.chunks.push(chunk);
    this.mapped += chunk.byteLength;
  }

  chunksUnder(byteLength: number): Chunk[] {
    let end = 0;
    return this.chunks.filter((chunk) => (end += chunk.byteLength) - chunk.byteLength < byteLength);
  }

  retain(held: number): void {
    this.#holds.push(held);
  }

  /** Unmaps what no other holder needs. That does not wait for the GPU, so the caller must have. */
  release(held: number): void {
    this.#holds.splice(this.#holds.indexOf(held), 1);
    const needed = this.#holds.reduce((most, each) => Math.max(most, each), 0);
    const steps: (() => void)[] = [];
    for (const chunk of this.chunks.splice(this.chunksUnder(needed).length).toReversed()) {
      const start = this.address + BigInt((this.mapped -= chunk.byteLength));
      steps.push(
        () => cuMemUnmap(start, chunk.byteLength),
        this.#releaseChunks.pop() as () => void,
      );
    }
    if (this.#holds.length === 0) steps.push(() => cuMemAddressFree(this.address, this.capacity));
    releaseAll(steps);
  }
}
