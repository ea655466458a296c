// The garbage collector sees a small object where there may be gigabytes. This makes up for that.
import { adjustExternalMemory, WeakReference } from '@cuda-ts/bindings/support';
import { warnOfCleanUp } from '../common/lifetime.js';
import type { MemoryKind } from '../views/storage.js';

/**
 * V8 starts to collect after 64 MiB of outside memory, and stops the thread to do so after a
 * gigabyte or two. Those figures suit the host's memory, so a GPU's is counted at a discount.
 */
const weights: Record<MemoryKind, number> = { device: 1 / 32, managed: 1 / 8, pinned: 1 };
const leastToReport = 4 * 2 ** 20;
/** Smaller allocations are not worth a reference each, and are left to their finalizers. */
const leastToWatch = 2 ** 20;
/** Far more than the growth that V8 answers with a full collection. */
const overwhelming = 2 ** 40;

let unreported = 0;
let reporting = false;

function report(): void {
  const change = Math.trunc(unreported);
  unreported -= change;
  reporting = false;
  adjustExternalMemory(change);
}

/** Notes memory that was taken, or with a negative length given up. */
export function weigh(kind: MemoryKind, byteLength: number): void {
  unreported += weights[kind] * byteLength;
  if (reporting || Math.abs(unreported) < leastToReport) return;
  // What is closed within the turn then costs no collection.
  reporting = true;
  setImmediate(report).unref();
}

interface Watchable {
  readonly byteLength: number;
  close(): void;
  onClose(listener: () => void): void;
}

const watched = new Map<Watchable, WeakReference>();

/** Lets a shortage find out that `owner` is gone, without waiting for a finalizer. */
export function watchOwner(owner: object, memory: Watchable): void {
  if (memory.byteLength < leastToWatch) return;
  const reference = new WeakReference(owner);
  watched.set(memory, reference);
  memory.onClose(() => {
    watched.delete(memory);
    reference.close();
  });
}

function closeCollected(): boolean {
  const dropped = [...watched].filter(([, owner]) => owner.isCollected);
  for (const [memory] of dropped) {
    try {
      memory.close();
    } catch (error) {
      warnOfCleanUp(error);
    }
  }
  return dropped.length > 0;
}

/** Closes the memory that nothing refers to any more. Returns whether there was any. */
export function closeDropped(): boolean {
  if (watched.size === 0) return false;
  if (closeCollected()) return true;
  adjustExternalMemory(overwhelming);
  adjustExternalMemory(-overwhelming);
  return closeCollected();
}
