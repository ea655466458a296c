import * as nvml from '@cuda-ts/bindings/nvml';
import type { AbortOptions } from '../common/checks.js';
import { call, ignoreErrors, runSync, type Steps } from '../common/steps.js';
import { formatRelease } from '../context/driver-release.js';
import { startNvml, unsupported } from './library.js';
import { runChecked } from './run.js';

/** The versions of what NVIDIA's driver installs. */
export interface Versions {
  /** That of the kernel's module, such as `'580.95.05'`. */
  readonly driver: string;
  /** The branch that the driver was built from. */
  readonly branch: string | undefined;
  /** The newest CUDA that the driver's library serves, such as `'13.0'`. */
  readonly cuda: string;
  /** That of the monitoring library, such as `'13.580.95.05'`. */
  readonly nvml: string;
}

function* readVersions(): Steps<Versions> {
  yield* startNvml();
  // The first asks libcuda, which a container that is only for monitoring lacks.
  const lacking = [...unsupported, 'NVML_ERROR_LIBRARY_NOT_FOUND'];
  const cuda =
    (yield* ignoreErrors(lacking, call(nvml.nvmlSystemGetCudaDriverVersion_v2))) ??
    (yield* call(nvml.nvmlSystemGetCudaDriverVersion));
  return {
    driver: yield* call(nvml.nvmlSystemGetDriverVersion),
    branch: (yield* ignoreErrors(unsupported, call(nvml.nvmlSystemGetDriverBranch)))?.branch,
    cuda: formatRelease(cuda),
    nvml: yield* call(nvml.nvmlSystemGetNVMLVersion),
  };
}

/** The driver's versions. Without a driver, it rejects with the reason. */
export function versions(options: AbortOptions = {}): Promise<Versions> {
  return runChecked('versions', readVersions(), options);
}

/** The blocking version of {@link versions}. */
export function versionsSync(): Versions {
  return runSync(readVersions());
}
