import {
  CU_STREAM_LEGACY,
  CU_STREAM_PER_THREAD,
  cuCtxGetDevice,
  type CUstream,
  CUstream_flags,
  cuStreamDestroy,
  cuStreamGetCtx,
  cuStreamGetGreenCtx,
} from '@cuda-ts/bindings/driver';
import { noteBorrowedStream, owned } from '@cuda-ts/bindings/support';
import { checkAddress, checkOneOf } from '../common/checks.js';
import {
  closedError,
  notSupported,
  outOfRange,
  unlessCode,
  withCode,
  wrongDevice,
  wrongType,
  wrongValue,
} from '../common/errors.js';
import { undoOnError } from '../common/lifetime.js';
import { Context } from './context.js';
import { CudaObject, temporaryHandle } from './cuda-object.js';
import { DriverStream, streamWithHandle } from './driver-stream.js';
import { GreenPartition } from './green/partition.js';
import { orderStreams } from './pooled-event.js';
import { quietly } from './release.js';

/** A `Stream`, or the handle of any CUDA stream. 1 and 2 are CUDA's default streams. */
export type AnyStream =
  | {
      /** A `CUstream`. */
      readonly handle: bigint;
    }
  | bigint
  | number;

/** A handle or an object with one, what Python's `__cuda_stream__` gives, or a default stream. */
export type ForeignStream =
  AnyStream | readonly [version: 0, handle: bigint | number] | 'legacy' | 'perThread';

/** Undefined where there is nothing to wait for. */
export function handleOf(stream: unknown): bigint | undefined {
  if (stream === undefined || stream === null) return undefined;
  // The `handle` of an event or a graph would pass for a stream's, and crash the driver.
  const resource = CudaObject.resourceOf(stream);
  if (resource ? !(resource instanceof DriverStream) : temporaryHandle in Object(stream)) {
    throw wrongType('stream', 'a Stream or the handle of one', stream);
  }
  const handle = checkAddress('stream', (stream as { handle?: unknown }).handle ?? stream);
  if (handle !== 0n) return handle;
  const advice = 'The legacy default stream is 1, and the per-thread one 2';
  throw outOfRange('stream', 'other than 0, which is ambiguous', stream, advice);
}

function foreignHandleOf(stream: unknown): CUstream {
  if (typeof stream === 'string') {
    const which = checkOneOf('stream', stream, ['legacy', 'perThread']);
    return which === 'legacy' ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD;
  }
  if (Array.isArray(stream) && (stream.length !== 2 || stream[0] !== 0)) {
    throw wrongValue('stream', '[0, handle], as __cuda_stream__ gives', stream);
  }
  const handle = handleOf(Array.isArray(stream) ? stream[1] : stream);
  if (handle === undefined) throw wrongType('stream', 'a handle, or an object with one', stream);
  return handle as CUstream;
}

/** Throws unless the stream can use the context's memory and code. */
function partitionOf(context: Context, stream: CUstream): GreenPartition | undefined {
  if (stream <= CU_STREAM_PER_THREAD) return undefined;
  const own = cuStreamGetCtx(stream);
  const { gpu } = context;
  const ordinal = own === context.handle ? gpu.ordinal : new Context(own, gpu).run(cuCtxGetDevice);
  if (ordinal !== gpu.ordinal) {
    const message = `The stream is on device ${ordinal}, so device ${gpu.ordinal} cannot borrow it`;
    throw withCode('ERR_WRONG_DEVICE', new TypeError(message));
  }
  const green = unlessCode('ERR_CUDA_FUNCTION_NOT_FOUND', () => cuStreamGetGreenCtx(stream));
  if (green) return GreenPartition.of(context, green);
  if (own === context.handle) return undefined;
  throw notSupported(
    "The stream belongs to a context of its own. Only a stream of the device's primary context, " +
      'or of a green context, can be borrowed',
  );
}

/** A stream that someone else made, or a default stream. Once closed, it never touches that again. */
export class BorrowedStream extends DriverStream {
  /** It also keeps the owner from the garbage collector. */
  #giveBack: (() => unknown) | undefined;

  constructor(context: Context, stream: unknown, owner: unknown) {
    // The handle of a default stream would not tell its device.
    const { gpu } = (CudaObject.resourceOf(stream) as DriverStream | undefined)?.context ?? context;
    const handle = foreignHandleOf(stream);
    if (gpu !== context.gpu) throw wrongDevice('The stream', gpu, context.gpu, 'borrower');
    const lender = streamWithHandle(handle);
    if (lender?.released) throw closedError('The stream');
    const partition = context.run(() => partitionOf(context, handle));
    super(context, handle, partition);
    // Someone else's green context is known to be there only for as long as this stream is.
    if (partition?.isForeign) partition.close();
    this.nonBlocking = lender?.nonBlocking;
    this.isManual = lender?.isManual ?? false;
    this.isExposed = true;
    if (lender) lender.isExposed = true;
    const release = lender?.retain();
    const forget = noteBorrowedStream(context.handle, handle);
    this.#giveBack = () => {
      forget();
      return release?.() ?? owner;
    };
  }

  /** A query would end the lender's capture. */
  override isIdle(): boolean {
    return !this.isCapturing() && super.isIdle();
  }

  protected override destroy(): void {
    if (this.#replaceIfBusy()) super.destroy();
    else this.forget();
    this.#giveBack?.();
    this.#giveBack = undefined;
  }

  /** The lender may destroy its stream next, so one of ours takes its place and follows its work. */
  #replaceIfBusy(): boolean {
    const { context } = this;
    // No event can stand for captured work, and asking about earlier work would end the capture.
    if (quietly(context, () => this.isCapturing())) return false;
    const isIdle = quietly(context, () => super.isIdle());
    if (!isIdle && quietly(context, () => this.#replace())) return true;
    // It is idle, or else only a wait is left to keep its memory from being freed too soon.
    quietly(context, () => this.sync());
    return false;
  }

  #replace(): true {
    const handle = owned.cuStreamCreate(CUstream_flags.CU_STREAM_NON_BLOCKING);
    undoOnError(
      () => cuStreamDestroy(handle),
      () => orderStreams({ context: this.context, handle }, this),
    );
    this.replaceHandle(handle);
    return true;
  }
}
