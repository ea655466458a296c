import * as nvml from '@cuda-ts/bindings/nvml';
import { checkArray } from '../../common/checks.js';
import { notSupported, show, wrongValue } from '../../common/errors.js';
import { call, type Steps } from '../../common/steps.js';
import { identityOf, type SystemDevice } from '../device.js';
import { demand } from '../library.js';
import { Probe } from '../probe.js';
import { maskOf, nameOf, numberOf } from '../values.js';
import { Subscription } from './subscription.js';
import { checkTypes, type DeviceEventType, deviceEventTypes, readEventTypes } from './types.js';
import { type EventWatcher, watch, type WatchOptions, watchSync } from './watcher.js';

/** Something that has happened to a GPU. */
export interface DeviceEvent {
  /** One of the `types` that are watched. */
  readonly type: DeviceEventType;
  /** The watched GPU, also if one of its MIG devices caused the event. */
  readonly device: SystemDevice;
  /** For `'xid'`, the number that NVIDIA's catalogue lists the error under, or 999 if unknown. */
  readonly xid?: number;
  /** What NVML sent with it, which for most types is 0. */
  readonly data: bigint;
  /** Under MIG, the GPU instance that caused it. */
  readonly gpuInstanceId?: number;
  /** Under MIG, the compute instance that caused it. */
  readonly computeInstanceId?: number;
}

type Watched = ReadonlyMap<nvml.nvmlDevice_t, SystemDevice>;

function checkDevices(devices: unknown): Watched {
  const check = (what: string, device: unknown): [nvml.nvmlDevice_t, SystemDevice] => {
    const { handle, parent } = identityOf(what, device);
    if (parent) throw wrongValue(what, 'a whole GPU', device, "Watch a MIG device's parent");
    return [handle, device as SystemDevice];
  };
  if (!Array.isArray(devices)) return new Map([check('devices', devices)]);
  if (devices.length === 0) throw wrongValue('devices', 'a list of at least one', devices);
  return new Map(checkArray('devices', devices, check));
}

function eventsOf(data: nvml.nvmlEventData_t, watched: Watched): DeviceEvent[] {
  const [type, device] = [nameOf(deviceEventTypes, data.eventType), watched.get(data.device)];
  // Either is missing only from a wait that has woken with nothing that was asked for.
  if (!type || !device) return [];
  return [
    {
      type,
      device,
      xid: type === 'xid' ? Number(data.eventData) : undefined,
      data: data.eventData,
      gpuInstanceId: numberOf(data.gpuInstanceId),
      computeInstanceId: numberOf(data.computeInstanceId),
    },
  ];
}

function* register(
  set: nvml.nvmlEventSet_t,
  [handle, device]: [nvml.nvmlDevice_t, SystemDevice],
  types: DeviceEventType[] | undefined,
): Steps<void> {
  const probe = new Probe(handle, false);
  const supported = (yield* readEventTypes(probe)) ?? [];
  const lacking = types?.filter((type) => !supported.includes(type)).map(show);
  if (supported.length === 0 || lacking?.length) {
    throw notSupported(`GPU ${device.index} cannot report ${lacking?.join(', ') ?? 'events'}`);
  }
  const mask = maskOf(deviceEventTypes, types ?? supported);
  yield* probe.demand(`watch GPU ${device.index}`, nvml.nvmlDeviceRegisterEvents, mask, set);
}

function* subscribe(
  devices: unknown,
  options: WatchOptions<DeviceEventType>,
): Steps<Subscription<DeviceEvent>> {
  const [watched, types] = [checkDevices(devices), checkTypes(options.types, deviceEventTypes)];
  const set = yield* demand('watch for events', call(nvml.nvmlEventSetCreate));
  const subscription = new Subscription({
    wait: async (timeout) => eventsOf(await nvml.nvmlEventSetWait.async(set, timeout), watched),
    free: () => nvml.nvmlEventSetFree.async(set),
  });
  try {
    for (const each of watched) yield* register(set, each, types);
  } catch (error) {
    subscription.close();
    throw error;
  }
  return subscription;
}

/** Starts to record the events of one GPU or several. None is missed once this has resolved. */
export function watchDevices(
  devices: SystemDevice | readonly SystemDevice[],
  options: WatchOptions<DeviceEventType> = {},
): Promise<EventWatcher<DeviceEvent>> {
  return watch('watchDevices', subscribe(devices, options), options);
}

/** The twin of {@link watchDevices} that blocks while it starts. */
export function watchDevicesSync(
  devices: SystemDevice | readonly SystemDevice[],
  options: WatchOptions<DeviceEventType> = {},
): EventWatcher<DeviceEvent> {
  return watchSync('watchDevicesSync', subscribe(devices, options), options);
}
