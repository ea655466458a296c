import { hasCode } from './errors.js';

/** Reports a failure that has no caller to be thrown at. */
export function warnOfCleanUp(error: unknown): void {
  // A driver that is shutting down has released everything itself.
  if (hasCode(error, 'CUDA_ERROR_DEINITIALIZED')) return;
  process.emitWarning(`A CUDA resource could not be released: ${String(error)}`, {
    type: 'CudaWarning',
    code: 'ERR_CUDA_CLEAN_UP',
  });
}

/** Takes each step of a clean-up even if one fails, and then throws the first failure. */
export function releaseAll(steps: readonly (() => void)[]): void {
  const failures: unknown[] = [];
  for (const step of steps) {
    try {
      step();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}

interface Closable {
  close(): void;
}

const collected = new FinalizationRegistry<Closable>((resource) => {
  try {
    resource.close();
  } catch (error) {
    warnOfCleanUp(error);
  }
});

/** The safety net for a forgotten `close()`. The resource must not refer to its owner. */
export function closeWhenCollected(owner: object, resource: Closable): void {
  collected.register(owner, resource);
}
