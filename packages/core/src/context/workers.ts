// A worker that is terminated runs no more code, and so cannot free its staging memory and private
// streams. It lists them in a table of the process, from which another thread takes them over.
import { isMainThread, threadId } from 'node:worker_threads';
import { endEntryWithThread, updateProcessEntry } from '@cuda-ts/bindings/support';

let isAnnounced = false;

export function readProcessEntry(key: string): string {
  let value = '';
  updateProcessEntry(key, (entry) => (value = entry));
  return value;
}

/** This thread's number, of which any other can then ask `hasExited`. */
export function thisThread(): number {
  if (!isAnnounced) {
    if (!isMainThread) endEntryWithThread(`thread ${threadId}`);
    updateProcessEntry(`thread ${threadId}`, () => 'running');
    isAnnounced = true;
  }
  return threadId;
}

export function hasExited(thread: number): boolean {
  return readProcessEntry(`thread ${thread}`) === '';
}

interface Reusable {
  thread: number;
  readonly handles: readonly string[];
}

function updateReusables(kind: string, change: (all: Reusable[]) => void): void {
  updateProcessEntry(`reusable ${kind}`, (entry) => {
    const all = JSON.parse(entry || '[]') as Reusable[];
    change(all);
    return JSON.stringify(all);
  });
}

/** Lists handles or addresses, for whoever asks for their kind after this worker has exited. */
export function reuseAfterExit(kind: string, ...handles: bigint[]): void {
  if (isMainThread) return;
  updateReusables(kind, (all) => all.push({ thread: thisThread(), handles: handles.map(String) }));
}

/** Takes over one listing of a worker that has exited, which stays listed as this thread's. */
export function takeFromExited(
  kind: string,
  accepts: (thread: number) => boolean = () => true,
): bigint[] {
  let found: Reusable | undefined;
  updateReusables(kind, (all) => {
    found = all.find(({ thread }) => hasExited(thread) && accepts(thread));
    if (found) found.thread = thisThread();
  });
  return found?.handles.map(BigInt) ?? [];
}
