// The fake driver and NVML, told of the kernels, processes and events that the guides speak of.
import { fake } from '../../test/fake-driver/load.mjs';

// The bindings check raw launches and graphs' nodes against the sizes that the driver gives.
fake.declareKernel('raw_saxpy', [4, 8, 8, 8]);
fake.declareKernel('_Z5saxpyfPKfPfm', [4, 8, 8, 8]);
fake.declareKernel('_Z5touchPf', [8]);
fake.declareKernel('_Z3addPii', [8, 4]);
fake.declareKernel('_Z7iteratePfS_', [8, 8]);
fake.declareKernel('_Z4testyPKf', [8, 8]);

const [largestTextureWidth, largestTextureHeight] = [22, 23];
for (const limit of [largestTextureWidth, largestTextureHeight]) fake.setAttribute(limit, 2 ** 16);

const running = 0;
for (const pid of [process.pid, process.ppid]) fake.setProcess(pid, running, false);

if (process.env.CUDA_TS_TEST_HEADERS) {
  const { fakeNvml } = await import('../../test/fake-nvml/load.mjs');
  const [xidEvent, fallenOffTheBus] = [8, 79];
  // An event reaches only those who watch already.
  setInterval(() => fakeNvml.emit(0, xidEvent, fallenOffTheBus), 20).unref();
}

/** For a page that calls @cuda-ts/math or @cuda-ts/nccl. Others see the toolkit as it was installed. */
export async function loadLibraries() {
  await import('../../test/fake-math/load.mjs');
  await import('../../test/fake-driver/declare-kernels.mjs');
}

/** Gives a function that tells whether a kernel, a graph or a math library has run since this call. */
export function watchLaunches() {
  fake.takeCalls();
  let hasLaunched = false;
  return () =>
    (hasLaunched ||= fake
      .takeCalls()
      .some((call) => /Launch|^cu(blas|fft|solver|sparse)/.test(call)));
}

export function checkViolations() {
  const violations = fake.takeViolations();
  if (violations.length > 0) throw new Error(violations.join('\n'));
}
