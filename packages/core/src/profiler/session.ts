import { Recording } from '@cuda-ts/bindings/support/profiler';
import { withCode } from '../common/errors.js';
import { yieldToEventLoop, perform, type Steps } from '../common/steps.js';
import { synchronizeDevice } from '../context/synchronize.js';
import { checkSupported, gpusInUse } from './gpus.js';
import { ProfileReport } from './report.js';

export const defaultMaxSpans = 1_000_000;

function recordingStep(action: (inBackground: boolean) => Promise<void> | undefined): Steps<void> {
  return perform({ block: () => void action(false), start: async () => action(true) });
}

/** One profile from its start to its report. Whoever makes one ends it, by `finish` or `discard`. */
export class Session {
  readonly #recording: Recording;

  constructor(maxSpans: number) {
    const recording = Recording.claim(maxSpans);
    if (!recording) {
      const message =
        'A profile is running already, and CUPTI allows one at a time in a process. ' +
        'Use range() to time a part of it';
      throw withCode('ERR_PROFILER_BUSY', new Error(message));
    }
    this.#recording = recording;
  }

  *start(): Steps<void> {
    yield* recordingStep((inBackground) => this.#recording.start(inBackground));
    gpusInUse().forEach(checkSupported);
  }

  /** CUPTI has no time for work that is still running. */
  *waitForGpus(): Steps<void> {
    for (const gpu of gpusInUse()) {
      checkSupported(gpu);
      yield* synchronizeDevice(gpu);
    }
  }

  *finish<T>(result: T): Steps<ProfileReport<T>> {
    yield* recordingStep((inBackground) => this.#recording.stop(inBackground));
    const taking = this.#recording.take();
    let progress;
    while (!(progress = taking.next()).done) yield* yieldToEventLoop();
    return new ProfileReport(result, progress.value.summary, progress.value.rows);
  }

  /** Does nothing after `finish`. Another session can start at once. */
  discard(): void {
    this.#recording.discard();
  }
}
