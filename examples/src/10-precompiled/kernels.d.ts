// The type of the module that main.ts generates, so that app.ts builds without a toolkit. A
// project that generates kernels.ts before it runs tsc needs no such file.
import type { ArgumentsOf, Kernel } from '@cuda-ts/core';

export const histogram: Kernel<ArgumentsOf<['const uint8*', 'uint64', 'uint32*']>>;
