import { closedError, wrongType } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import type { Queue } from '../context/queue.js';
import { hostRegionLike } from '../views/clone.js';
import { elementType } from '../views/dtype.js';
import { sizeOf } from '../views/layout.js';
import { anyRegionOf, type Region } from '../views/region.js';
import { newTypedArray } from '../views/typed-arrays.js';
import { StridedMemoryView } from '../views/view.js';
import type { Allocation } from './allocation.js';
import { hasBacklog, useInTurn } from './copy/backlog.js';
import { copyRegion, spansMeet, use } from './copy/copy.js';
import { endOf, needsLoading } from './copy/enqueue.js';
import { fit, type Side } from './copy/fit.js';
import { conversionOf, routeBetween } from './copy/route.js';
import { QueueSink } from './copy/sink.js';
import { newArray } from './device-array.js';
import { copyToDevice, copyToHost } from './staged-copy.js';

const expectations = {
  host: 'a typed array or a view of host memory',
  device: 'a DeviceArray, a view of one or a CudaBuffer',
};

export function sideIn(place: 'host' | 'device', what: string, value: unknown): Side {
  const region = anyRegionOf(what, value);
  if (!region || !(place === 'host' ? region.isHostAccessible : region.device)) {
    throw wrongType(what, expectations[place], value);
  }
  if (region.storage?.closed) throw closedError(what);
  return { what, value, region };
}

/** Pinned and managed memory need no staging, unless the CPU has to convert or wait. */
function goesDirect(queue: Queue, from: Region, to: Region): boolean {
  if (!from.device || !to.device || from.type?.key !== to.type?.key) return false;
  if ([from, to].some(({ device }) => hasBacklog(device as Allocation))) return false;
  return !spansMeet(from, to) && !needsLoading(queue, endOf(from), endOf(to), to.itemSize);
}

export function* transfer(
  queue: Queue,
  way: 'in' | 'out',
  [from, to]: [Region, Region],
  blocks: boolean,
): Steps<void> {
  const [host, device] = way === 'in' ? [from, to] : [to, from];
  const [hostName, deviceName] = way === 'in' ? ['source', 'into'] : ['into', 'source'];
  queue.checkUsable();
  if (host.device) use(queue, hostName, host);
  if (blocks) use(queue, deviceName, device);
  else useInTurn(device.device as Allocation, queue, deviceName);
  if (to.byteLength === 0) return;
  if (goesDirect(queue, from, to)) {
    copyRegion(new QueueSink(queue), from, to);
    return yield* queue.drain();
  }
  const route = routeBetween(queue, host, device);
  const release = host.storage?.retain();
  try {
    yield* way === 'in' ? copyToDevice(route) : copyToHost(route, blocks);
  } finally {
    release?.();
  }
}

/** The source of an upload, and the type of its elements when they arrive. */
export function uploadedSide(source: unknown, dtype: unknown): [Side, Region['type']] {
  const from = sideIn('host', 'source', source);
  const own = from.region.type;
  if (dtype !== undefined && !own) throw wrongType('source', 'typed, to be converted', source);
  const type = dtype === undefined ? own : elementType('dtype', dtype);
  conversionOf(own, type);
  return [from, type];
}

export function* upload(
  queue: Queue,
  source: unknown,
  { into, dtype }: { readonly into?: unknown; readonly dtype?: unknown },
  blocks: boolean,
): Steps<unknown> {
  const [from, type] = uploadedSide(source, dtype);
  const made =
    into === undefined
      ? newArray(queue, from.region.shape, type?.dtype ?? 'uint8', 'arbitrary')
      : undefined;
  try {
    yield* transfer(queue, 'in', fit(from, sideIn('device', 'into', made ?? into), type), blocks);
    return made ?? into;
  } catch (error) {
    made?.close();
    throw error;
  }
}

export function hostArrayLike(region: Region): unknown {
  return (
    newTypedArray(region.dtype, sizeOf(region.shape)) ??
    new StridedMemoryView(hostRegionLike(region))
  );
}

export function* download(
  queue: Queue,
  source: unknown,
  into: unknown,
  blocks: boolean,
): Steps<unknown> {
  const from = sideIn('device', 'source', source);
  const result = into === undefined ? hostArrayLike(from.region) : into;
  yield* transfer(queue, 'out', fit(from, sideIn('host', 'into', result)), blocks);
  return result;
}
