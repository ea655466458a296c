/**
 * Write work that can take long once, as a generator, and get both `foo()` and `fooSync()` from it.
 * @see docs/writing-a-library.md#wait-without-blocking
 * @packageDocumentation
 */
export type { BlockingFunction, Step, Steps } from './common/steps.js';
export { perform, runAsync, runSync, sharedStep } from './common/steps.js';
export { releaseWhenIdle } from './context/after-work.js';
export { callOn } from './context/context.js';
export { beforeLoading } from './context/synchronize.js';
