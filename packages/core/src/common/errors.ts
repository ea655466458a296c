import { inspect, types } from 'node:util';

/** An error's stable identity, for programs to branch on. */
export interface Coded {
  readonly code: string;
}

export function withCode<E extends Error>(code: string, error: E): E & Coded {
  return Object.assign(error, { code });
}

export function hasCode(error: unknown, ...codes: string[]): error is Error & Coded {
  return error instanceof Error && 'code' in error && codes.includes(error.code as string);
}

function inspectSafely(value: unknown): string {
  const options = { depth: 1, maxArrayLength: 8, maxStringLength: 60, compact: true };
  try {
    return inspect(value, options);
  } catch {
    // Its own way of printing has failed, which must not hide the error that is being made.
    return inspect(value, { ...options, customInspect: false });
  }
}

/** A value as an error message shows it: on one short line. */
export function show(value: unknown): string {
  if (types.isTypedArray(value)) return `${value[Symbol.toStringTag]}(${value.length})`;
  const line = inspectSafely(value).replaceAll(/\s*\n\s*/g, ' ');
  return line.length > 160 ? `${line.slice(0, 160)}…` : line;
}

function complaint(what: string, expected: string, received: unknown, advice?: string): string {
  return `${what} must be ${expected}, but got ${show(received)}${advice ? `. ${advice}` : ''}`;
}

/** An `ERR_INVALID_ARG_TYPE`: "`what` must be `expected`, but got `received`. `advice`". */
export function wrongType(
  what: string,
  expected: string,
  received: unknown,
  advice?: string,
): TypeError {
  return withCode(
    'ERR_INVALID_ARG_TYPE',
    new TypeError(complaint(what, expected, received, advice)),
  );
}

/** An `ERR_INVALID_ARG_VALUE`, worded as {@link wrongType}. */
export function wrongValue(
  what: string,
  expected: string,
  received: unknown,
  advice?: string,
): TypeError {
  return withCode(
    'ERR_INVALID_ARG_VALUE',
    new TypeError(complaint(what, expected, received, advice)),
  );
}

/** An `ERR_OUT_OF_RANGE`, worded as {@link wrongType}. */
export function outOfRange(
  what: string,
  expected: string,
  received: unknown,
  advice?: string,
): RangeError {
  return withCode('ERR_OUT_OF_RANGE', new RangeError(complaint(what, expected, received, advice)));
}

/** An `ERR_CLOSED`: "`what` has been closed". */
export function closedError(what: string): TypeError {
  return withCode('ERR_CLOSED', new TypeError(`${what} has been closed`));
}

export function invalidState(message: string, options?: ErrorOptions): TypeError {
  return withCode('ERR_INVALID_STATE', new TypeError(message, options));
}

/** An `ERR_NOT_SUPPORTED`, for what this GPU or this CUDA cannot do. */
export function notSupported(message: string, cause?: unknown): Error {
  return withCode('ERR_NOT_SUPPORTED', new Error(message, cause ? { cause } : {}));
}

/** An `ERR_NOT_CONTIGUOUS`, worded as {@link wrongType}. */
export function notContiguous(what: string, received: unknown, advice?: string): TypeError {
  return withCode('ERR_NOT_CONTIGUOUS', wrongValue(what, 'contiguous', received, advice));
}

/** An `ERR_WRONG_DEVICE`: "`what` is on device 0, but the `user` is on device 1". */
export function wrongDevice(
  what: string,
  here: { readonly ordinal: number },
  there: { readonly ordinal: number },
  user = 'stream',
): TypeError {
  const message = `${what} is on device ${here.ordinal}, but the ${user} is on device ${there.ordinal}`;
  return withCode('ERR_WRONG_DEVICE', new TypeError(message));
}

export function unsupportedOption(message: string): TypeError {
  return withCode('ERR_UNSUPPORTED_OPTION', new TypeError(message));
}

export function unsupportedDType(message: string): TypeError {
  return withCode('ERR_UNSUPPORTED_DTYPE', new TypeError(message));
}

export function notPermitted(message: string, cause: unknown): Error {
  return withCode('ERR_NOT_PERMITTED', new Error(message, { cause }));
}

/** Undefined if `attempt` fails with this code. */
export function unlessCode<T>(code: string, attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (hasCode(error, code)) return undefined;
    throw error;
  }
}

/** Adds what we know to an error from below, keeping its class and its code. */
export function withAdvice<E extends Error>(error: E, advice: string): E {
  const { message, stack } = error;
  error.message = `${message} ${advice}`;
  if (stack) error.stack = stack.replace(message, () => error.message);
  return error;
}

/** For when there may be no next tick, which `process.emitWarning` needs. */
export function warnNow(code: string, message: string): void {
  process.emit('warning', Object.assign(new Error(message), { name: 'CudaWarning', code }));
}
