// The garbage collector sees a small object where there may be gigabytes. This makes up for that.
import { adjustExternalMemory, WeakReference } from '@cuda-ts/bindings/support';
import { closeWhenCollected, releaseOrWarn } from '../common/lifetime.js';
import type { RefCount } from '../common/ref-count.js';
import { nextTurn } from '../common/timers.js';
import { holdWaitsFor } from '../context/waiting.js';
import type { Block, MemoryKind } from './block.js';

/**
 * V8 starts to collect after 64 MiB of external memory, and stops the thread to do so after a
 * gigabyte or two. Those figures suit the host's memory, so a GPU's is counted at a discount.
 */
const weights: Record<MemoryKind, number> = { device: 1 / 32, managed: 1 / 8, pinned: 1 };
const leastToReport = 4 * 2 ** 20;
/** Enough for the arrays of many requests, for about as long as those take. */
const [mostYoung, youngMilliseconds] = [4096, 50];

const watched = new Map<RefCount, WeakReference>();
/** Held strongly for a moment, so that what is soon closed never pays for a weak reference. */
const young: { readonly owner: object; readonly memory: RefCount }[] = [];
let youngTimer: NodeJS.Timeout | undefined;
let unreported = 0;
let willReport = false;

function watchSurvivors(): void {
  for (const { owner, memory } of young.splice(0)) {
    if (memory.closed) continue;
    closeWhenCollected(owner, memory);
    const reference = new WeakReference(owner);
    watched.set(memory, reference);
    memory.onClose(forget.bind(undefined, memory, reference));
  }
}

function forget(memory: RefCount, reference: WeakReference): void {
  watched.delete(memory);
  reference.close();
}

function report(): void {
  const change = Math.trunc(unreported);
  unreported -= change;
  willReport = false;
  watchSurvivors();
  adjustExternalMemory(change);
}

/** Tells V8 of memory that was taken, or with a negative length given up. */
export function reportMemory(kind: MemoryKind, byteLength: number): void {
  unreported += weights[kind] * byteLength;
  if (willReport || Math.abs(unreported) < leastToReport) return;
  // At the end of the turn, so that what is closed within it costs no collection.
  setImmediate(report).unref();
  willReport = true;
}

/** Closes `memory` when `owner` is collected, which `closeDropped` finds out without a finalizer. */
export function watchOwner(owner: object, memory: RefCount): void {
  // What stays here is copied by each of V8's minor collections.
  while (young.at(-1)?.memory.closed) young.pop();
  if (young.push({ owner, memory }) > mostYoung) watchSurvivors();
  youngTimer ??= setTimeout(() => {
    youngTimer = undefined;
    watchSurvivors();
  }, youngMilliseconds).unref();
}

/** All the open memory that a buffer, a view or a texture stands for. */
export function allWatched(): RefCount[] {
  return [...watched.keys(), ...young.map(({ memory }) => memory)];
}

function closeCollected(): boolean {
  const dropped = [...watched].filter(([, owner]) => owner.isCollected);
  for (const [memory] of dropped) releaseOrWarn(() => memory.close());
  return dropped.length > 0;
}

function collectGarbage(): void {
  // Far more than the growth that V8 answers with a full collection.
  adjustExternalMemory(2 ** 40);
  adjustExternalMemory(-(2 ** 40));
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

/** By pool, the closed bytes that ArrayBuffers have kept since the last collection. */
const keptByArrayBuffers = new WeakMap<object, number>();

async function collectArrayBuffers(): Promise<void> {
  await nextTurn();
  collectGarbage();
  // V8 releases ArrayBuffers in the background, and finishes that before it collects again.
  collectGarbage();
  // Node's finalizer and then our message each take up to two turns.
  for (let turn = 0; turn < 4; turn++) await nextTurn();
}

/**
 * Node tells of an ArrayBuffer's end some turns after its collection, too late for an allocation
 * that has failed. So for a pool with a `maxSize`, this collects ahead of that.
 */
export function noteKeptByArrayBuffer(pool: NonNullable<Block['pool']>, byteLength: number): void {
  if (pool.maxSize === undefined) return;
  const total = (keptByArrayBuffers.get(pool) ?? 0) + byteLength;
  const isDue = total >= pool.maxSize / 4;
  keptByArrayBuffers.set(pool, isDue ? 0 : total);
  if (isDue) holdWaitsFor(collectArrayBuffers);
}
