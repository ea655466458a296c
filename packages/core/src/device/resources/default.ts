import { closedError, withCode, wrongValue } from '../../common/errors.js';
import type { Gpu } from '../../context/gpu.js';
import { chosenAllocators } from '../../memory/default-allocator.js';
import { gpuOf } from '../identity.js';
import { type StreamOrdering, streamOf } from '../streams/ordering.js';
import { allocatorFor, type CustomMemoryResource } from './custom.js';
import { builtInAllocatorOf, type MemoryResource } from './resource.js';

const what = 'device.memoryResource';

function chooseBuiltIn(gpu: Gpu, resource: MemoryResource): void {
  const allocator = builtInAllocatorOf(resource);
  const own = gpuOf(what, resource.device);
  if (own !== gpu) throw wrongValue(what, `a resource of device ${gpu.ordinal}`, resource);
  if (allocator?.readonly) {
    throw withCode('ERR_READ_ONLY', new TypeError(`${what} must give memory that can be written`));
  }
  chosenAllocators.set(gpu, () => {
    if (resource.closed) throw closedError(what);
    return allocator;
  });
}

function chooseCustom(gpu: Gpu, resource: CustomMemoryResource): void {
  // This checks it. The stream is not used before an allocation.
  allocatorFor(what, { resource }, undefined as unknown as StreamOrdering);
  chosenAllocators.set(gpu, (queue) => {
    const stream = streamOf(queue);
    return stream && allocatorFor(what, { resource }, stream);
  });
}

export function chooseDefaultResource(
  gpu: Gpu,
  resource: MemoryResource | CustomMemoryResource | undefined,
): void {
  if (resource === undefined) chosenAllocators.delete(gpu);
  else if (builtInAllocatorOf(resource)) chooseBuiltIn(gpu, resource as MemoryResource);
  else chooseCustom(gpu, resource as CustomMemoryResource);
}
