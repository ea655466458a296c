// The garbage collector sees a small object where there may be gigabytes. This makes up for that.
import { adjustExternalMemory, WeakReference } from '@cuda-ts/bindings/support';
import { closeWhenCollected, warnOfCleanUp } from '../common/lifetime.js';
import type { MemoryKind } from '../views/storage.js';

/**
 * V8 starts to collect after 64 MiB of outside memory, and stops the thread to do so after a
 * gigabyte or two. Those figures suit the host's memory, so a GPU's is counted at a discount.
 */
const weights: Record<MemoryKind, number> = { device: 1 / 32, managed: 1 / 8, pinned: 1 };
const leastToReport = 4 * 2 ** 20;
/** Room for the arrays of many requests, for about as long as those take. */
const [mostYoung, youthMilliseconds] = [4096, 50];
/** Far more than the growth that V8 answers with a full collection. */
const overwhelming = 2 ** 40;

export interface Watchable {
  readonly byteLength: number;
  readonly closed: boolean;
  close(): void;
  onClose(listener: () => void): void;
}

const watched = new Map<Watchable, WeakReference>();
/** Held strongly for a moment, so that what is soon closed never pays for the collector's help. */
const young: { readonly owner: object; readonly memory: Watchable }[] = [];
let unreported = 0;
let reporting = false;
let comingOfAge: NodeJS.Timeout | undefined;

function watchSurvivors(): void {
  for (const { owner, memory } of young.splice(0)) {
    if (memory.closed) continue;
    closeWhenCollected(owner, memory);
    const reference = new WeakReference(owner);
    watched.set(memory, reference);
    memory.onClose(forget.bind(undefined, memory, reference));
  }
}

function forget(memory: Watchable, reference: WeakReference): void {
  watched.delete(memory);
  reference.close();
}

function report(): void {
  const change = Math.trunc(unreported);
  unreported -= change;
  reporting = false;
  watchSurvivors();
  adjustExternalMemory(change);
}

/** At the end of the turn, so that what is closed within it costs no collection. */
function reportSoon(): void {
  if (!reporting) setImmediate(report).unref();
  reporting = true;
}

/** Notes memory that was taken, or with a negative length given up. */
export function weigh(kind: MemoryKind, byteLength: number): void {
  unreported += weights[kind] * byteLength;
  if (Math.abs(unreported) >= leastToReport) reportSoon();
}

/** Closes `memory` when `owner` is collected, which a shortage finds out without a finalizer. */
export function watchOwner(owner: object, memory: Watchable): void {
  if (memory.byteLength === 0) return closeWhenCollected(owner, memory);
  const last = young.length - 1;
  if (last >= 0 && young[last]?.memory.closed) young[last] = { owner, memory };
  else if (young.push({ owner, memory }) > mostYoung) watchSurvivors();
  comingOfAge ??= setTimeout(() => {
    comingOfAge = undefined;
    watchSurvivors();
  }, youthMilliseconds).unref();
}

/** All the open memory that a buffer or a view stands for. */
export function allWatched(): Watchable[] {
  return [...watched.keys(), ...young.map(({ memory }) => memory)];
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

export function collectGarbage(): void {
  adjustExternalMemory(overwhelming);
  adjustExternalMemory(-overwhelming);
}

/** Closes the memory that nothing refers to any more. Returns whether there was any. */
export function closeDropped(): boolean {
  watchSurvivors();
  if (watched.size === 0) return false;
  if (closeCollected()) return true;
  collectGarbage();
  if (closeCollected()) return true;
  // That may only have finished a collection under way, which spares what was made since it began.
  collectGarbage();
  return closeCollected();
}
