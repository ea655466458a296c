import {
  CU_STREAM_PER_THREAD,
  cuCtxGetDevice,
  type CUstream,
  CUstream_flags,
  cuStreamCreate,
  cuStreamDestroy,
  cuStreamGetCtx,
  cuStreamGetGreenCtx,
  cuStreamWaitEvent,
} from '@cuda-ts/bindings/driver';
import { notSupported, unlessCode, withCode } from '../common/errors.js';
import { Context } from './context.js';
import { Green } from './green.js';
import { Queue, queueWith } from './queue.js';
import { quietly } from './release.js';

function greenOf(context: Context, stream: CUstream): Green | undefined {
  return unlessCode('ERR_CUDA_FUNCTION_NOT_FOUND', () => {
    const green = cuStreamGetGreenCtx(stream);
    return green ? Green.behind(context, green) : undefined;
  });
}

/** Throws unless the stream can use the context's memory and code. */
function partitionOf(context: Context, stream: CUstream): Green | undefined {
  if (stream <= CU_STREAM_PER_THREAD) return undefined;
  const own = cuStreamGetCtx(stream);
  const { gpu } = context;
  const ordinal = own === context.handle ? gpu.ordinal : new Context(own, gpu).run(cuCtxGetDevice);
  if (ordinal !== gpu.ordinal) {
    const message = `The stream is on device ${ordinal}, so device ${gpu.ordinal} cannot borrow it`;
    throw withCode('ERR_WRONG_DEVICE', new TypeError(message));
  }
  const green = greenOf(context, stream);
  if (green || own === context.handle) return green;
  const message =
    "The stream belongs to a context of its own. Only a stream of the device's primary context, " +
    'or of a green context, can be borrowed';
  throw notSupported(message);
}

/** A stream that someone else made, or a default stream. Once closed, it never touches that again. */
export class BorrowedQueue extends Queue {
  /** Also what keeps the owner from the collector. */
  #giveBack: (() => unknown) | undefined;

  constructor(context: Context, stream: CUstream, owner: unknown) {
    const lender = queueWith(stream);
    super(
      context,
      stream,
      context.run(() => partitionOf(context, stream)),
    );
    this.nonBlocking = lender?.nonBlocking;
    this.isExposed = true;
    const release = lender?.retain();
    this.#giveBack = () => release?.() ?? owner;
  }

  /** A query would end the lender's capture. */
  override isIdle(): boolean {
    return !this.isCapturing() && super.isIdle();
  }

  override close(): void {
    if (this.closed) return;
    if (this.#replaceIfBusy()) super.close();
    else this.retire();
    this.#giveBack?.();
    this.#giveBack = undefined;
  }

  /** The lender may destroy its stream next, so one of ours takes its place and follows its work. */
  #replaceIfBusy(): boolean {
    const { context } = this;
    // No event can stand for captured work, and asking about earlier work would end the capture.
    if (quietly(context, () => this.isCapturing())) return false;
    if (!quietly(context, () => super.isIdle()) && quietly(context, () => this.#replace()))
      return true;
    // It is idle, or else only a wait is left to keep its memory from being freed too soon.
    quietly(context, () => this.sync());
    return false;
  }

  #replace(): true {
    const mark = this.mark();
    let successor: CUstream | undefined;
    try {
      successor = cuStreamCreate(CUstream_flags.CU_STREAM_NON_BLOCKING);
      cuStreamWaitEvent(successor, mark.event, 0);
      this.replaceHandle(successor);
      return true;
    } catch (error) {
      if (successor) cuStreamDestroy(successor);
      throw error;
    } finally {
      mark.release();
    }
  }
}
