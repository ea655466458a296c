import { hasCode, withCode } from '../../common/errors.js';

export function badDescriptor(complaint: string, cause?: unknown): TypeError {
  const error = new TypeError(`The descriptor is refused: ${complaint}`, cause ? { cause } : {});
  return withCode('ERR_INVALID_DESCRIPTOR', error);
}

/** Runs checks of a descriptor's fields, whose failure is the descriptor's and not the caller's. */
export function checkFields<T>(check: () => T): T {
  try {
    return check();
  } catch (error) {
    const codes = ['ERR_OUT_OF_RANGE', 'ERR_INVALID_ARG_TYPE', 'ERR_INVALID_ARG_VALUE'];
    throw hasCode(error, ...codes) ? badDescriptor(error.message, error) : error;
  }
}

export function notShareable(message: string): TypeError {
  return withCode('ERR_NOT_SHAREABLE', new TypeError(message));
}
