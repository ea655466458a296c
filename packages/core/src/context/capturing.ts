import { invalidState } from '../common/errors.js';

let depth = 0;

/** Runs the callback of a capture, in which work is recorded and does not run. */
export function whileCapturing<T>(record: () => T): T {
  depth++;
  try {
    return record();
  } finally {
    depth--;
  }
}

export function cannotCapture(call: string): TypeError {
  const message =
    `${call}() cannot be called inside a capture, whose work runs only when its graph is ` +
    'launched. Call it before the capture or after the launch';
  return invalidState(message);
}

/** For waits and transfers. */
export function refuseInCapture(call: string): void {
  if (depth > 0) throw cannotCapture(call);
}

/** Throws and does not reject, since a capture's callback cannot await. */
export function unlessCapturing<T>(call: string, start: () => Promise<T>): Promise<T> {
  refuseInCapture(call);
  return start();
}
