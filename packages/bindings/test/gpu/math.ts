import * as cu from '@cuda-ts/bindings/driver';
import type { LibraryName } from '@cuda-ts/pathfinder';
import { beforeAll, describe, expect, onTestFinished } from 'vitest';
import { describeOnGpu } from '../../../../test/gpu.js';
import { installed } from '../../../../test/libraries.js';
import { download as downloadWith } from './majors.js';

/** Runs a math library's tests if the host has it, with device 0's primary context current. */
export function describeLibrary(name: LibraryName, body: () => void) {
  describeOnGpu(name, () => {
    describe.runIf(installed(name))('the real library', () => {
      beforeAll(async () => {
        await cu.cuInit.async(0);
        cu.cuCtxSetCurrent(await cu.cuDevicePrimaryCtxRetain.async(cu.cuDeviceGet(0)));
      });
      body();
    });
  });
}

/** Has `destroy` called when the test ends. */
export function untilTestEnds<T>(made: T, destroy: (made: T) => void) {
  onTestFinished(() => destroy(made));
  return made;
}

/** Device memory for one test. */
export function upload(values: ArrayBufferView) {
  const address = untilTestEnds(cu.cuMemAlloc(Math.max(values.byteLength, 1)), cu.cuMemFree);
  if (values.byteLength > 0) cu.cuMemcpyHtoD(address, values, values.byteLength);
  // A copy from pageable memory may return early, and another stream would not wait for it.
  cu.cuCtxSynchronize();
  return address;
}

export const floats = (...values: number[]) => upload(Float32Array.from(values));
export const zeros = (byteLength: number) => upload(new Uint8Array(byteLength));
export const download = (address: bigint, target) => downloadWith(cu, address, target);

export function expectFloats(address: bigint, expected: number[]) {
  expect(download(address, new Float32Array(expected.length))).toEqual(
    expected.map((each) => expect.closeTo(each, 3)),
  );
}
