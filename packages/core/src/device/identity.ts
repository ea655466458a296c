import { wrongType } from '../common/errors.js';
import { runSync } from '../common/steps.js';
import type { Context } from '../context/context.js';
import type { Gpu } from '../context/gpu.js';
import type { GreenContext } from './green/context.js';

export const greenContextsOfStreams = new WeakMap<object, GreenContext>();

/** Lets the files that `Device` itself imports tell a device from a look-alike. */
export const gpusOfDevices = new WeakMap<object, Gpu>();

export function gpuOf(what: string, device: unknown): Gpu {
  const gpu = gpusOfDevices.get(device as object);
  if (!gpu) throw wrongType(what, 'a Device', device);
  return gpu;
}

export function contextOf(device: unknown): Context {
  const context = runSync(gpuOf('device', device).context());
  context.throwIfLost();
  return context;
}
