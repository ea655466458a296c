// Which failure record a kernel with checks is to write.
import { perContext } from '../context/context.js';
import type { DriverStream, Usable } from '../context/driver-stream.js';
import { checkAtEveryWait, type Report } from '../context/failures.js';
import { type Check, CheckedWork } from './checked-work.js';
import { FailureRecord } from './failure-record.js';

/** Launches that write one record. */
class Writer implements Check {
  report: Report | undefined;

  constructor(
    readonly record: FailureRecord,
    private readonly releaseRecord: () => void,
  ) {
    record.writers.add(this);
  }

  read(): Report | undefined {
    this.record.collect();
    return this.report;
  }

  release(): void {
    this.record.writers.delete(this);
    this.releaseRecord();
  }
}

function ownWriter({ context }: DriverStream): Writer {
  const record = new FailureRecord(context);
  return new Writer(record, () => record.close());
}

const graphWriter = (record: GraphRecord): Writer => new Writer(record, record.retain());

/** The record of a graph's nodes, which every run writes. */
export class GraphRecord extends FailureRecord implements Usable {
  checkFor(): void {}

  prepareFor(stream: DriverStream): void {
    CheckedWork.of(stream).add(this, graphWriter);
  }
}

/** It is never reused, since we cannot know how long another library keeps its graph. */
const capturedRecord = perContext((context) => {
  const record = new FailureRecord(context);
  checkAtEveryWait(context, () => record.take());
  return record;
});

/** The record for a launch that is about to be queued. */
export function recordFor(stream: DriverStream): FailureRecord {
  if (stream.isCaptured()) return capturedRecord(stream.context);
  return CheckedWork.of(stream).add(stream, ownWriter).record;
}
