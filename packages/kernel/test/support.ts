import { readSettings } from '../dist/options.js';
import { readSignature } from '../dist/signature.js';
import { translateKernel } from '../dist/translate.js';

/** The C++ of a kernel, with no compile. `body` is a function, or the text of one. */
export function sourceOf(signature, body, options = {}) {
  // oxlint-disable-next-line typescript/no-implied-eval
  const given = typeof body === 'string' ? new Function(`return ${body}`)() : body;
  const settings = readSettings('kernel', given, options, []);
  return translateKernel(readSignature(signature), given, settings).source;
}
