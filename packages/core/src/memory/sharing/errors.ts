import { withCode } from '../../common/errors.js';

export function damaged(complaint: string, cause?: unknown): TypeError {
  const error = new TypeError(`The descriptor is refused: ${complaint}`, cause ? { cause } : {});
  return withCode('ERR_INVALID_DESCRIPTOR', error);
}

export function notShareable(message: string): TypeError {
  return withCode('ERR_NOT_SHAREABLE', new TypeError(message));
}

export function notPermitted(message: string, cause: unknown): Error {
  return withCode('ERR_NOT_PERMITTED', new Error(message, { cause }));
}
