import { owned } from '@cuda-ts/bindings';
import {
  cusparseCreate,
  cusparseDestroy,
  type cusparseHandle_t,
  cusparseSetStream,
} from '@cuda-ts/bindings/cusparse';
import type { Device, Stream } from '@cuda-ts/core';
import { callOn, type Steps } from '@cuda-ts/core/steps';
import { destroyLater } from '../engine/background.js';
import { Cache } from '../engine/cache.js';

const create = owned(cusparseCreate);

function destroy(handle: cusparseHandle_t, device: Device): void {
  destroyLater(device, cusparseDestroy, handle);
}

const shared = new Cache({ release: destroy });

/** For calls on this thread. Each sets its stream and brings its workspace, so they can share one. */
export function sharedHandle(device: Device): Steps<cusparseHandle_t> {
  return shared.obtain(device, '', () => callOn(device, create));
}

/** Those that no background call is using, for each device. */
const spare: (cusparseHandle_t | undefined)[] = [];

/** For calls in the background, during which no one else may change the handle's stream. */
export function* withOwnHandle<Result>(
  stream: Stream,
  body: (handle: cusparseHandle_t) => Steps<Result>,
): Steps<Result> {
  const { device } = stream;
  let handle = spare[device.ordinal];
  spare[device.ordinal] = undefined;
  handle ??= yield* callOn(device, create);
  try {
    cusparseSetStream(handle, stream.handle);
    return yield* body(handle);
  } finally {
    if (spare[device.ordinal]) destroy(handle, device);
    else spare[device.ordinal] = handle;
  }
}
