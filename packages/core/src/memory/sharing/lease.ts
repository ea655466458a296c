// How an exporter learns that its importers are done. Each holds a shared lock on a small file of
// the exporter's, which the kernel drops even if the importer is killed. The file has two
// bytes: whether the exporter has closed, and whether anyone has ever imported. After an exporting
// worker has ended, native/ownership/ended_worker.cc in the bindings plays its part.
import type { CUmemoryPool } from '@cuda-ts/bindings/driver';
import {
  type AddressRange,
  closeDescriptor,
  createMemoryFile,
  noteLease,
  readByte,
  takeDescriptor,
  tryLock,
  writeByte,
} from '@cuda-ts/bindings/support';
import { hasCode, notPermitted, withCode } from '../../common/errors.js';
import { platform } from '../../common/platform/index.js';
import type { Context } from '../../context/context.js';
import { releaseWhen } from '../../context/release.js';

const flags = { revoked: 0, claimed: 1 };

/** Where an exporter's lease is found. */
export interface Origin {
  /** The exporter's process. */
  readonly pid: number;
  /** The lease's file descriptor there. */
  readonly fd: number;
  /** Unique to what was exported. */
  readonly id: string;
}

function isSet(fd: number, flag: number): boolean {
  return readByte(fd, flag) === 1;
}

function setFlag(fd: number, flag: number): void {
  writeByte(fd, flag, 1);
}

/** The exporter's side. */
export class Lease {
  readonly origin: Origin;
  readonly #context: Context;
  #revoked = false;

  /** It is for some addresses, or else for a pool, which importers need only while they open it. */
  constructor(context: Context, subject: AddressRange | CUmemoryPool) {
    const id = crypto.randomUUID();
    this.#context = context;
    const isPool = typeof subject === 'bigint';
    const fd = createMemoryFile(`cuda-ts-${id}`, isPool ? subject : undefined);
    if (!isPool) noteLease(fd, subject);
    this.origin = { pid: process.pid, fd, id };
  }

  /** Keeps an object from being collected while its first importer may be on the way. */
  keepUntilClaimed(owner: object): void {
    const isSettled = (): boolean => this.#revoked || isSet(this.origin.fd, flags.claimed);
    releaseWhen(this.#context, isSettled, () => owner);
  }

  /** Refuses further importers, and calls `release` when the present ones are done. Call once. */
  revoke(release: () => void): void {
    const [context, { fd }] = [this.#context, this.origin];
    this.#revoked = true;
    setFlag(fd, flags.revoked);
    releaseWhen(
      context,
      () => tryLock(fd, 'exclusive'),
      () => {
        closeDescriptor(fd);
        release();
      },
    );
  }
}

function gone({ pid }: Origin): TypeError {
  const message =
    `What was shared has been closed, or process ${pid} has ended or ${platform.outOfReach}. ` +
    'Keep it open until it has been imported';
  return withCode('ERR_CLOSED', new TypeError(message));
}

/** The importer's side. What was exported lasts until the returned function is called, once. */
export function claim(origin: Origin): () => void {
  const { pid, id } = origin;
  let fd: number | undefined;
  try {
    fd = platform.openMemoryFile(pid, origin.fd, `cuda-ts-${id}`);
    if (fd === undefined || !tryLock(fd, 'shared') || isSet(fd, flags.revoked)) throw gone(origin);
    setFlag(fd, flags.claimed);
  } catch (error) {
    if (fd !== undefined) closeDescriptor(fd);
    if (hasCode(error, 'ENOENT', 'ESRCH')) throw gone(origin);
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    throw notPermitted(`Only the same user can import from process ${pid}`, error);
  }
  const opened = fd;
  return () => closeDescriptor(opened);
}

/** Lends `work` our own copies of some of the exporter's file descriptors. Hold a claim meanwhile. */
export function withDescriptors<T>(
  pid: number,
  theirs: readonly number[],
  work: (ours: number[]) => T,
): T {
  const ours: number[] = [];
  try {
    for (const fd of theirs) ours.push(takeDescriptor(pid, fd));
    return work(ours);
  } catch (error) {
    if (!hasCode(error, 'EPERM', 'ENOSYS')) throw error;
    const message =
      `The system does not let this process take a file descriptor from process ${pid} ` +
      '(pidfd_getfd needs Linux 5.6 and the right to ptrace it). Hand the descriptor to the child ' +
      'in its stdio, or share memory from DeviceMemoryResource with { pooled: false }, which needs none';
    throw notPermitted(message, error);
  } finally {
    ours.forEach((fd) => closeDescriptor(fd));
  }
}
