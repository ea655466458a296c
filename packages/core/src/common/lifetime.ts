import { hasCode } from './errors.js';
import { Fifo } from './fifo.js';

/** Reports a failure that has no caller to be thrown at. */
export function warnOfCleanUp(error: unknown): void {
  // A driver that is shutting down has released everything itself.
  if (hasCode(error, 'CUDA_ERROR_DEINITIALIZED')) return;
  process.emitWarning(`A CUDA resource could not be released: ${String(error)}`, {
    type: 'CudaWarning',
    code: 'ERR_CUDA_CLEAN_UP',
  });
}

/** For a release that has no caller to throw at. */
export function releaseOrWarn(release: (() => void) | undefined): void {
  try {
    release?.();
  } catch (error) {
    warnOfCleanUp(error);
  }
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

/** Calls `undo` if `work` throws. */
export function undoOnError<T>(undo: () => unknown, work: () => T): T {
  try {
    return work();
  } catch (error) {
    undo();
    throw error;
  }
}

interface Closable {
  readonly closed?: boolean;
  close(): void;
}

/**
 * A FinalizationRegistry keeps its values for one collection longer than their owners. V8 would
 * count closed resources as live and let the heap grow, so each is in a box that can be emptied.
 */
interface Box {
  resource: Closable | undefined;
}

const boxes = new Fifo<Box>();

const registry = new FinalizationRegistry<Box>((box) => {
  const { resource } = box;
  box.resource = undefined;
  releaseOrWarn(() => resource?.close());
});

/** The safety net for a forgotten `close()`. The resource must not refer to its owner. */
export function closeWhenCollected(owner: object, resource: Closable): void {
  // Checking two boxes for each new one keeps closed resources from piling up.
  for (let left = Math.min(2, boxes.size); left > 0; left--) {
    const box = boxes.shift() as Box;
    if (box.resource && !box.resource.closed) boxes.push(box);
    else box.resource = undefined;
  }
  const box = { resource };
  boxes.push(box);
  registry.register(owner, box);
}
