// Skips, under compute-sanitizer alone, the tests that cannot be clean there.
import { beforeEach } from 'vitest';

/** By reason, parts of the tests' full names. */
const leftOut = {
  'It plants a fault': ['a kernel fault >'],
  'It measures time on the CPU, which the tool takes too': ['under 5% of a core'],
};

if (process.env.CUDA_TS_TEST_MEMCHECK) {
  beforeEach(({ task, skip }) => {
    for (const [reason, names] of Object.entries(leftOut)) {
      skip(
        names.some((name) => task.fullTestName.includes(name)),
        reason,
      );
    }
  });
}
