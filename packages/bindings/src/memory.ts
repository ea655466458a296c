import { anyAddon } from './addon.js';
import type { Bytes } from './types.js';

/** Fills `target` from host memory at an address, such as one from `cuMemAllocHost`, and returns it. */
export function readHostMemory<Target extends Bytes>(address: bigint, target: Target): Target {
  return anyAddon().readHostMemory(address, target);
}

/** Copies `source` to host memory at an address. */
export function writeHostMemory(address: bigint, source: Bytes): void {
  anyAddon().writeHostMemory(address, source);
}
