// A thread's side of its watchdog: the worker that talks to the other ranks, and that makes and ends
// communicators. It has to be another thread, since this one may be blocked by a rank that is lost.
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
} from 'node:worker_threads';
import { untilAborted } from '@cuda-ts/core/arguments';
import type { Step } from '@cuda-ts/core/steps';
import { codedError, errorOf, type Failure, failureOf } from './errors.js';
import type { Formed, Report, Request, WatchdogData } from './messages.js';

type Answer = Exclude<Report, { type: 'failed' }>;

/** How long past its own timeout a blocking request waits. */
const silenceMilliseconds = 10_000;

function resultOf(answer: Answer): Formed | undefined {
  if (answer.type === 'refused') throw errorOf(answer.failure);
  return answer.formed;
}

export class Watchdog {
  static #current: Watchdog | undefined;
  readonly #port: MessagePort;
  readonly #bell = new Int32Array(new SharedArrayBuffer(4));
  readonly #awaited = new Map<number, (answer: Answer) => void>();
  /** By the key of each communicator. */
  readonly #listeners = new Map<number, (failure: Failure) => void>();
  #lastKey = 0;
  hasCrashed = false;

  static get(): Watchdog {
    return (Watchdog.#current ??= new Watchdog());
  }

  private constructor() {
    const { port1, port2 } = new MessageChannel();
    const workerData: WatchdogData = { port: port2, bell: this.#bell };
    const file = new URL('watchdog/main.js', import.meta.url);
    // The user's loaders and preloads are not for it.
    const options = { workerData, transferList: [port2], execArgv: [], name: 'cuda-ts nccl' };
    new Worker(file, options).on('error', (error) => this.#onCrash(error)).unref();
    this.#port = port1.on('message', (report: Report) => this.#handle(report));
    port1.unref();
  }

  newKey(): number {
    return ++this.#lastKey;
  }

  post(request: Request): void {
    this.#port.postMessage(request);
  }

  /** Until it is called again with no listener. */
  onFailure(key: number, listener?: (failure: Failure) => void): void {
    if (listener) this.#listeners.set(key, listener);
    else this.#listeners.delete(key);
  }

  /** Handles the reports that have come, without waiting for the event loop. */
  drain(): void {
    for (let next; (next = receiveMessageOnPort(this.#port));) this.#handle(next.message as Report);
  }

  /** Sends the request at once. Call {@link forget} when its answer is no longer awaited. */
  ask(request: Request, milliseconds: number): Step<Formed | undefined> {
    if (this.hasCrashed) throw codedError('ERR_INVALID_STATE', "NCCL's watchdog thread has failed");
    let answer: Answer | undefined;
    const answered = new Promise<Answer>((resolve) => {
      this.#awaited.set(request.key, (given) => resolve((answer = given)));
    });
    this.#port.ref();
    this.post(request);
    return {
      block: () => resultOf(this.#blockUntil(() => answer, milliseconds)),
      start: (signal) => untilAborted(answered, signal).then(resultOf),
    };
  }

  forget(key: number): void {
    this.#awaited.delete(key);
    if (this.#awaited.size === 0) this.#port.unref();
  }

  /** A worker that cannot start says so through the event loop, so a blocking wait needs a limit. */
  #blockUntil(answerOf: () => Answer | undefined, milliseconds: number): Answer {
    const deadline = performance.now() + milliseconds + silenceMilliseconds;
    while (performance.now() < deadline) {
      const rung = Atomics.load(this.#bell, 0);
      this.drain();
      const answer = answerOf();
      if (answer) return answer;
      Atomics.wait(this.#bell, 0, rung, deadline - performance.now());
    }
    throw codedError('ERR_TIMEOUT', "NCCL's watchdog thread does not answer");
  }

  #handle(report: Report): void {
    if (report.type === 'failed') this.#listeners.get(report.key)?.(report.failure);
    else this.#awaited.get(report.key)?.(report);
  }

  #onCrash(error: unknown): void {
    this.hasCrashed = true;
    Watchdog.#current = undefined;
    const { code, message } = failureOf(error);
    const failure = { code, message: `NCCL's watchdog thread has failed: ${message}` };
    for (const [key, answer] of this.#awaited) answer({ type: 'refused', key, failure });
    for (const listener of this.#listeners.values()) listener(failure);
  }
}
