import { readSettings } from '../dist/options.js';
import { readSignature } from '../dist/signature.js';
import { translateKernel } from '../dist/translate.js';

// oxlint-disable-next-line typescript/no-implied-eval
export const parse = (text) => new Function(`return ${text}`)();

/** The C++ of a kernel, with no compile. `body` is a function, or the text of one. */
export function sourceOf(signature, body, options = {}) {
  const given = typeof body === 'string' ? parse(body) : body;
  const settings = readSettings('kernel', given, options, []);
  return translateKernel(readSignature(signature), given, settings).source;
}
