// One checked call of a communicator, and how it is handed to NCCL.
import { inspect } from 'node:util';
import type { CUstream } from '@cuda-ts/bindings/driver';
import {
  ncclAllGather,
  ncclAllReduce,
  ncclAlltoAll,
  ncclBroadcast,
  type ncclComm_t,
  ncclDataType_t,
  ncclGather,
  ncclRecv,
  ncclReduce,
  ncclReduceScatter,
  ncclScatter,
  ncclSend,
} from '@cuda-ts/bindings/nccl';
import type { DType, StridedMemoryView, WorkScope } from '@cuda-ts/core';
import type { Reduction } from './dtypes.js';
import type { Call } from './messages.js';

type Reducing = 'allReduce' | 'reduce' | 'reduceScatter' | 'barrier';
type Moving = 'broadcast' | 'allGather' | 'allToAll' | 'gather' | 'scatter' | 'send' | 'recv';

export interface Operation {
  readonly name: Reducing | Moving;
  readonly source: StridedMemoryView | undefined;
  readonly result: StridedMemoryView | undefined;
  readonly dtype: DType;
  /** The elements of one rank's part, and their bytes. */
  readonly count: number;
  readonly byteLength: number;
  /** The root, the other end of a send or recv, or -1. */
  readonly peer: number;
  readonly reduction: Reduction | undefined;
  /** The addresses of the source and the result, from {@link place}. */
  from: bigint;
  to: bigint;
}

export function place(operation: Operation, scope: WorkScope): void {
  const { name, source, result } = operation;
  const to = result ? scope.write(result) : name === 'barrier' ? scope.scratch(1) : 0n;
  operation.from = source === result ? to : source ? scope.read(source) : 0n;
  operation.to = to;
}

export function issue(operation: Operation, comm: ncclComm_t, stream: CUstream): void {
  const { name, from, to, byteLength, peer, reduction } = operation;
  if (reduction) {
    const { type, op, unitBytes } = reduction;
    const count = byteLength / unitBytes;
    if (name === 'reduce') ncclReduce(from, to, count, type, op, peer, comm, stream);
    else if (name === 'reduceScatter') ncclReduceScatter(from, to, count, type, op, comm, stream);
    else ncclAllReduce(from, to, count, type, op, comm, stream);
    return;
  }
  // NCCL moves bytes whatever type it is told, so these suit every dtype, and ranks that name theirs.
  const byte = ncclDataType_t.ncclUint8;
  if (name === 'send') ncclSend(from, byteLength, byte, peer, comm, stream);
  else if (name === 'recv') ncclRecv(to, byteLength, byte, peer, comm, stream);
  else if (name === 'broadcast') ncclBroadcast(from, to, byteLength, byte, peer, comm, stream);
  else if (name === 'allGather') ncclAllGather(from, to, byteLength, byte, comm, stream);
  else if (name === 'allToAll') ncclAlltoAll(from, to, byteLength, byte, comm, stream);
  else if (name === 'gather') ncclGather(from, to, byteLength, byte, peer, comm, stream);
  else ncclScatter(from, to, byteLength, byte, peer, comm, stream);
}

export function describeData(count: number, dtype: DType): string {
  const options = { depth: null, breakLength: Infinity };
  return `${count} ${typeof dtype === 'string' ? dtype : inspect(dtype, options).slice(0, 400)}`;
}

export function callOf({ name, count, dtype, peer, reduction }: Operation): Call {
  if (name === 'barrier') return { name, data: '' };
  const data = ` of ${describeData(count, dtype)}`;
  if (name === 'send' || name === 'recv') return { name, peer, data };
  const notes = [reduction && `op ${reduction.name}`, peer >= 0 && `root ${peer}`].filter(Boolean);
  return { name, data: notes.length > 0 ? `${data} (${notes.join(', ')})` : data };
}
