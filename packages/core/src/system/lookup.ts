// Finds NVML's devices, and reads the properties of each that never change.
import * as nvml from '@cuda-ts/bindings/nvml';
import { checkInteger } from '../common/checks.js';
import { withCode, wrongType, wrongValue } from '../common/errors.js';
import { call, ignoreErrors, type Steps } from '../common/steps.js';
import { findGpu, initialize, meansNoGpu } from '../context/gpu.js';
import { Device } from '../device.js';
import { bareUuid, parsePciAddress } from './identifiers.js';
import { required, startNvml, unsupported } from './library.js';
import { NvmlDevice } from './nvml-device.js';
import { collect, upTo } from './values.js';

export interface Identity {
  readonly handle: nvml.nvmlDevice_t;
  readonly index: number;
  readonly uuid: string;
  readonly name: string;
  readonly pciBusId: string | undefined;
  /** For a MIG device, its GPU. */
  readonly parent: Identity | undefined;
}

const missing = ['NVML_ERROR_NOT_FOUND', 'NVML_ERROR_INVALID_ARGUMENT'];

function notFound(what: string): RangeError {
  return withCode('ERR_DEVICE_NOT_FOUND', new RangeError(`NVML lists no device with ${what}`));
}

export function* identify(handle: nvml.nvmlDevice_t): Steps<Identity> {
  const isMig = yield* ignoreErrors(unsupported, call(nvml.nvmlDeviceIsMigDeviceHandle, handle));
  const parent = isMig
    ? yield* identify(yield* call(nvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle, handle))
    : undefined;
  const pci = isMig ? undefined : yield* new NvmlDevice(handle).query(nvml.nvmlDeviceGetPciInfo);
  return {
    handle,
    index: yield* call(nvml.nvmlDeviceGetIndex, handle),
    uuid: yield* call(nvml.nvmlDeviceGetUUID, handle),
    name: yield* call(nvml.nvmlDeviceGetName, handle),
    pciBusId: pci ? parsePciAddress(pci.busId) : parent?.pciBusId,
    parent,
  };
}

/** CUDA's UUIDs do not say whether they are a GPU's or a MIG device's. */
function* handleWithUuid(uuid: string, prefixes = ['GPU-', 'MIG-']): Steps<nvml.nvmlDevice_t> {
  yield* startNvml();
  for (const prefix of prefixes) {
    const handle = yield* ignoreErrors(
      missing,
      call(nvml.nvmlDeviceGetHandleByUUID, prefix + uuid),
    );
    if (handle) return handle;
  }
  throw notFound(`the UUID ${uuid}`);
}

function* countOrFail(): Steps<number> {
  yield* startNvml();
  return yield* call(nvml.nvmlDeviceGetCount);
}

function* handleOf(which: unknown): Steps<nvml.nvmlDevice_t> {
  if (typeof which === 'number') {
    const index = checkInteger('which', which);
    const count = yield* countOrFail();
    if (index >= count) throw notFound(`the index ${index}: it has ${count}`);
    return yield* call(nvml.nvmlDeviceGetHandleByIndex, index);
  }
  if (findGpu(which)) return yield* handleWithUuid((which as Device).uuid);
  const expected = 'an index, a UUID, a PCI address or a Device';
  if (typeof which !== 'string') throw wrongType('which', expected, which);
  const [uuid, address] = [bareUuid(which), parsePciAddress(which)];
  if (uuid) return yield* handleWithUuid(uuid);
  if (!address) throw wrongValue('which', expected, which);
  yield* startNvml();
  const handle = yield* ignoreErrors(missing, call(nvml.nvmlDeviceGetHandleByPciBusId, address));
  if (!handle) throw notFound(`the PCI address ${address}`);
  return handle;
}

export function* find(which: unknown): Steps<Identity> {
  return yield* identify(yield* handleOf(which));
}

export function* countDevices(): Steps<number> {
  const noDriver = ['ERR_CUDA_NOT_FOUND', 'NVML_ERROR_DRIVER_NOT_LOADED'];
  return (yield* ignoreErrors(noDriver, countOrFail())) ?? 0;
}

export function* listDevices(options: { nearCpu?: unknown }): Steps<Identity[]> {
  const { nearCpu } = options;
  const cpu = nearCpu === undefined ? undefined : checkInteger('nearCpu', nearCpu, 0, 2 ** 32 - 1);
  const count = yield* countDevices();
  if (count > 0 && cpu !== undefined) {
    const near = call(nvml.nvmlSystemGetTopologyGpuSet, cpu);
    return yield* collect(yield* required('find the GPUs near a CPU', near), identify);
  }
  // The count includes the GPUs that a control group keeps from this process.
  const handles = yield* collect(upTo(count), (index) =>
    ignoreErrors(['NVML_ERROR_NO_PERMISSION'], call(nvml.nvmlDeviceGetHandleByIndex, index)),
  );
  return yield* collect(handles, identify);
}

export function* listMigDevices(gpu: NvmlDevice): Steps<Identity[]> {
  const mode = yield* gpu.query(nvml.nvmlDeviceGetMigMode);
  if (gpu.isMig || mode?.currentMode !== nvml.NVML_DEVICE_MIG_ENABLE) return [];
  const slots = (yield* gpu.number(nvml.nvmlDeviceGetMaxMigDeviceCount)) ?? 0;
  const handles = yield* collect(upTo(slots), (slot) =>
    gpu.optional.query(nvml.nvmlDeviceGetMigDeviceHandleByIndex, slot),
  );
  return yield* collect(handles, identify);
}

/** A MIG device is looked up each time: NVML gives a destroyed one's handle to its successor. */
export function* nvmlDeviceOf({ handle, uuid, parent }: Identity): Steps<NvmlDevice> {
  if (!parent) return new NvmlDevice(handle);
  return new NvmlDevice(yield* handleWithUuid(uuid, ['']), true);
}

export function* cudaDeviceOf({ uuid }: Identity): Steps<Device | undefined> {
  try {
    yield* initialize();
  } catch (error) {
    if (meansNoGpu(error)) return undefined;
    throw error;
  }
  return Device.all().find((device) => device.uuid === bareUuid(uuid));
}
