import { setMaxListeners } from 'node:events';
import { codedError } from '../errors.js';

/** Ends the making of a communicator: when its time is up, or when its caller has gone. */
export class Deadline {
  /** What is being waited for at present, as a sentence for the error. */
  explain = (): string => 'NCCL had not begun';
  readonly signal: AbortSignal;
  readonly #controller = new AbortController();
  readonly #timer: NodeJS.Timeout;

  constructor(name: string, milliseconds: number) {
    this.signal = this.#controller.signal;
    // A rank dials all the others at once.
    setMaxListeners(0, this.signal);
    this.#timer = setTimeout(() => {
      const message = `${name} timed out after ${milliseconds} ms. ${this.explain()}`;
      this.#controller.abort(codedError('ERR_TIMEOUT', message));
    }, milliseconds);
  }

  cancel(): void {
    this.#controller.abort(codedError('ERR_ABORTED', 'It was aborted'));
  }

  clear(): void {
    clearTimeout(this.#timer);
  }
}
