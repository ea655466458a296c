import * as nvml from '@cuda-ts/bindings/nvml';
import { call, type Steps } from '../../common/steps.js';
import { demand, startNvml } from '../library.js';
import { pciAddress } from '../spelling.js';
import { maskOf, namesInMask, namesOf } from '../values.js';
import { Subscription } from './subscription.js';
import { checkTypes } from './types.js';
import { type EventWatcher, registered, watch, type WatchOptions, watchSync } from './watcher.js';

/** The kernel's driver has taken a GPU on, or given one up. */
export interface DriverEvent {
  readonly type: 'bind' | 'unbind';
  /** The GPU's PCI address. One that is unbound has no `SystemDevice`. */
  readonly pciBusId: string;
}

const driverEventTypes = {
  bind: nvml.nvmlSystemEventTypeGpuDriverBind,
  unbind: nvml.nvmlSystemEventTypeGpuDriverUnbind,
};

function eventsOf({ eventType, gpuId }: nvml.nvmlSystemEventData_v1_t): DriverEvent[] {
  const pciBusId = pciAddress(gpuId >>> 16, (gpuId >>> 8) & 0xff, gpuId & 0xff);
  return namesInMask(driverEventTypes, eventType).map((type) => ({ type, pciBusId }));
}

function* subscribe(options: WatchOptions<DriverEvent['type']>): Steps<Subscription<DriverEvent>> {
  const types = checkTypes(options.types, driverEventTypes) ?? namesOf(driverEventTypes);
  const [action, eventTypes] = ['watch the driver', maskOf(driverEventTypes, types)];
  yield* startNvml();
  const { set } = yield* demand(action, call(nvml.nvmlSystemEventSetCreate));
  const subscription = new Subscription({
    wait: async (timeoutms) =>
      (await nvml.nvmlSystemEventSetWait.async({ set, timeoutms })).data.flatMap(eventsOf),
    free: () => nvml.nvmlSystemEventSetFree.async({ set }),
  });
  const registering = call(nvml.nvmlSystemRegisterEvents, { set, eventTypes });
  return yield* registered(subscription, demand(action, registering));
}

/** Starts to record GPUs that come and go. It needs driver 575. */
export function watchDriver(
  options: WatchOptions<DriverEvent['type']> = {},
): Promise<EventWatcher<DriverEvent>> {
  return watch('watchDriver', subscribe(options), options);
}

/** The twin of {@link watchDriver} that blocks while it starts. */
export function watchDriverSync(
  options: WatchOptions<DriverEvent['type']> = {},
): EventWatcher<DriverEvent> {
  return watchSync('watchDriverSync', subscribe(options), options);
}
