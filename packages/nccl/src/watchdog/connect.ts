// NCCL connects ranks when a call first needs it, and that call blocks until the others have made it
// too. So all ranks make such calls while they join, off their own threads.
import type { CallThread } from '@cuda-ts/bindings';
import {
  type CUstream,
  CUstream_flags,
  cuStreamCreate,
  cuStreamDestroy,
  cuStreamSynchronize,
} from '@cuda-ts/bindings/driver';
import {
  ncclAllGather,
  ncclAllReduce,
  ncclBroadcast,
  type ncclComm_t,
  ncclDataType_t,
  ncclGroupEnd,
  ncclGroupSimulateEnd,
  ncclGroupStart,
  ncclRecv,
  ncclRedOp_t,
  ncclReduceScatter,
  ncclSend,
} from '@cuda-ts/bindings/nccl';
import type { Settings } from '../messages.js';
import { allToEnd } from './waits.js';

export type Thread = Pick<CallThread, 'call'>;

const float = ncclDataType_t.ncclFloat32;
const mostElements = 2 ** 32;
/** No simulated call reads it. */
const nowhere = 1n << 40n;

/**
 * Each algorithm has its own connections, and the choice depends on the collective, its size and its
 * op. A simulated call makes that choice and connects, with no memory and no kernel.
 */
async function connectCollectives(
  thread: Thread,
  comm: ncclComm_t,
  stream: CUstream,
): Promise<void> {
  const simulate = (queue: () => Promise<unknown>): Promise<void> =>
    allToEnd([thread.call(ncclGroupStart), queue(), thread.call(ncclGroupSimulateEnd)]);
  await simulate(() => thread.call(ncclBroadcast, nowhere, nowhere, 1, float, 0, comm, stream));
  for (let count = 1; count <= mostElements; count *= 4) {
    const data = [nowhere, nowhere, count, float] as const;
    await simulate(() => thread.call(ncclAllGather, ...data, comm, stream));
    // A switch can add but not multiply, so the two can take different algorithms.
    for (const op of [ncclRedOp_t.ncclSum, ncclRedOp_t.ncclProd]) {
      await simulate(() => thread.call(ncclAllReduce, ...data, op, comm, stream));
      await simulate(() => thread.call(ncclReduceScatter, ...data, op, comm, stream));
    }
  }
}

/** A simulation leaves these out, so each pair really sends, but no bytes. */
async function connectPairs(
  thread: Thread,
  comm: ncclComm_t,
  stream: CUstream,
  size: number,
): Promise<void> {
  const calls: Promise<unknown>[] = [thread.call(ncclGroupStart)];
  for (let peer = 0; peer < size; peer++) {
    calls.push(thread.call(ncclSend, 0n, 0, float, peer, comm, stream));
    calls.push(thread.call(ncclRecv, 0n, 0, float, peer, comm, stream));
  }
  await allToEnd([...calls, thread.call(ncclGroupEnd)]);
  await thread.call(cuStreamSynchronize, stream);
}

export async function connect(
  thread: Thread,
  comm: ncclComm_t,
  size: number,
  what: Settings['connect'],
): Promise<void> {
  const stream = await thread.call(cuStreamCreate, CUstream_flags.CU_STREAM_NON_BLOCKING);
  try {
    await connectCollectives(thread, comm, stream);
    if (what === 'all') await connectPairs(thread, comm, stream, size);
  } finally {
    await thread.call(cuStreamDestroy, stream);
  }
}
