/**
 * Native services for core's profiler, apart from the others so that importing core does not load
 * them. They are not a public API, and change without notice.
 * @internal
 * @packageDocumentation
 */
import { getEnvironmentData, setEnvironmentData, threadId } from 'node:worker_threads';
import type { Major } from '@cuda-ts/pathfinder';
import { loadAddon } from '../addon.js';
import type { NativeRecording, RecordingSummary } from '../addon-types.js';
import { cuptiIdentity } from '../generated/cupti-identity.js';
import { Library } from '../library.js';
import { SpanRows } from './spans.js';

export type { RecordingSummary, SpanRows };

const cupti = new Library(cuptiIdentity);

const key = '@cuda-ts/bindings recording';
const inherited = getEnvironmentData(key) as SharedArrayBuffer | undefined;
/**
 * The major of the addon that is recording, or 0. Workers that start from now on share it, so a
 * range on any of them can tell with no native call. A terminated worker may leave it set.
 */
const recordingMajor = new Int32Array(inherited ?? new SharedArrayBuffer(4));
setEnvironmentData(key, recordingMajor.buffer);

export function mayBeRecording(): boolean {
  return recordingMajor[0] !== 0;
}

/** Begins a span on this thread's track, if a recording runs, and returns the function that ends it. */
export function beginRecordedRange(name: string): (() => void) | undefined {
  const major = recordingMajor[0] as Major | 0;
  if (major === 0) return undefined;
  const addon = loadAddon(major);
  const id = addon.beginRange(name, threadId);
  return () => addon.endRange(id);
}

/** Collects CUPTI's records of kernels, copies and fills, for the whole process. */
export class Recording {
  readonly #native: NativeRecording;
  readonly #major: Major;
  #isStopped = false;

  /** Undefined until the one before it, on any thread, has been told to stop. */
  static claim(maxSpans: number): Recording | undefined {
    const { addon, major } = cupti.open();
    const native = addon.claimRecording(maxSpans);
    return native && new Recording(native, major);
  }

  private constructor(native: NativeRecording, major: Major) {
    this.#native = native;
    this.#major = major;
  }

  /** This and `stop` return a promise if they work in the background. */
  start(inBackground: boolean): Promise<void> | undefined {
    Atomics.store(recordingMajor, 0, this.#major);
    return this.#native.start(inBackground);
  }

  /** Work that has not ended by now is counted as dropped. */
  stop(inBackground: boolean): Promise<void> | undefined {
    if (!this.#isStopped) Atomics.store(recordingMajor, 0, 0);
    this.#isStopped = true;
    return this.#native.stop(inBackground);
  }

  /** Once it has stopped, moves its rows to JavaScript, and yields after each mebibyte. */
  *take(): Generator<void, { summary: RecordingSummary; rows: SpanRows }> {
    const rows = new SpanRows();
    for (let chunk; (chunk = this.#native.takeChunk()); yield) rows.append(chunk);
    return { summary: this.#native.summarize(), rows };
  }

  /** Stops it in the background, unless it is stopping already, and frees its rows. */
  discard(): void {
    if (this.#isStopped) return;
    const free = (): void => this.#native.freeChunks();
    this.stop(true)?.then(free, free);
  }
}
