// Where a stream's queue comes from.
import {
  CU_STREAM_LEGACY,
  CU_STREAM_PER_THREAD,
  cuGreenCtxStreamCreate,
  type CUstream,
  CUstream_flags,
  cuStreamCreateWithPriority,
} from '@cuda-ts/bindings/driver';
import { checkBoolean, checkOneOf, checkOptions } from '../../common/checks.js';
import { closedError, wrongType, wrongValue } from '../../common/errors.js';
import { BorrowedQueue } from '../../context/borrowed-queue.js';
import type { Context } from '../../context/context.js';
import type { Green } from '../../context/green.js';
import { checkPriority } from '../../context/priority.js';
import { Queue } from '../../context/queue.js';
import { wrongDevice } from '../../memory/block.js';
import type { BorrowOptions } from '../../views/array-interface.js';
import { type AnyStream, handleOf } from '../../views/borrowed.js';
import { queueOf, StreamOrdering } from './ordering.js';

/** Options of {@link Device.createStream}. */
export interface StreamOptions {
  /** Within {@link Device.priorityRange}, where lower is more urgent. By default, 0. */
  readonly priority?: number | undefined;
  /** If false, its work and that of the legacy default stream wait for each other. */
  readonly nonBlocking?: boolean | undefined;
}

/** A handle or an object with one, what Python's `__cuda_stream__` gives, or a default stream. */
export type ForeignStream =
  AnyStream | readonly [version: 0, handle: bigint | number] | 'legacy' | 'perThread';

const { CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING } = CUstream_flags;

export function createQueue(context: Context, options: StreamOptions): Queue {
  checkOptions('createStream', options, ['priority', 'nonBlocking']);
  const { nonBlocking = true } = options;
  const priority = checkPriority(context, options.priority);
  if (checkBoolean('nonBlocking', nonBlocking) && priority === 0) return new Queue(context);
  const flags = nonBlocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
  const handle = context.run(() => cuStreamCreateWithPriority(flags, priority));
  return Object.assign(new Queue(context, handle), { nonBlocking });
}

export function createGreenQueue(green: Green, options: StreamOptions): Queue {
  checkOptions('createStream', options, ['priority', 'nonBlocking']);
  const { context } = green;
  const { nonBlocking = true } = options;
  const priority = checkPriority(context, options.priority);
  if (!checkBoolean('nonBlocking', nonBlocking)) {
    throw wrongValue('nonBlocking', 'true for a stream of a green context', nonBlocking);
  }
  if (green.released) throw closedError('The green context');
  const handle = context.run(() =>
    cuGreenCtxStreamCreate(green.green, CU_STREAM_NON_BLOCKING, priority),
  );
  return new Queue(context, handle, green);
}

function foreignHandleOf(stream: unknown): bigint {
  if (typeof stream === 'string') {
    const which = checkOneOf('stream', stream, ['legacy', 'perThread']);
    return which === 'legacy' ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD;
  }
  if (Array.isArray(stream) && (stream.length !== 2 || stream[0] !== 0)) {
    throw wrongValue('stream', '[0, handle], as __cuda_stream__ gives', stream);
  }
  const handle = handleOf(Array.isArray(stream) ? stream[1] : stream);
  if (handle === undefined) throw wrongType('stream', 'a handle, or an object with one', stream);
  return handle;
}

export function borrowQueue(context: Context, stream: unknown, options: BorrowOptions): Queue {
  checkOptions('borrowStream', options, ['owner']);
  const { owner = stream } = options;
  // The handle of a default stream would not tell.
  const { gpu } = stream instanceof StreamOrdering ? queueOf(stream).context : context;
  if (gpu !== context.gpu) throw wrongDevice('The stream', gpu, context.gpu, 'borrower');
  return new BorrowedQueue(context, foreignHandleOf(stream) as CUstream, owner);
}
