import { withCode } from '../common/errors.js';

/** What is wrong with a header, as the end of a sentence that `InputFile.parse` begins. */
export class HeaderError extends Error {}

export function unsupportedDType(message: string): TypeError {
  return withCode('ERR_UNSUPPORTED_DTYPE', new TypeError(message));
}
