import * as cuda12 from '@cuda-ts/bindings/12/driver';
import * as cuda13 from '@cuda-ts/bindings/13/driver';
import { beforeAll } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';

/** CUDA 12 with the revisions that have CUDA 13's signatures under their bare names. */
const revised = { ...cuda12 };
for (const [name, value] of Object.entries(cuda12)) {
  const bare = name.replace(/_v\d$/, '');
  if (name.startsWith('cu') && !(name in cuda13) && bare in cuda13) revised[bare] = value;
}

/** Runs driver tests through each addon, with device 0's primary context current. */
export function describeOnBothAddons(topic: string, body: (cu: typeof cuda13) => void) {
  for (const [major, cu] of Object.entries({ 12: revised, 13: cuda13 })) {
    describeOnGpu(`${topic}, through the CUDA ${major} addon`, () => {
      beforeAll(async () => {
        await cu.cuInit.async(0);
        cu.cuCtxSetCurrent(await cu.cuDevicePrimaryCtxRetain.async(cu.cuDeviceGet(0)));
      });
      body(cu);
    });
  }
}

/** What is in device memory. */
export function download(cu, address: bigint, target) {
  cu.cuCtxSynchronize();
  cu.cuMemcpyDtoH(target, address, target.byteLength);
  return [...target];
}
