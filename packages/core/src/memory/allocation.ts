import { cuMemFreeAsync, type CUstream, cuStreamWaitEvent } from '@cuda-ts/bindings/driver';
import { closedError, withCode } from '../common/errors.js';
import type { Hurriable } from '../common/hurriable.js';
import type { Context } from '../context/context.js';
import type { Mark } from '../context/mark.js';
import type { Queue } from '../context/queue.js';
import type { DeviceStorage, MemoryKind } from '../views/storage.js';
import { freeAfter } from './freeing.js';
import { allocateFromPool } from './pool.js';
import { Users } from './users.js';

/** Device memory that outlasts all the work queued on it, whenever it is closed. */
export class Allocation implements DeviceStorage {
  readonly address: bigint = 0n;
  readonly kind: MemoryKind = 'device';
  closed = false;
  /** A queue that can use this memory with no further ado. It is all that a launch checks. */
  readyOn: Queue | undefined;
  readonly #context: Context;
  readonly #users = new Users();
  /** Before this point in the allocating stream, the memory may still be another array's. */
  readonly #allocated: Mark | undefined;
  #upload: Hurriable | undefined;
  #holders = 0;

  /** `initialize` queues work that other streams wait for, as they do for the allocation. */
  constructor(
    queue: Queue,
    readonly byteLength: number,
    initialize?: (address: bigint) => void,
  ) {
    this.#context = queue.context;
    this.#users.add(queue);
    this.readyOn = queue;
    if (byteLength === 0) return;
    [this.address, this.#allocated] = this.#context.run(() => {
      const address = allocateFromPool(queue, byteLength);
      try {
        initialize?.(address);
        return [address, queue.mark()];
      } catch (error) {
        cuMemFreeAsync(address, queue.handle);
        throw error;
      }
    });
  }

  get ordinal(): number {
    return this.#context.gpu.ordinal;
  }

  retain(): () => void {
    this.#holders++;
    return () => {
      this.#holders--;
      this.#freeIfUnused();
    };
  }

  orderBefore(stream: bigint): void {
    this.#upload?.finishNow();
    for (const queue of this.#users.live()) {
      const mark = queue.mark();
      this.#context.run(() => cuStreamWaitEvent(stream as CUstream, mark.event, 0));
      mark.release();
    }
  }

  /** Call before queuing work that touches this memory. */
  useOn(queue: Queue, what: string): void {
    if (this.closed) throw closedError(what);
    if (queue.context !== this.#context) {
      const [here, there] = [this.#context.gpu.ordinal, queue.context.gpu.ordinal];
      const message = `${what} is on device ${here}, but the stream is on device ${there}`;
      throw withCode('ERR_WRONG_DEVICE', new TypeError(message));
    }
    this.#upload?.finishNow();
    if (this.#allocated && !this.#users.has(queue)) queue.waitFor(this.#allocated.event);
    this.#users.add(queue);
    this.readyOn = queue;
  }

  /** Until `endUpload`, any use finishes the upload first, and closing waits for it. */
  beginUpload(upload: Hurriable): void {
    this.#upload = upload;
    this.readyOn = undefined;
  }

  endUpload(): void {
    this.#upload = undefined;
    this.#freeIfUnused();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.readyOn = undefined;
    this.#freeIfUnused();
  }

  #freeIfUnused(): void {
    if (!this.closed || this.#upload || this.#holders > 0 || !this.#allocated) return;
    this.#allocated.release();
    this.#context.cleanUp(() => freeAfter(this.#context, this.address, this.#users.live()));
  }
}
