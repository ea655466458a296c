// A worker that is terminated runs no more JavaScript, so the addon lists what core has made in
// each. When the worker ends, a native thread releases all that is still listed, after its work.
import type { Addon } from '../addon-types.js';
import type * as Driver from '../generated/driver.js';
import { driverIdentity } from '../generated/driver-identity.js';
import { Library } from '../library.js';

const driver = new Library(driverIdentity, true);

/** The addon that has the driver, and with it the lists. */
export function driverAddon(): Addon {
  return driver.open().addon;
}

// Keep these in step with native/ownership/tracking.cc.
const makers = [
  'cuArray3DCreate',
  'cuEventCreate',
  'cuGraphCreate',
  'cuGraphInstantiateWithParams',
  'cuGreenCtxCreate',
  'cuGreenCtxStreamCreate',
  'cuIpcOpenEventHandle',
  'cuIpcOpenMemHandle',
  'cuLibraryLoadData',
  'cuMemAddressReserve',
  'cuMemAlloc',
  'cuMemAllocFromPoolAsync',
  'cuMemAllocManaged',
  'cuMemCreate',
  'cuMemExportToShareableHandle',
  'cuMemHostAlloc',
  'cuMemImportFromShareableHandle',
  'cuMemMap',
  'cuMemPoolCreate',
  'cuMemPoolExportToShareableHandle',
  'cuMemPoolImportFromShareableHandle',
  'cuMemPoolImportPointer',
  'cuMipmappedArrayCreate',
  'cuStreamCreate',
  'cuStreamCreateWithPriority',
  'cuSurfObjectCreate',
  'cuTexObjectCreate',
] as const;

/**
 * The driver's functions, but what they make ends with the worker that made it. The ordinary
 * functions release it sooner. The two that export are only for file descriptors.
 */
const ownedDriver = Object.fromEntries(
  makers.map((name) => [name, driver.blockingFunction(name)]),
) as Pick<typeof Driver, (typeof makers)[number]>;
export { ownedDriver as owned };

/** The addresses that must stay valid while someone outside this worker uses a resource. */
export interface AddressRange {
  readonly start: bigint;
  readonly size: bigint;
}

/** The kinds of resource that JavaScript names. */
export type OwnedKind =
  'lease' | 'borrowedStream' | 'poolMemory' | 'pool' | 'ipcMemory' | 'nvmlEventSet';

/** Lists what a graph's run has left allocated, until `cuMemFreeAsync` is called for it. */
export function ownGraphMemory(context: Driver.CUcontext, address: bigint): void {
  driverAddon().addOwned('poolMemory', address, context, address, 1n);
}

/** Lists someone else's stream as having this worker's work, until the returned function is called. */
export function noteBorrowedStream(context: Driver.CUcontext, stream: bigint): () => void {
  driverAddon().addOwned('borrowedStream', stream, context, 0n, 0n);
  return () => driverAddon().removeOwned('borrowedStream', stream);
}

/** Lists an event set of NVML's, until the returned function is called. */
export function ownNvmlEventSet(set: bigint): () => void {
  // A container can have NVML without the driver's library.
  const { addon } = new Library({ name: 'nvml', file: 'nvml', statuses: {} }).open();
  addon.addOwned('nvmlEventSet', set, null, 0n, 0n);
  return () => addon.removeOwned('nvmlEventSet', set);
}

/** Has a range outlast this worker for as long as importers lock the file, until that is closed. */
export function noteLease(fd: number, { start, size }: AddressRange): void {
  driverAddon().addOwned('lease', BigInt(fd), null, start, size);
}

/**
 * Counts one more holder of an import, across all threads, and calls `open` for the first. `close`
 * is called for the last, unless that is a worker which ends. Other threads are kept out of both.
 */
export function openImport(
  kind: OwnedKind,
  key: string,
  context: Driver.CUcontext,
  open: () => bigint,
  close: (handle: bigint) => void,
): { handle: bigint; release: () => void } {
  const handle = driverAddon().openImport(kind, key, context, open);
  return { handle, release: () => driverAddon().closeImport(kind, handle, () => close(handle)) };
}

/** Has pinned memory from {@link owned} pass to another thread when this worker ends. */
export function keepStaging(context: Driver.CUcontext, address: bigint, byteLength: number): void {
  driverAddon().keepStaging(context, address, byteLength);
}

/** Takes over such memory, if there is some of that size. No copy is using it any more. */
export function takeSpareStaging(
  context: Driver.CUcontext,
  byteLength: number,
): bigint | undefined {
  return driverAddon().takeSpareStaging(context, byteLength);
}

let releasedSoFar = 0;

/**
 * Releases now what ended workers have left and no work is using. With `evenIfBusy` that includes
 * what blocks behind running kernels. Returns whether any has been released since the last call.
 */
export function flushEndedWorkers(evenIfBusy: boolean): boolean {
  const before = releasedSoFar;
  releasedSoFar = driverAddon().flushEndedWorkers(evenIfBusy);
  return releasedSoFar > before;
}
