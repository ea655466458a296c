/**
 * Where the GPU's time goes: the kernels, copies and fills of a function, and your own ranges.
 * @see docs/profiling.md
 * @packageDocumentation
 */
import { mayBeRecording } from '@cuda-ts/bindings/support/profiler';

export { profile, type ProfileOptions, profileSync } from './profile.js';
export { range } from './range.js';
export type { ProfileReport } from './report.js';
export type { Timing, TransferTiming } from './timings.js';

// This loads the flag that tells a worker of a profile. Only workers that start afterwards inherit it.
mayBeRecording();
