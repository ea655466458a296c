// A typed array to or from dense device memory, where nothing is out of the ordinary. The bus takes
// only a few microseconds for these, so planning a route would double their time. All else, and
// every mistake, is left to transfer.ts.
import { deliverFrom, fetchThrough, type Passage, sendThrough } from '@cuda-ts/bindings/support';
import type { Mark } from '../context/mark.js';
import type { Queue } from '../context/queue.js';
import { type Ending, waitForEvent } from '../context/waiting.js';
import type { ElementType } from '../views/dtype.js';
import { type Region, regionOf } from '../views/region.js';
import {
  constructorOf,
  newTypedArray,
  plainTypeOf,
  trueByteLength,
  type TypedArray,
} from '../views/typed-arrays.js';
import type { Allocation } from './allocation.js';
import { chosenAllocators } from './default-allocator.js';
import { type DeviceArray, newArray } from './device-array.js';
import { afterWork } from './freeing.js';
import { largestBlock, type StagingBlock, takeStagingBlock } from './staging.js';

/** One that has been queued. */
export class SmallTransfer implements Passage, Ending<unknown> {
  readonly context: Passage['context'];
  readonly stream: Passage['stream'];
  readonly staging: bigint;
  device = 0n;
  result: unknown;
  /** Where a download's bytes go. */
  target: TypedArray | undefined;
  /** The array that an upload has made. */
  made: DeviceArray | undefined;
  readonly #queue: Queue;
  readonly #block: StagingBlock;
  #mark: Mark | undefined;

  constructor(
    queue: Queue,
    block: StagingBlock,
    readonly byteLength: number,
  ) {
    this.context = queue.context.handle;
    this.stream = queue.handle;
    this.staging = block.address;
    this.#queue = queue;
    this.#block = block;
  }

  done(signal: AbortSignal | undefined): Promise<unknown> {
    const queue = this.#queue;
    try {
      return waitForEvent(queue.context, (this.#mark = queue.mark()), signal, this, queue);
    } catch (error) {
      throw this.failure(error);
    }
  }

  sync(): unknown {
    try {
      this.#queue.sync();
    } catch (error) {
      throw this.failure(error);
    }
    return this.reached();
  }

  reached(): unknown {
    this.#mark?.release();
    try {
      if (this.target) deliverFrom(this, this.target);
      return this.result;
    } finally {
      this.#block.release();
    }
  }

  abandoned(): void {
    this.#mark?.release();
    afterWork(this.#queue.context, [this.#queue], () => this.#block.release());
    this.made?.close();
  }

  /** Cleans up, and returns the error to throw. */
  failure(error: unknown): unknown {
    const interpreted = this.#queue.context.interpret(error);
    this.abandoned();
    return interpreted;
  }
}

/** The region, if the queue can use it with no further ado and it is dense in the device's memory. */
function readyRegion(queue: Queue, value: unknown): Region | undefined {
  const region = regionOf(value);
  const allocation = region?.device as Allocation | undefined;
  const isReady = allocation?.readyOn === queue && allocation.kind === 'device';
  return isReady && region?.contiguous ? region : undefined;
}

function matches({ type, byteLength }: Region, arrayType: ElementType, array: TypedArray): boolean {
  return (type ?? arrayType) === arrayType && byteLength === trueByteLength(array);
}

function begin(queue: Queue, byteLength: number): SmallTransfer | undefined {
  if (byteLength === 0 || !queue.isUsable) return undefined;
  const block = takeStagingBlock(queue.context, byteLength, largestBlock);
  return block && new SmallTransfer(queue, block, byteLength);
}

/** Undefined, with nothing done, if it is not such a transfer. */
export function startSmallUpload(
  queue: Queue,
  source: unknown,
  into: unknown,
): SmallTransfer | undefined {
  const type = plainTypeOf(source);
  if (!type) return undefined;
  const array = source as TypedArray;
  const region = readyRegion(queue, into);
  const fits = region
    ? !region.readonly && matches(region, type, array)
    : into === undefined && chosenAllocators.size === 0;
  const transfer = fits ? begin(queue, trueByteLength(array)) : undefined;
  if (!transfer) return undefined;
  try {
    if (!region)
      transfer.made = newArray(queue, transfer.byteLength / type.itemSize, type.dtype, 'awaited');
    transfer.result = transfer.made ?? into;
    transfer.device = (region ?? (regionOf(transfer.made) as Region)).address;
    sendThrough(transfer, array);
    return transfer;
  } catch (error) {
    throw transfer.failure(error);
  }
}

/** Undefined, with nothing done, if it is not such a transfer. */
export function startSmallDownload(
  queue: Queue,
  source: unknown,
  into: unknown,
): SmallTransfer | undefined {
  const region = readyRegion(queue, source);
  if (!region) return undefined;
  const type = plainTypeOf(into);
  const makes = into === undefined && constructorOf(region.dtype) !== undefined;
  const fits = type ? matches(region, type, into as TypedArray) : makes;
  const transfer = fits ? begin(queue, region.byteLength) : undefined;
  if (!transfer) return undefined;
  try {
    transfer.device = region.address;
    fetchThrough(transfer);
    // Made now, while the GPU is at work.
    transfer.result = transfer.target = makes
      ? newTypedArray(region.dtype, region.byteLength / region.itemSize)
      : (into as TypedArray);
    return transfer;
  } catch (error) {
    throw transfer.failure(error);
  }
}
