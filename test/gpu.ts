import { Device } from '@cuda-ts/core';
import { findDriver, selectToolkit } from '@cuda-ts/pathfinder';
import { afterEach, beforeEach, describe, test, vi } from 'vitest';
import { findNccl, installed, withMachineNccl } from './libraries.js';

function obstacle() {
  if (Device.count() === 0) return 'There is no GPU';
  const driverMajor = findDriver()?.cudaMajor ?? Infinity;
  return driverMajor < selectToolkit().major ? 'The driver is older than the toolkit' : undefined;
}

const reason = obstacle();

/** Tests that need a GPU. Without one they are skipped, or fail under CUDA_TS_REQUIRE_GPU=1. */
export function describeOnGpu(name: string, body: () => void) {
  if (reason && process.env.CUDA_TS_REQUIRE_GPU === '1') {
    test(name, () => {
      throw new Error(`${reason}, and CUDA_TS_REQUIRE_GPU is set`);
    });
  } else {
    describe.skipIf(reason)(name, body);
  }
}

/** `npm test` installs only their headers. */
export function lacksMathLibraries() {
  return !(['cublas', 'cufft', 'cusolver', 'cusparse'] as const).every((name) => installed(name));
}

/** As {@link describeOnGpu}, for tests that are skipped without the libraries of `@cuda-ts/math`. */
export function describeWithMath(name: string, body: () => void) {
  describeOnGpu(name, () => {
    let isLacking;
    beforeEach(({ skip }) =>
      skip((isLacking ??= lacksMathLibraries()), 'A math library is missing'),
    );
    body();
  });
}

/** As {@link describeOnGpu}, for tests whose child processes need NCCL. They are skipped without it. */
export function describeWithNccl(name: string, body: () => void) {
  describeOnGpu(name, () => {
    beforeEach(({ skip }) => {
      skip(!findNccl(), 'NCCL is missing');
      for (const [variable, value] of Object.entries(withMachineNccl)) vi.stubEnv(variable, value);
    });
    afterEach(() => void vi.unstubAllEnvs());
    body();
  });
}
