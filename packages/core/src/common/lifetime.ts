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
  readonly closed?: boolean;
  close(): void;
}

/**
 * The registry keeps what it is given for a full collection longer than the owner. The engine would
 * take closed resources for live ones, and let the heap grow by ever more before each collection.
 */
interface Ward {
  resource: Closable | undefined;
}

const wards = new Fifo<Ward>();

const collected = new FinalizationRegistry<Ward>((ward) => {
  const { resource } = ward;
  ward.resource = undefined;
  try {
    resource?.close();
  } catch (error) {
    warnOfCleanUp(error);
  }
});

/** Each newcomer has two looked at, so that closed ones never outnumber open ones for long. */
function dismissClosed(): void {
  for (let left = Math.min(2, wards.size); left > 0; left--) {
    const ward = wards.shift() as Ward;
    if (ward.resource && !ward.resource.closed) wards.push(ward);
    else ward.resource = undefined;
  }
}

/** The safety net for a forgotten `close()`. The resource must not refer to its owner. */
export function closeWhenCollected(owner: object, resource: Closable): void {
  const ward = { resource };
  dismissClosed();
  wards.push(ward);
  collected.register(owner, ward);
}
