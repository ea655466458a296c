// The arguments that the libraries' functions have in common.
import type { DeviceArray } from '@cuda-ts/core';
import type { Session } from './session.js';

/** For an array with `each` elements for every matrix: the address of those of any one. */
export function addressesIn(
  session: Session,
  array: DeviceArray,
  each: number,
): (index: number) => bigint {
  const start = session.address(array);
  return (index) => start + BigInt(index * each * array.itemSize);
}

/** Some batched forms put the batch along a grid's axis, which ends at 65,535. */
export function chunksOf(count: number): [first: number, length: number][] {
  const most = 2 ** 15;
  return Array.from({ length: Math.ceil(count / most) }, (_, i) => [
    i * most,
    Math.min(most, count - i * most),
  ]);
}

interface Sizes {
  readonly workspaceInBytesOnDevice: number | bigint;
  readonly workspaceInBytesOnHost: number | bigint;
}

/** As the arguments of one of cuSOLVER's 64-bit functions. */
export function workspaceOf(session: Session, sizes: Sizes): [bigint, number, Uint8Array] {
  const onDevice = Number(sizes.workspaceInBytesOnDevice);
  const address = session.address(session.job.temporary([onDevice], 'uint8'));
  return [address, onDevice, new Uint8Array(Number(sizes.workspaceInBytesOnHost))];
}

/** The same for the older functions, which count it in elements. */
export function elements(session: Session, length: number): [bigint, number] {
  return [session.address(session.job.temporary([length], session.dtype)), length];
}

/** For a function whose `info` can only tell of a bad argument, as its status does. */
export function unreadInfo(session: Session): bigint {
  return session.address(session.job.temporary([1], 'int32'));
}
