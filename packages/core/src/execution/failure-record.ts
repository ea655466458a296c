// The pinned memory in which a kernel's `cuda_ts::checks` reports, as include/cuda_ts/checks.h lays it out.
import { readHostMemory, writeHostMemory } from '@cuda-ts/bindings';
import { outOfMemory } from '../allocation/out-of-memory.js';
import { withCode } from '../common/errors.js';
import { RefCount } from '../common/ref-count.js';
import { runSync } from '../common/steps.js';
import { outsideCapture } from '../context/capture-mode.js';
import { type Context, perContext } from '../context/context.js';
import { type Report, startChecking } from '../context/failures.js';
import { pinStaging, slabBytes } from '../transfer/staging.js';

const recordBytes = 512;
const at = { a: 8, b: 16, message: 24 };
const states = { empty: 0, written: 2 };
const state = new Uint32Array(1);

/** All are empty. As with staging, their slabs are never unpinned. */
const spareRecords = perContext((): bigint[] => []);

function takeAddress(context: Context): bigint {
  const spare = spareRecords(context);
  if (spare.length > 0) return spare.pop() as bigint;
  const slab = outsideCapture(() => runSync(pinStaging(context, slabBytes)));
  if (slab === undefined) {
    const message =
      'A kernel with checks needs a little pinned memory, and the system pins no more';
    throw withCode(outOfMemory, new Error(message));
  }
  writeHostMemory(slab, new Uint8Array(slabBytes));
  for (let offset = recordBytes; offset < slabBytes; offset += recordBytes) {
    spare.push(slab + BigInt(offset));
  }
  return slab;
}

function decode(record: Buffer): Report {
  const bytes = record.subarray(at.message, record.indexOf(0, at.message));
  // As a stream, so that a character which the kernel has cut in two is left out.
  const text = new TextDecoder().decode(bytes, { stream: true });
  const [prefix = '', code = 'ERR_KERNEL_FAILED'] = /^([A-Z][A-Z\d_]+)(?: |$)/.exec(text) ?? [];
  const values = [at.a, at.b].map((offset) => String(record.readDoubleLE(offset)));
  const message = text.slice(prefix.length).replaceAll('{}', (braces) => values.shift() ?? braces);
  return { code, message: message || code };
}

/** Retain it for as long as a kernel may write it. */
export class FailureRecord extends RefCount {
  readonly address: bigint;
  /** The work that may have written it, and is not known to be over. */
  readonly writers = new Set<{ report: Report | undefined }>();
  readonly #context: Context;

  constructor(context: Context) {
    super();
    this.#context = context;
    this.address = takeAddress(context);
    startChecking();
  }

  /** Empties it if it has a report. One that is half written is from a kernel that still runs. */
  take(): Report | undefined {
    if (readHostMemory(this.address, state)[0] !== states.written) return undefined;
    const report = decode(readHostMemory(this.address, Buffer.alloc(recordBytes)));
    writeHostMemory(this.address, state.fill(states.empty));
    return report;
  }

  /** Gives a report to all its writers: any may have made it, or have failed unheard behind it. */
  collect(): void {
    const report = this.take();
    if (report) for (const writer of this.writers) writer.report ??= report;
  }

  /** Writes the `cuda_ts::checks` that refers to it, with no failures counted. */
  writeArgument(data: DataView, offset: number): void {
    data.setBigUint64(offset, this.address, true);
    data.setBigUint64(offset + 8, 0n, true);
  }

  protected override destroy(): void {
    // A graph that was launched by its handle may have left one.
    this.take();
    spareRecords(this.#context).push(this.address);
  }
}
