// Uploads and downloads. One that fits a staging buffer is a single copy on the caller's stream
// (small.ts), and any other goes in chunks on a private stream (pipeline.ts).
import type { Allocator } from '../allocation/block.js';
import { pendingTransfers } from '../allocation/transfers.js';
import { closedError, wrongType } from '../common/errors.js';
import { asStep, type Step, type Steps } from '../common/steps.js';
import type { Context } from '../context/context.js';
import type { BufferSlice } from '../memory/buffer.js';
import { type DeviceArray, newArray } from '../memory/device-array.js';
import { hostRegionLike } from '../views/clone.js';
import { type DType, elementType } from '../views/dtype.js';
import { sizeOf } from '../views/layout.js';
import { anyRegionOf, type Region, regionOf } from '../views/region.js';
import { type DTypeOf, newTypedArray, type TypedArray } from '../views/typed-arrays.js';
import { StridedMemoryView } from '../views/view.js';
import { spansMeet } from '../views/overlap.js';
import { copyLayout, endOf, needsLoading } from '../work/copy.js';
import { matchEnds, type Operand } from '../work/operand.js';
import type { StreamScope } from '../work/scope.js';
import { conversionOf, type Direction, Packing } from './packing.js';
import { downloadInChunks, uploadInChunks } from './pipeline.js';
import { plainArrayRegion } from './plain-array.js';
import { downloadTypedArray, transferSmall, uploadTypedArray } from './small.js';
import { slabBytes, takeStagingBuffer } from './staging.js';

/** Memory that JavaScript can read: its own, or a view or buffer that is pinned or managed. */
export type HostData = TypedArray | StridedMemoryView | BufferSlice;

/** Where a transfer goes. */
export interface TransferOptions<Into> {
  /** Existing memory of the same type and shape, which is then the result. */
  readonly into?: Into | undefined;
}

/** `Into` if a transfer was given one, and otherwise what it makes. */
export type TransferResult<Into, Made> = [Into] extends [never] ? Made : Into;

/** The array that uploading `Source` makes, if need be converted to `To`. */
export type Uploaded<
  Source extends HostData | readonly unknown[],
  To extends DType = never,
> = DeviceArray<
  [To] extends [never]
    ? Source extends TypedArray
      ? DTypeOf<Source>
      : Source extends StridedMemoryView<infer D>
        ? D
        : 'uint8'
    : To
>;

const expectations = {
  host: 'a typed array or a view of host memory',
  device: 'a DeviceArray, a view of one or a CudaBuffer',
};

export function transferOperand(side: 'host' | 'device', what: string, value: unknown): Operand {
  const region = anyRegionOf(what, value);
  if (!region || !(side === 'host' ? region.isHostAccessible : region.device)) {
    throw wrongType(what, expectations[side], value);
  }
  if (region.storage?.closed) throw closedError(what);
  return { what, value, region };
}

/** The source of an upload, and the type of its elements when they arrive. */
export function uploadSource(
  source: unknown,
  dtype: unknown,
  into: Region | undefined,
): [Operand, Region['type']] {
  if (Array.isArray(source)) {
    const type = dtype === undefined ? into?.type : elementType('dtype', dtype);
    return [{ what: 'source', value: source, region: plainArrayRegion(source, type) }, type];
  }
  const from = transferOperand('host', 'source', source);
  const own = from.region.type;
  if (dtype !== undefined && !own) throw wrongType('source', 'typed, to be converted', source);
  const type = dtype === undefined ? own : elementType('dtype', dtype);
  conversionOf(own, type);
  return [from, type];
}

export function hostArrayLike(region: Region): unknown {
  return (
    newTypedArray(region.dtype, sizeOf(region.shape)) ??
    new StridedMemoryView(hostRegionLike(region))
  );
}

