// NCCL's own communicator, from its start to its end.
//
// It is a blocking one, since a non-blocking one starts a thread for every call, which takes six
// times as long. Whatever can block therefore runs on threads of its own. To cut that short, we use
// that ncclCommAbort inside a group stops all work at once, but frees nothing until the group ends.
import { setTimeout as sleep } from 'node:timers/promises';
import { CallThread, owned } from '@cuda-ts/bindings';
import {
  type CUcontext,
  cuCtxSetCurrent,
  cuCtxSynchronize,
  cuDeviceGet,
  cuDevicePrimaryCtxRetain,
} from '@cuda-ts/bindings/driver';
import {
  ncclCommAbort,
  ncclCommDestroy,
  ncclCommGetAsyncError,
  ncclCommInitRankConfig,
  type ncclComm_t,
  ncclGetErrorString,
  ncclGroupEnd,
  ncclGroupStart,
  ncclResult_t,
} from '@cuda-ts/bindings/nccl';
import { codedError } from '../errors.js';
import type { Settings } from '../messages.js';
import { connect, type Thread } from './connect.js';

const contexts = new Map<number, CUcontext>();

/** The owner's thread has made it, so this takes no time. */
function contextOf(ordinal: number): CUcontext {
  const context = contexts.get(ordinal) ?? cuDevicePrimaryCtxRetain(cuDeviceGet(ordinal));
  contexts.set(ordinal, context);
  return context;
}

/** Its calls have the device's context, whichever other devices this worker serves meanwhile. */
async function onThread<T>(context: CUcontext, work: (thread: Thread) => Promise<T>): Promise<T> {
  const thread = new CallThread();
  try {
    return await work({
      call(fn, ...args) {
        cuCtxSetCurrent(context);
        return thread.call(fn, ...args);
      },
    });
  } finally {
    thread.close();
  }
}

export class Comm {
  readonly #context: CUcontext;
  /** Undefined if NCCL has made none. */
  #made: Promise<ncclComm_t | undefined> = Promise.resolve(undefined);
  #isOpening = false;
  /** Set while NCCL can be asked about it. */
  #handle: ncclComm_t | undefined;
  #ended: Promise<void> | undefined;

  constructor(ordinal: number) {
    this.#context = contextOf(ordinal);
  }

  /** It waits for all the ranks. `connections` is undefined if they would not all take part in that. */
  open(
    id: Uint8Array,
    rank: number,
    size: number,
    connections: Settings['connect'] | undefined,
  ): Promise<ncclComm_t> {
    this.#isOpening = true;
    const opened = onThread(this.#context, async (thread) => {
      // Inside a group, the handle comes before the wait, which can then be aborted.
      const made = thread
        .call(ncclGroupStart)
        .then(() => thread.call(owned(ncclCommInitRankConfig), size, id, rank, null));
      this.#made = made.catch(() => undefined);
      const handle = await made;
      if (!(await thread.call(ncclGroupEnd))) {
        throw codedError('ERR_NOT_SUPPORTED', 'NCCL_COMM_BLOCKING=0 is not supported. Unset it');
      }
      if (connections && size > 1) await connect(thread, handle, size, connections);
      if (!this.#ended) this.#handle = handle;
      return handle;
    });
    return opened.finally(() => (this.#isOpening = false));
  }

  /** What NCCL's own threads have met with, such as a broken connection. It is told once. */
  takeAsyncError(): Error | undefined {
    const status = this.#handle ? ncclCommGetAsyncError(this.#handle) : ncclResult_t.ncclSuccess;
    if (status === ncclResult_t.ncclSuccess) return undefined;
    this.#handle = undefined;
    const [name] = Object.entries(ncclResult_t).find(([, each]) => each === status) ?? [];
    return codedError(
      name ?? 'ncclInternalError',
      `NCCL has failed: ${ncclGetErrorString(status)}.`,
    );
  }

  /** Waits for all work on the device. */
  async synchronize(): Promise<void> {
    cuCtxSetCurrent(this.#context);
    await cuCtxSynchronize.async();
  }

  /** Stops its kernels and calls, and frees it once `isInCall` is false and no graph has it. */
  abort(isInCall: () => boolean): Promise<void> {
    return this.#end(async (thread, handle) => {
      // In one call if it can be, since a worker that ended in the middle of the group would leak it.
      if (!this.#isOpening && !isInCall()) return thread.call(ncclCommAbort, handle);
      await thread.call(ncclGroupStart);
      await thread.call(ncclCommAbort, handle);
      while (this.#isOpening || isInCall()) await sleep(1);
      return thread.call(ncclGroupEnd);
    });
  }

  /** Sends what is left to send, and frees it once no graph has it. It cannot be aborted after this. */
  destroy(): Promise<void> {
    return this.#end((thread, handle) => thread.call(ncclCommDestroy, handle));
  }

  #end(end: (thread: Thread, handle: ncclComm_t) => Promise<unknown>): Promise<void> {
    this.#handle = undefined;
    return (this.#ended ??= this.#made.then(async (handle) => {
      if (!handle) return;
      // After a fault of the device or the network, NCCL's clean-up fails too. That has its own report.
      await onThread(this.#context, (thread) => end(thread, handle)).catch(() => undefined);
    }));
  }
}
