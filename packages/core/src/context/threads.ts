// What a worker keeps for good passes to another thread when it ends. It cannot release that
// itself, since a worker that is terminated runs no more code.
import { isMainThread, threadId } from 'node:worker_threads';
import { endEntryWithThread, updateProcessEntry } from '@cuda-ts/bindings/support';

let announced = false;

export function readProcessEntry(key: string): string {
  let value = '';
  updateProcessEntry(key, (entry) => (value = entry));
  return value;
}

/** This thread's number, of which any other can then ask `hasEnded`. */
export function thisThread(): number {
  if (!announced) {
    if (!isMainThread) endEntryWithThread(`thread ${threadId}`);
    updateProcessEntry(`thread ${threadId}`, () => 'running');
    announced = true;
  }
  return threadId;
}

export function hasEnded(thread: number): boolean {
  return readProcessEntry(`thread ${thread}`) === '';
}

interface Holding {
  thread: number;
  readonly handles: readonly string[];
}

function updateHoldings(kind: string, change: (holdings: Holding[]) => void): void {
  updateProcessEntry(`holdings ${kind}`, (entry) => {
    const holdings = JSON.parse(entry || '[]') as Holding[];
    change(holdings);
    return JSON.stringify(holdings);
  });
}

/** Leaves handles or addresses to whoever asks for their kind after this thread has ended. */
export function bequeath(kind: string, ...handles: bigint[]): void {
  if (isMainThread) return;
  updateHoldings(kind, (all) => all.push({ thread: thisThread(), handles: handles.map(String) }));
}

/** Takes over one bequest, of a thread that `accepts` agrees to, and bequeaths it in turn. */
export function inherit(
  kind: string,
  accepts: (thread: number) => boolean = () => true,
): bigint[] | undefined {
  let found: Holding | undefined;
  updateHoldings(kind, (all) => {
    found = all.find(({ thread }) => hasEnded(thread) && accepts(thread));
    if (found) found.thread = thisThread();
  });
  return found?.handles.map(BigInt);
}