/** `allocator` makes the result if there is no `into`. The step must be begun at once. */
export function upload(
  scope: StreamScope,
  source: unknown,
  into: unknown,
  dtype: unknown,
  allocator: Allocator,
  isSync: boolean,
): Step<unknown> {
  const small = dtype === undefined && uploadTypedArray(scope.stream, source, into, allocator);
  if (small) return small;
  const discard = into === undefined ? (made: unknown) => (made as DeviceArray).close() : undefined;
  const from = uploadSource(source, dtype, regionOf(into));
  return asStep(uploadAny(scope, from, into, allocator, isSync), discard);
}

function* uploadAny(
  scope: StreamScope,
  [from, type]: [Operand, Region['type']],
  into: unknown,
  allocator: Allocator,
  isSync: boolean,
): Steps<unknown> {
  const made =
    into === undefined
      ? newArray(scope.stream, from.region.shape, type?.dtype ?? 'uint8', allocator)
      : undefined;
  try {
    const ends = matchEnds(from, transferOperand('device', 'into', made ?? into), type);
    yield* transfer(scope, 'upload', ...ends, isSync);
    return made ?? into;
  } catch (error) {
    made?.close();
    throw error;
  }
}

/** The step must be begun at once. */
export function download(
  scope: StreamScope,
  source: unknown,
  into: unknown,
  isSync: boolean,
): Step<unknown> {
  return (
    downloadTypedArray(scope.stream, source, into) ??
    asStep(downloadAny(scope, source, into, isSync))
  );
}

function* downloadAny(
  scope: StreamScope,
  source: unknown,
  into: unknown,
  isSync: boolean,
): Steps<unknown> {
  const from = transferOperand('device', 'source', source);
  const result = into === undefined ? hostArrayLike(from.region) : into;
  const ends = matchEnds(from, transferOperand('host', 'into', result));
  yield* transfer(scope, 'download', ...ends, isSync);
  return result;
}

/** Pinned and managed memory need no staging, unless the CPU has to convert or to wait. */
function isPlainCopy(context: Context, from: Region, to: Region): boolean {
  if (!from.device || !to.device || from.type?.key !== to.type?.key) return false;
  if (pendingTransfers.has(from.device) || pendingTransfers.has(to.device)) return false;
  return !spansMeet(from, to) && !needsLoading(context, endOf(from), endOf(to), to.itemSize);
}

/** Between regions of one shape. If it `isSync`, the caller cannot change either meanwhile. */
export function* transfer(
  scope: StreamScope,
  direction: Direction,
  from: Region,
  to: Region,
  isSync: boolean,
): Steps<void> {
  const { stream, context } = scope;
  const isUpload = direction === 'upload';
  const [host, device] = isUpload ? [from, to] : [to, from];
  stream.checkUsable();
  from.device?.checkFor(context, 'source');
  to.device?.checkFor(context, 'into');
  from.device?.prepareFor(stream, !isSync);
  to.device?.prepareFor(stream, !isSync);
  if (from.device) from.order(stream, false);
  if (to.device) to.order(stream, true);
  if (to.byteLength === 0) return;
  if (isPlainCopy(context, from, to)) {
    scope.run(() => copyLayout(scope, endOf(from), endOf(to), to.itemSize));
    return yield* stream.untilDone();
  }

  const packing = new Packing(direction, host, device);
  const canQueueNow = (isSync && !isUpload) || packing.canQueueNow(context);
  // Pinned or managed memory has to wait for its turn, and a plain array to be encoded.
  const isHostReady = !host.device && !host.source.encode;
  const fits = canQueueNow && isHostReady && packing.byteLength <= slabBytes;
  const staging = fits ? takeStagingBuffer(context, packing.byteLength) : undefined;
  const releaseHost = host.storage?.retain();
  try {
    if (staging) yield* transferSmall(scope, packing, staging);
    else if (isUpload) yield* uploadInChunks(stream, packing);
    else yield* downloadInChunks(scope, packing, isSync, canQueueNow);
  } finally {
    releaseHost?.();
  }
}
