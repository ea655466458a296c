import { Program } from '@cuda-ts/core';
import { stream } from './shared/stream.js';

export {
  cuStreamBeginCapture,
  CUstreamCaptureMode,
  cuStreamEndCapture,
} from '@cuda-ts/bindings/driver';
export {
  Device,
  DeviceMemoryResource,
  GraphMemoryResource,
  VirtualMemoryResource,
} from '@cuda-ts/core';
export { config, device, stream } from './shared/stream.js';

const code = await new Program('__global__ void touch(float* p) { *p = 1; }').compile();
await code.load(stream.device);
export const kernel = code.getKernel('touch');

const block = stream.allocate(2 ** 20);
const free = [block.address];
export const arena = {
  take: (byteLength: number) => (byteLength <= block.byteLength && free.pop()) || 0n,
  give: (address: bigint) => void free.push(address),
};
