import { show, withCode, wrongType, wrongValue } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import type { Queue } from '../context/queue.js';
import { sizeOf } from '../views/layout.js';
import { anyRegionOf, type Region } from '../views/region.js';
import { isTypedArray, constructorOf, type TypedArray } from '../views/typed-arrays.js';
import { StridedMemoryView } from '../views/view.js';
import type { Allocation } from './allocation.js';
import { newArray } from './device-array.js';
import { copyToDevice, copyToHost, type Transfer } from './staged-copy.js';

const expectations = {
  host: 'a typed array or a view of host memory',
  device: 'a DeviceArray, a view of one or a CudaBuffer',
};

function regionIn(place: 'host' | 'device', what: string, value: unknown): Region {
  const region = anyRegionOf(what, value);
  if (!region?.source[place]) throw wrongType(what, expectations[place], value);
  if (region.contiguous) return region;
  const message = `${what} must be contiguous, but got ${show(value)}`;
  throw withCode('ERR_NOT_CONTIGUOUS', new TypeError(message));
}

/** Typed arrays are flat and buffers untyped, so each is held only to what it can say. */
function checkFit(source: Region, into: Region, values: [unknown, unknown]): void {
  const typed = source.type && into.type;
  const shaped = typed && !values.some(isTypedArray);
  if (into.readonly) throw withCode('ERR_READ_ONLY', new TypeError('into is read-only'));
  if (
    source.byteLength !== into.byteLength ||
    (typed && source.type?.name !== into.type?.name) ||
    (shaped && source.shape.join() !== into.shape.join())
  ) {
    throw wrongValue('into', `of the same type and shape as ${show(values[0])}`, values[1]);
  }
}

function between(queue: Queue, host: Region, device: Region): Transfer {
  return {
    queue,
    host: host.source.host as TypedArray,
    hostOffset: host.byteOffset,
    device: device.address,
    byteLength: device.byteLength,
  };
}

function use(queue: Queue, what: string, region: Region): Allocation {
  const allocation = region.source.device as Allocation;
  queue.checkUsable();
  allocation.useOn(queue, what);
  return allocation;
}

function* fill(queue: Queue, host: Region, device: Region): Steps<void> {
  yield* copyToDevice(between(queue, host, device), use(queue, 'into', device));
}

export function* upload(queue: Queue, source: unknown, into: unknown): Steps<unknown> {
  const host = regionIn('host', 'source', source);
  if (into !== undefined) {
    const device = regionIn('device', 'into', into);
    checkFit(host, device, [source, into]);
    yield* fill(queue, host, device);
    return into;
  }
  const array = newArray(queue, host.shape, host.dtype, 'arbitrary');
  try {
    yield* fill(queue, host, regionIn('device', 'into', array));
    return array;
  } catch (error) {
    array.close();
    throw error;
  }
}

function hostArrayLike({ dtype, shape, byteLength }: Region): unknown {
  return (
    (constructorOf(dtype) &&
      new (constructorOf(dtype) as new (n: number) => unknown)(sizeOf(shape))) ??
    StridedMemoryView.from(new Uint8Array(byteLength), { dtype, shape })
  );
}

export function* download(
  queue: Queue,
  source: unknown,
  into: unknown,
  blocks: boolean,
): Steps<unknown> {
  const device = regionIn('device', 'source', source);
  const result = into === undefined ? hostArrayLike(device) : into;
  const host = regionIn('host', 'into', result);
  checkFit(device, host, [source, result]);
  use(queue, 'source', device);
  yield* copyToHost(between(queue, host, device), blocks);
  return result;
}
